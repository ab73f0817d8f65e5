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
	same := remoteBranch{name: "b", exists: true, tip: "same"}
	staleSame := remoteBranch{name: "b", exists: true, tip: "same", fetchErr: failure}
	main := remoteBranch{name: "main", exists: true, tip: "main"}
	staleMain := remoteBranch{name: "main", exists: true, tip: "main", fetchErr: failure}
	for name, c := range map[string]struct {
		// contact is origin's, which is also the upstream.
		contact contact
		facts   facts
		// want is the kind and commit, or a refusal's code. warning is part of the only warning.
		want, warning string
	}{
		"local": {
			answered, facts{local: "local", sameName: same, defaultBranch: main},
			"reused local", "",
		},
		"local, ahead": {answered, facts{local: "local", sameName: same, ahead: 2}, "reused local", ""},
		"local, behind": {
			answered, facts{local: "local", sameName: same, behind: 2},
			"reused local", "behind origin/b by 2",
		},
		"local, diverged": {
			answered, facts{local: "local", sameName: same, ahead: 1, behind: 2},
			"reused local", "diverged from origin/b (1 ahead, 2 behind)",
		},
		"local, with --base": {
			answered, facts{local: "local", sameName: same, base: "v1"},
			"reused local", "--base had no effect",
		},
		"local, offline": {unreachable, facts{local: "local"}, "reused local", "unreachable"},
		"local, fetch fails": {
			answered, facts{local: "local", sameName: staleSame},
			"reused local", "could not be fetched",
		},
		"on origin":              {answered, facts{sameName: same, defaultBranch: main}, "tracked same", ""},
		"on origin, --no-fetch":  {notAsked, facts{sameName: same}, "tracked same", ""},
		"on origin, offline":     {unreachable, facts{sameName: same}, "tracked same", "as last fetched"},
		"on origin, fetch fails": {answered, facts{sameName: staleSame}, "tracked same", "could not be fetched"},
		"on origin, never fetched": {
			answered, facts{sameName: remoteBranch{exists: true, fetchErr: failure}, defaultBranch: main, head: "head"},
			"unfetchable", "",
		},
		"on origin, with --base": {answered, facts{sameName: same, base: "v1", baseCommit: "base"}, "branch_on_origin", ""},
		"--base":                 {answered, facts{defaultBranch: main, base: "v1", baseCommit: "base"}, "fresh base", ""},
		"--base, offline":        {unreachable, facts{base: "v1", baseCommit: "base"}, "fresh base", "may have a branch b"},
		"--base names nothing":   {answered, facts{defaultBranch: main, base: "v1"}, "invalid_base", ""},
		"new":                    {answered, facts{defaultBranch: main, head: "head"}, "fresh main", ""},
		"new, --no-fetch":        {notAsked, facts{defaultBranch: main}, "fresh main", ""},
		"new, offline": {
			unreachable, facts{defaultBranch: main, head: "head"},
			"fresh main", "origin/main as last fetched",
		},
		"new, fetch fails": {answered, facts{defaultBranch: staleMain}, "fresh main", "could not be fetched"},
		"new, main unfetchable": {
			answered, facts{defaultBranch: remoteBranch{exists: true, fetchErr: failure}, head: "head"},
			"unfetchable", "",
		},
		"new, offline, no copy":     {unreachable, facts{head: "head"}, "fresh head", "never fetched"},
		"new, --no-fetch, no copy":  {notAsked, facts{head: "head"}, "fresh head", "has been fetched"},
		"new, origin is empty":      {answered, facts{head: "head"}, "fresh head", "origin has no default branch"},
		"new, no origin":            {noOrigin, facts{head: "head"}, "fresh head", "no remote named origin"},
		"new, and no commit at all": {noOrigin, facts{}, "invalid_base", ""},
	} {
		c.facts.branch = "b"
		for _, branch := range []*remoteBranch{&c.facts.sameName, &c.facts.defaultBranch} {
			branch.remote, branch.contact = "origin", c.contact
		}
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
