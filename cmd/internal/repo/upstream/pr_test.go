package upstream

import (
	"strings"
	"testing"
	"time"

	"fr/forge"
	"fr/gitops"
)

// Here a commit is named by its history: "mab" descends from "ma" and "m".
func TestWhichEndedPRCounts(t *testing.T) {
	at := func(commit gitops.OID, second int64) gitops.ReflogEntry {
		return gitops.ReflogEntry{To: commit, At: time.Unix(second, 0)}
	}
	descends := func(commit, ancestor gitops.OID) bool { return strings.HasPrefix(string(commit), string(ancestor)) }
	pr := forge.PR{Head: "ma", EndedAt: time.Unix(10, 0)}
	for name, c := range map[string]struct {
		branchHistory
		want bool
	}{
		"at its head":                        {branchHistory{tip: "ma", start: at("m", 1), fresh: true}, true},
		"a commit later":                     {branchHistory{tip: "mab", start: at("m", 1), fresh: true}, true},
		"amended since":                      {branchHistory{tip: "mx", start: at("m", 1), fresh: true}, true},
		"a commit later, within one second":  {branchHistory{tip: "mab", start: at("m", 10), fresh: true}, true},
		"checked out from origin afterwards": {branchHistory{tip: "ma", start: at("ma", 20)}, true},
		"the branch is gone":                 {branchHistory{}, true},
		"reset within its own work": {branchHistory{
			tip: "mab", start: at("m", 1), fresh: true, defaultTip: "ms", resets: []gitops.ReflogEntry{at("mab", 20)},
		}, true},
		"recreated after a squash":       {branchHistory{tip: "msx", start: at("ms", 20), fresh: true}, false},
		"recreated after a merge commit": {branchHistory{tip: "majx", start: at("maj", 20), fresh: true}, false},
		"recreated after a fast-forward": {branchHistory{tip: "ma", start: at("ma", 20), fresh: true}, false},
		"recreated after it was closed":  {branchHistory{tip: "m", start: at("m", 20), fresh: true}, false},
		"recreated by someone else":      {branchHistory{tip: "msx", start: at("msx", 20)}, false},
		"reset to the default branch": {branchHistory{
			tip: "msx", start: at("m", 1), fresh: true, defaultTip: "ms", resets: []gitops.ReflogEntry{at("ms", 20)},
		}, false},
	} {
		if got := c.includes(pr, descends); got != c.want {
			t.Errorf("%s: includes is %v", name, got)
		}
	}
}
