package cli

import (
	"cmp"
	"io"
	"strings"

	"fr/cmd/internal/cleanup/closeout"
	"fr/cmd/internal/repo"
)

// mergedBranchFlags is embedded by the commands that act on a branch, whether or not it still has a workspace.
type mergedBranchFlags struct {
	Branch string `required:"" placeholder:"BRANCH" complete:"branches" help:"The branch. Its workspace may be gone."`
	repoFlag
	formatFlags
}

type verifyMergeCmd struct {
	mergedBranchFlags
	DefaultBranch branchName `placeholder:"BRANCH" complete:"branches" help:"The remote's branch that it was merged into."`
}

func (verifyMergeCmd) Help() string {
	return examples("It checks against the default branch, unless --default-branch names another. It exits 0 when both the local "+
		"branch and its copy on origin have landed, nothing was reverted, and its PR, if any, is merged. Otherwise, or if "+
		"it can't find out, it exits 1 and says why.",
		"fr isolation verify-merge --branch feat/login", "fr isolation verify-merge --branch fix/crash --default-branch release/2.x")
}

func (c verifyMergeCmd) Run(a *app, p *repo.Project) error {
	verdict, err := closeout.Verify(a.ctx, p, c.Branch, string(c.DefaultBranch))
	if err != nil {
		return err
	}
	err = render(a, c.formatFlags, verdict, func() error { return a.printMergeVerdict(verdict) })
	return cmp.Or(err, negativeIf(!verdict.Verified))
}

func (a *app) printMergeVerdict(verdict closeout.Verdict) error {
	if verdict.Verified {
		var evidence []string
		for _, landed := range verdict.Landed {
			evidence = append(evidence, landed.Ref+" by "+string(landed.How))
		}
		if verdict.PR != "" {
			evidence = append(evidence, "merged as "+verdict.PR)
		}
		return a.printf("isolation verify-merge: %s has landed on %s/%s (%s)",
			verdict.Branch, verdict.Remote, verdict.DefaultBranch, strings.Join(evidence, ", "))
	}
	err := a.printf("isolation verify-merge: %s is not verified", verdict.Branch)
	for _, reason := range verdict.Reasons {
		err = cmp.Or(err, a.printf("  %s", reason.Detail))
	}
	return cmp.Or(err, a.printf("  next: %s", verdict.Reasons[0].Next))
}

type pickupCmd struct{ mergedBranchFlags }

func (pickupCmd) Help() string {
	return examples("The printed commands verify the merge, archive the branch's documents under docs/superpowers in a separate PR, "+
		"and remove its workspace. pickup runs none of them.",
		"fr pickup --branch feat/login", "fr pickup --branch feat/login | sh -e")
}

func (c pickupCmd) Run(a *app, p *repo.Project) error {
	steps, err := closeout.Pickup(a.ctx, p, c.Branch, c.Repo != "")
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, steps, func() error {
		_, err := io.WriteString(a.Out, steps.Script())
		return err
	})
}

type archiveCmd struct{ mergedBranchFlags }

func (archiveCmd) Help() string {
	return examples("It moves the files that the branch added under docs/superpowers/<kind> to docs/superpowers/implemented/<kind>, "+
		"in the workspace of chore/closeout-<branch>. `fr pickup` prints the steps before and after it.",
		"fr up chore/closeout-feat/login && fr archive --branch feat/login")
}

func (c archiveCmd) Run(a *app, p *repo.Project) error {
	moves, err := closeout.Archive(a.ctx, p, c.Branch)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, moves, func() (err error) {
		if len(moves) == 0 {
			return a.printf("archive: %s has no records left to archive", c.Branch)
		}
		for _, move := range moves {
			err = cmp.Or(err, a.printf("archive: %s -> %s", move.From, move.To))
		}
		return err
	})
}
