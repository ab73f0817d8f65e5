package down

import (
	"errors"
	"slices"
	"testing"

	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/running"
	"fr/forge"
	"fr/gitops"
)

func TestReasonsToKeep(t *testing.T) {
	broken := errors.New("broken")
	work := rescue.Work{Changes: []gitops.Change{{Path: "a"}}, Operation: gitops.Rebase, Commits: []gitops.Tip{{Name: "HEAD", ID: "1"}}}
	unreadable := []rescue.Omission{{Reason: rescue.Unreadable}}
	for _, c := range []struct {
		name   string
		change func(*facts)
		// unattended lists the further reasons that only an unattended removal has.
		want, unattended []ReasonKind
	}{
		{"finished", func(*facts) {}, nil, nil},
		{"detached on a held commit", func(f *facts) { f.checkedOut = "" }, nil, nil},
		{"closed PR", func(f *facts) { f.pr = &forge.PR{State: forge.Closed} }, nil, nil},
		{"no origin", func(f *facts) { f.landed = landedNoOrigin }, nil, nil},
		{"commits only in the reflog", func(f *facts) { f.loss.Incidental = work.Commits }, nil, nil},
		{"rebuildable folder", func(f *facts) { f.loss.LeftOut = []rescue.Omission{{Reason: rescue.Rebuildable}} }, nil, nil},
		{"unknown forge", func(f *facts) { f.prErr = broken }, nil, []ReasonKind{Unverifiable}},
		{"too much ignored data", func(f *facts) { f.loss.LeftOut = []rescue.Omission{{Reason: rescue.TooLarge}} },
			nil, []ReasonKind{Unrescuable}},
		{"a file that can't be read", func(f *facts) { f.loss.LeftOut = unreadable }, []ReasonKind{Unrescuable}, nil},
		{"a container's file that can't be read yet", func(f *facts) { f.loss.LeftOut, f.mayBecomeReadable = unreadable, true },
			nil, []ReasonKind{Unrescuable}},
		{"an orphaned command", func(f *facts) { f.commands = []running.Command{{Orphaned: true}} }, []ReasonKind{RunningCommand}, nil},
		{"unknown whether a command runs", func(f *facts) { f.commandsErr = broken }, []ReasonKind{Unverifiable}, nil},
		{"edits in a tool's clone", func(f *facts) {
			f.loss.Nested = []rescue.Nested{{Path: ".venv/src/x", Work: rescue.Work{Changes: work.Changes, SaveOnly: true}}}
		}, nil, nil},
		{"unknown whether landed", func(f *facts) { f.landed, f.landedErr = landedUnknown, broken }, []ReasonKind{Unverifiable}, nil},
		{"unreadable worktree", func(f *facts) { f.lossErr = broken }, []ReasonKind{Unverifiable}, nil},
		{"work in a submodule", func(f *facts) { f.loss.Nested = []rescue.Nested{{Path: "lib", Work: work}} },
			[]ReasonKind{Dirty, Unfinished, Unreferenced}, nil},
		{"no folder", func(f *facts) { f.noCheckout, f.landed, f.loss.Work = true, landedUnknown, work }, nil, nil},
		{"no folder, and maybe no disk", func(f *facts) { f.noCheckout, f.mountErr = true, broken }, []ReasonKind{Unverifiable}, nil},
		{"someone's worktree inside", func(f *facts) { f.loss.ForeignWorktrees = []string{"side"} }, nil, []ReasonKind{Unrescuable}},
		{"no folder, and a command", func(f *facts) { f.noCheckout, f.held = true, true }, []ReasonKind{RunningCommand}, nil},
		{"everything", func(f *facts) {
			f.held, f.pr, f.loss.Work, f.checkedOut, f.landed = true, &forge.PR{State: forge.Open}, work, "other", landedNo
		}, []ReasonKind{RunningCommand, OpenPR, Dirty, Unfinished, Unreferenced, OtherBranch, NotLanded}, nil},
	} {
		f := facts{branch: "work", checkedOut: "work", landed: landedYes}
		c.change(&f)
		for unattended, want := range map[bool][]ReasonKind{false: c.want, true: slices.Concat(c.want, c.unattended)} {
			var got []ReasonKind
			for _, reason := range reasonsToKeep(f, unattended) {
				got = append(got, reason.Kind)
				if nextSteps[reason.Kind] == "" {
					t.Errorf("%s has no next step", reason.Kind)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, unattended %v: got %v, want %v", c.name, unattended, got, want)
			}
		}
	}
}
