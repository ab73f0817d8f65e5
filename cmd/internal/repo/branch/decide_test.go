package branch

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"fr/cmd/internal/refusal"
)

func TestDecide(t *testing.T) {
	failure := errors.New("it broke")
	same := originBranch{name: "b", exists: true, tip: "same"}
	staleSame := originBranch{name: "b", exists: true, tip: "same", fetchErr: failure}
	main := originBranch{name: "main", exists: true, tip: "main"}
	staleMain := originBranch{name: "main", exists: true, tip: "main", fetchErr: failure}
	for name, c := range map[string]struct {
		facts facts
		// want is the kind and commit, or a refusal's code. warning is part of the only warning.
		want, warning string
	}{
		"local": {
			facts{contact: answered, local: "local", sameName: same, defaultBranch: main},
			"reused local", "",
		},
		"local, ahead": {facts{contact: answered, local: "local", sameName: same, ahead: 2}, "reused local", ""},
		"local, behind": {
			facts{contact: answered, local: "local", sameName: same, behind: 2},
			"reused local", "behind origin/b by 2",
		},
		"local, diverged": {
			facts{contact: answered, local: "local", sameName: same, ahead: 1, behind: 2},
			"reused local", "diverged from origin/b (1 ahead, 2 behind)",
		},
		"local, with --base": {
			facts{contact: answered, local: "local", sameName: same, base: "v1"},
			"reused local", "--base had no effect",
		},
		"local, offline": {facts{contact: unreachable, local: "local"}, "reused local", "unreachable"},
		"local, fetch fails": {
			facts{contact: answered, local: "local", sameName: staleSame},
			"reused local", "could not be fetched",
		},
		"on origin":              {facts{contact: answered, sameName: same, defaultBranch: main}, "tracked same", ""},
		"on origin, --no-fetch":  {facts{contact: notAsked, sameName: same}, "tracked same", ""},
		"on origin, offline":     {facts{contact: unreachable, sameName: same}, "tracked same", "as last fetched"},
		"on origin, fetch fails": {facts{contact: answered, sameName: staleSame}, "tracked same", "could not be fetched"},
		"on origin, never fetched": {
			facts{contact: answered, sameName: originBranch{exists: true, fetchErr: failure}, defaultBranch: main, head: "head"},
			"unfetchable", "",
		},
		"on origin, with --base": {facts{contact: answered, sameName: same, base: "v1", baseCommit: "base"}, "branch_on_origin", ""},
		"--base":                 {facts{contact: answered, defaultBranch: main, base: "v1", baseCommit: "base"}, "fresh base", ""},
		"--base, offline":        {facts{contact: unreachable, base: "v1", baseCommit: "base"}, "fresh base", "may have a branch b"},
		"--base names nothing":   {facts{contact: answered, defaultBranch: main, base: "v1"}, "invalid_base", ""},
		"new":                    {facts{contact: answered, defaultBranch: main, head: "head"}, "fresh main", ""},
		"new, --no-fetch":        {facts{contact: notAsked, defaultBranch: main}, "fresh main", ""},
		"new, offline": {
			facts{contact: unreachable, defaultBranch: main, head: "head"},
			"fresh main", "origin/main as last fetched",
		},
		"new, fetch fails": {facts{contact: answered, defaultBranch: staleMain}, "fresh main", "could not be fetched"},
		"new, main unfetchable": {
			facts{contact: answered, defaultBranch: originBranch{exists: true, fetchErr: failure}, head: "head"},
			"unfetchable", "",
		},
		"new, offline, no copy":     {facts{contact: unreachable, head: "head"}, "fresh head", "never fetched"},
		"new, --no-fetch, no copy":  {facts{contact: notAsked, head: "head"}, "fresh head", "has been fetched"},
		"new, origin is empty":      {facts{contact: answered, head: "head"}, "fresh head", "origin has no default branch"},
		"new, no origin":            {facts{contact: noOrigin, head: "head"}, "fresh head", "no remote named origin"},
		"new, and no commit at all": {facts{contact: noOrigin}, "invalid_base", ""},
	} {
		c.facts.branch = "b"
		plan, err := decide(c.facts)
		got := fmt.Sprintf("%s %s", plan.Kind, plan.Commit)
		if refused, ok := errors.AsType[*refusal.Error](err); ok {
			got = string(refused.Code)
		}
		if got != c.want || len(plan.Warnings) != min(1, len(c.warning)) || !strings.Contains(strings.Join(plan.Warnings, ""), c.warning) {
			t.Errorf("%s: got %s with warnings %q; want %s with %q", name, got, plan.Warnings, c.want, c.warning)
		}
	}
}
