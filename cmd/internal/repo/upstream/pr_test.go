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
		line
		want bool
	}{
		"at its head":                        {line{tip: "ma", start: at("m", 1), fresh: true}, true},
		"a commit later":                     {line{tip: "mab", start: at("m", 1), fresh: true}, true},
		"amended since":                      {line{tip: "mx", start: at("m", 1), fresh: true}, true},
		"a commit later, within one second":  {line{tip: "mab", start: at("m", 10), fresh: true}, true},
		"checked out from origin afterwards": {line{tip: "ma", start: at("ma", 20)}, true},
		"the branch is gone":                 {line{}, true},
		"reset within its own work":          {line{tip: "mab", start: at("m", 1), fresh: true, trunk: "ms", resets: []gitops.ReflogEntry{at("mab", 20)}}, true},
		"made anew after a squash":           {line{tip: "msx", start: at("ms", 20), fresh: true}, false},
		"made anew after a merge commit":     {line{tip: "majx", start: at("maj", 20), fresh: true}, false},
		"made anew after a fast-forward":     {line{tip: "ma", start: at("ma", 20), fresh: true}, false},
		"made anew after it was closed":      {line{tip: "m", start: at("m", 20), fresh: true}, false},
		"made anew by someone else":          {line{tip: "msx", start: at("msx", 20)}, false},
		"reset to the default branch":        {line{tip: "msx", start: at("m", 1), fresh: true, trunk: "ms", resets: []gitops.ReflogEntry{at("ms", 20)}}, false},
	} {
		if got := c.owns(pr, descends); got != c.want {
			t.Errorf("%s: counts is %v", name, got)
		}
	}
}
