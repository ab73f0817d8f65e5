package down

import (
	"errors"
	"slices"
	"testing"

	"fr/cmd/internal/worktree/rescue"
	"fr/forge"
	"fr/gitops"
)

func TestJudge(t *testing.T) {
	broken := errors.New("broken")
	work := rescue.Work{Changes: []gitops.Change{{Path: "a"}}, Operation: gitops.Rebase, Commits: []gitops.Tip{{Name: "HEAD", ID: "1"}}}
	for _, c := range []struct {
		name   string
		change func(*facts)
		// unattended is what gc finds besides.
		want, unattended []Guard
	}{
		{"finished", func(*facts) {}, nil, nil},
		{"detached on a held commit", func(f *facts) { f.checkedOut = "" }, nil, nil},
		{"closed PR", func(f *facts) { f.pr = &forge.PR{State: forge.Closed} }, nil, nil},
		{"no origin", func(f *facts) { f.landed = nowhereToLand }, nil, nil},
		{"commits only in the reflog", func(f *facts) { f.loss.Incidental = work.Commits }, nil, nil},
		{"rebuildable folder", func(f *facts) { f.loss.LeftOut = []rescue.Omission{{Reason: rescue.Rebuildable}} }, nil, nil},
		{"unknown forge", func(f *facts) { f.prErr = broken }, nil, []Guard{Unverifiable}},
		{"too much ignored data", func(f *facts) { f.loss.LeftOut = []rescue.Omission{{Reason: rescue.TooLarge}} }, nil, []Guard{Unrescuable}},
		{"unknown landing", func(f *facts) { f.landed, f.landingErr = landedUnknown, broken }, []Guard{Unverifiable}, nil},
		{"unreadable worktree", func(f *facts) { f.lossErr = broken }, []Guard{Unverifiable}, nil},
		{"work in a submodule", func(f *facts) { f.loss.Nested = []rescue.Nested{{Path: "lib", Work: work}} }, []Guard{Dirty, Unfinished, Unreferenced}, nil},
		{"no folder", func(f *facts) { f.hollow, f.landed, f.loss.Work = true, landedUnknown, work }, nil, nil},
		{"no folder, and maybe no disk", func(f *facts) { f.hollow, f.unmounted = true, broken }, []Guard{Unverifiable}, nil},
		{"someone's worktree inside", func(f *facts) { f.loss.Guests = []string{"side"} }, nil, []Guard{Unrescuable}},
		{"no folder, and a command", func(f *facts) { f.hollow, f.running = true, true }, []Guard{RunningCommand}, nil},
		{"everything", func(f *facts) {
			f.running, f.pr, f.loss.Work, f.checkedOut, f.landed = true, &forge.PR{State: forge.Open}, work, "other", landedNo
		}, []Guard{RunningCommand, OpenPR, Dirty, Unfinished, Unreferenced, OtherBranch, NotLanded}, nil},
	} {
		f := facts{branch: "work", checkedOut: "work", landed: landedYes}
		c.change(&f)
		for unattended, want := range map[bool][]Guard{false: c.want, true: slices.Concat(c.want, c.unattended)} {
			var got []Guard
			for _, reason := range judge(f, unattended) {
				if got = append(got, reason.Guard); remedies[reason.Guard] == "" {
					t.Errorf("%s has no remedy", reason.Guard)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, unattended %v: got %v, want %v", c.name, unattended, got, want)
			}
		}
	}
}
