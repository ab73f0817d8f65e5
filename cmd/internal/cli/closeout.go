package cli

import (
	"cmp"
	"io"
	"strings"

	"fr/cmd/internal/cleanup/closeout"
)

// mergedBranchFlags is for the commands that need a branch, and no workspace of it.
type mergedBranchFlags struct {
	Branch string `required:"" placeholder:"BRANCH" complete:"branches" help:"The branch. Its workspace may be gone."`
	repoFlag
	formatFlags
}

type verifyMergeCmd struct {
	mergedBranchFlags
	DefaultBranch branchName `placeholder:"BRANCH" complete:"branches" help:"The branch of origin that it was merged into. The default is origin's default branch."`
}

func (verifyMergeCmd) Help() string {
	return examples("It exits 0 when the local branch and origin's have both landed, nothing was reverted, and any PR is merged. Otherwise, and when it can't tell, it exits 1 and says why.",
		"fr isolation verify-merge --branch feat/login", "fr isolation verify-merge --branch fix/crash --default-branch release/2.x")
}

func (c verifyMergeCmd) Run(a *app) error {
	p, err := c.open(a)
	if err != nil {
		return err
	}
	verdict, err := closeout.Verify(a.ctx, p, c.Branch, string(c.DefaultBranch))
	if err != nil {
		return err
	}
	if err := render(a, c.formatFlags, verdict, func() error { return a.printMergeVerdict(verdict) }); err != nil || verdict.Verified {
		return err
	}
	return exitCode(exitNegative)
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
		return a.printf("isolation verify-merge: %s has landed on origin/%s (%s)", verdict.Branch, verdict.DefaultBranch, strings.Join(evidence, ", "))
	}
	err := a.printf("isolation verify-merge: %s is not verified", verdict.Branch)
	for _, reason := range verdict.Reasons {
		err = cmp.Or(err, a.printf("  %s", reason.Detail))
	}
	return cmp.Or(err, a.printf("  next: %s", verdict.Reasons[0].Next))
}

type pickupCmd struct{ mergedBranchFlags }

func (pickupCmd) Help() string {
	return examples("The commands verify the merge, archive the branch's records under docs/superpowers in a PR of their own, and remove its workspace. It runs none of them.",
		"fr pickup --branch feat/login", "fr pickup --branch feat/login | sh -e")
}

func (c pickupCmd) Run(a *app) error {
	p, err := c.open(a)
	if err != nil {
		return err
	}
	brief, err := closeout.Pickup(a.ctx, p, c.Branch, c.Repo != "")
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, brief, func() error {
		_, err := io.WriteString(a.Out, brief.Script())
		return err
	})
}

type archiveCmd struct{ mergedBranchFlags }

func (archiveCmd) Help() string {
	return examples("It moves the files that the branch added under docs/superpowers/<kind> to docs/superpowers/implemented/<kind>, in the workspace of chore/closeout-<branch>. `fr pickup` prints the steps around it.",
		"fr isolation up --branch chore/closeout-feat/login && fr archive --branch feat/login")
}

func (c archiveCmd) Run(a *app) error {
	p, err := c.open(a)
	if err != nil {
		return err
	}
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
