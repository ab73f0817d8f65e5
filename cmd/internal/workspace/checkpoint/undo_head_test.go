package checkpoint

import (
	"fmt"
	"testing"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

func TestDecideHead(t *testing.T) {
	on := func(branch snapshot.Name, commit gitops.OID) position {
		return position{Branch: branch, Commit: commit, Own: "w", Tip: "w1"}
	}
	rebasing := func(branch, start string) position {
		p := on("", "x")
		p.Operation = []operationPart{
			{Name: "rebase-merge/head-name", Content: []byte("refs/heads/" + branch + "\n")},
			{Name: "rebase-merge/orig-head", Content: []byte(start + "\n")},
		}
		return p
	}
	formerly := func(branch snapshot.Name) position {
		return position{Branch: branch, Commit: "o1", Own: branch, Tip: "o1"}
	}
	for name, c := range map[string]struct {
		present, target position
		want            string
	}{
		"its own branch moves":                      {on("w", "w2"), on("w", "w1"), `[{w w2 w1}] "" ""`},
		"so it does during a rebase":                {on("w", "w2"), rebasing("w", "w1"), `[{w w2 w1}] "x" "refs/heads/w\n"`},
		"another that it stays on moves":            {on("side", "s2"), on("side", "s1"), `[{w w2 w1} {side s2 s1}] "" ""`},
		"another that it has left does not":         {on("w", "w2"), on("side", "s1"), `[{w w2 w1}] "s1" ""`},
		"another that has not moved is checked out": {on("w", "w2"), on("side", "s2"), `[{w w2 w1}] "ref: refs/heads/side" ""`},
		"a deleted one is not made again":           {on("w", "w2"), on("gone", "g1"), `[{w w2 w1}] "g1" ""`},
		"the default branch never moves":            {on("main", "m2"), on("main", "m1"), `[{w w2 w1}] "m1" ""`},
		"nor does another workspace's":              {on("theirs", "t2"), on("theirs", "t1"), `[{w w2 w1}] "t1" ""`},
		"which is not checked out either":           {on("w", "w2"), on("theirs", "t2"), `[{w w2 w1}] "t2" ""`},
		"nor left for a rebase to move":             {on("w", "w2"), rebasing("theirs", "t2"), `[{w w2 w1}] "x" "detached HEAD\n"`},
		"nor is one that has moved since":           {on("w", "w2"), rebasing("side", "s1"), `[{w w2 w1}] "x" "detached HEAD\n"`},
		"nor the default branch":                    {on("w", "w2"), rebasing("main", "m2"), `[{w w2 w1}] "x" "detached HEAD\n"`},
		"one that has not moved is":                 {on("w", "w2"), rebasing("side", "s2"), `[{w w2 w1}] "x" "refs/heads/side\n"`},
		"a former name means its own":               {on("w", "w2"), formerly("old"), `[{w w2 o1}] "" ""`},
		"unless that branch is still there":         {on("w", "w2"), formerly("side"), `[] "o1" ""`},
	} {
		plan := decideHead(c.present, c.target, branchFacts{
			own: "w", mayMove: string(c.present.Branch), defaultBranch: "main", elsewhere: map[string]bool{"theirs": true},
			tips: map[string]gitops.OID{"w": "w2", "side": "s2", "main": "m2", "theirs": "t2"}, followsRenames: true,
		})
		if got := fmt.Sprintf("%v %q %q", plan.moves, plan.head, plan.operation["rebase-merge/head-name"]); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
