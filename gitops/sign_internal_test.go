package gitops

import (
	"slices"
	"testing"
)

func TestOnlyTheLinesThatGitReadsAreParents(t *testing.T) {
	commit := parseStoredCommit("c", "tree t\nparent a\nparent b\nauthor Ada\ncommitter Ada\nparent refs/stash\nauthor Other\n\nparent x\n")
	if !slices.Equal(commit.parents, []OID{"a", "b"}) || commit.author != "Ada" {
		t.Errorf("got the parents %v and the author %s", commit.parents, commit.author)
	}
}
