package gitdir

import (
	"strings"
	"testing"

	"fr/gitops"
)

func TestDecide(t *testing.T) {
	a, b, c := gitops.RefValue(strings.Repeat("a", 40)), gitops.RefValue(strings.Repeat("b", 40)), gitops.RefValue(strings.Repeat("c", 40))
	for name, test := range map[string]struct {
		facts refFacts
		when  occasion
		want  verdict
	}{
		"both moved to the same commit":  {facts: refFacts{agreed: a, host: b, inside: b}, want: agree},
		"the host moved":                 {facts: refFacts{agreed: a, host: b, inside: a}, want: show},
		"the host deleted it":            {facts: refFacts{agreed: a, inside: a, owner: made}, want: show},
		"the container moved its branch": {facts: refFacts{agreed: a, host: a, inside: b, owner: workspaceBranch}, want: take},
		"the container made a branch":    {facts: refFacts{inside: b, owner: made}, want: take},
		"the container moved another":    {facts: refFacts{agreed: a, host: a, inside: b}, want: stay},
		"the container deleted another":  {facts: refFacts{agreed: a, host: a}, want: stay},
		"both moved another":             {facts: refFacts{agreed: a, host: b, inside: c}, want: stay},
		"both moved its branch":          {facts: refFacts{agreed: a, host: b, inside: c, owner: workspaceBranch}, want: diverge},
		"both fetched":                   {facts: refFacts{name: "refs/remotes/origin/x", agreed: a, host: b, inside: c}, want: show},
		"it deleted a branch it made":    {facts: refFacts{agreed: a, host: a, owner: made}, want: take},
		"that, seen during a command":    {facts: refFacts{agreed: a, host: a, owner: made}, when: duringCommand, want: wait},
		"that, in a damaged folder":      {facts: refFacts{agreed: a, host: a, owner: made}, when: salvaging, want: wait},
		"that, by removing the file":     {facts: refFacts{agreed: a, host: a, owner: made, unexplained: true}, want: show},
		"that, while the host moved it":  {facts: refFacts{agreed: a, host: b, owner: made}, want: show},
		"it renamed its own branch":      {facts: refFacts{agreed: a, host: a, owner: workspaceBranch}, want: stay},
		"it deleted the branch it is on": {facts: refFacts{agreed: a, host: a, owner: workspaceBranch, headInside: true}, want: show},
		"an old packed value reappeared": {facts: refFacts{agreed: a, host: a, inside: b, owner: made, unexplained: true}, want: diverge},
		"it is on a branch that moved":   {facts: refFacts{agreed: a, host: b, inside: a, headInside: true}, want: wait},
		"so is the host, which moved it": {facts: refFacts{agreed: a, host: b, inside: a, headInside: true, headOnHost: true}, want: show},
		"it made its branch a symbolic ref": {
			facts: refFacts{agreed: a, host: a, inside: gitops.SymbolicTo("refs/heads/main"), owner: workspaceBranch}, want: stay,
		},
	} {
		if got := decide(test.facts, test.when); got != test.want {
			t.Errorf("%s: got verdict %d, want %d", name, got, test.want)
		}
	}
}

func TestNamesForNewRefs(t *testing.T) {
	host := refs{"refs/heads/main": "1", "refs/heads/feat/x": "1", "refs/tags/v1": "1", "refs/remotes/origin/release": "1"}
	check := newNameCheck(host, gitops.Spelling{})
	for _, name := range strings.Fields("heads/topic heads/feat/y heads/release tags/v2 heads/work_head heads/é tags/20260101") {
		if !check.allows("refs/" + name) {
			t.Errorf("%s is refused", name)
		}
	}
	for _, name := range strings.Fields(`heads/MAIN tags/main heads/v1 heads/main/x heads/feat heads/origin/release tags/origin/new
		tags/HEAD heads/FETCH_HEAD heads/-f heads/refs/heads/x tags/heads/x notes/x remotes/origin/x replace/x heads/a..b heads/a.lock
		heads/.a heads/a~ tags/1a2b3c4 heads/` + strings.Repeat("x", 250) + " heads/\xff") {
		if check.allows("refs/" + name) {
			t.Errorf("%s is allowed", name)
		}
	}
}

func FuzzParseRefs(f *testing.F) {
	f.Add("# pack-refs with: peeled \n" + strings.Repeat("a", 40) + " refs/heads/a\n^" + strings.Repeat("b", 40) + "\n")
	f.Add("ref: refs/heads/a refs/remotes/origin/HEAD\n\n ")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := parseRefs(text)
		if again, sound := parseRefs(parsed.format()); !sound || again.format() != parsed.format() {
			t.Errorf("%q does not read back", parsed.format())
		}
		for _, entry := range parseReflog(text) {
			if !entry.To.IsFull() {
				t.Errorf("the reflog has the commit %q", entry.To)
			}
		}
	})
}
