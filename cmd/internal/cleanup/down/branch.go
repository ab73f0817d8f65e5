package down

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
)

// Deletion is what became of a branch that was to be deleted.
type Deletion struct {
	// Commit is where the branch was, if it was deleted, or would be in a dry run.
	Commit gitops.OID `json:"deleted_commit,omitempty"`
	// KeptBecause says why it was not.
	KeptBecause string `json:"branch_kept_because,omitempty"`
}

// Describe returns the end of a line about the workspace. It also suits a Deletion that nobody asked for.
func (d Deletion) Describe(dryRun bool) string {
	switch {
	case d.KeptBecause != "":
		return "the branch stays, because " + d.KeptBecause
	case d.Commit == "":
		return "the branch stays"
	case dryRun:
		return "would delete the branch, at " + d.Commit.Short()
	}
	return "deleted the branch, which was at " + d.Commit.Short()
}

// DeleteBranch deletes the branch of a workspace that is gone, if the branch has landed. The record needs only its Branch. Unless this
// is a dry run, the caller holds the workspace's lock. An error means that the deletion itself failed.
func DeleteBranch(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup, dryRun bool) (Deletion, error) {
	p, branch := w.Project, w.Record.Branch
	tip, answer, err := findLanded(ctx, w, lookup)
	if err != nil {
		return Deletion{KeptBecause: ui.OneLine(err)}, context.Cause(ctx)
	} else if dryRun {
		return Deletion{Commit: tip}, nil
	}
	// A comparison of content can be wrong, as docs/landed.md explains, and no other copy of these commits is known.
	if answer.How == landed.Content || answer.How == landed.Patches {
		root, err := p.Root(ctx)
		if err == nil {
			loss := rescue.Loss{Work: rescue.Work{Commits: []gitops.Tip{{Name: "deleted-branch", ID: tip}}}}
			_, err = rescue.Save(ctx, p.Home, p.Git, rescue.Source{RepoRoot: root, Worktree: w.Record.Worktree, Branch: branch}, loss)
		}
		if err != nil {
			return Deletion{}, fmt.Errorf("keep a copy of the branch %s before it is deleted: %w", branch, err)
		}
	}
	if err := workspace.Unstack(ctx, p, branch); err != nil {
		return Deletion{KeptBecause: "a branch that is stacked on it could not be updated: " + ui.OneLine(err)}, context.Cause(ctx)
	}
	err = p.Store.WithGitLock(ctx, func() error { return p.Git.RemoveBranch(ctx, branch, tip) })
	if errors.Is(err, gitops.ErrBranchInUse) {
		return Deletion{KeptBecause: err.Error()}, nil
	} else if err != nil {
		return Deletion{}, fmt.Errorf("delete the branch %s, at %s: %w", branch, tip.Short(), err)
	}
	return Deletion{Commit: tip}, nil
}

// findLanded returns the commit of a branch that has landed. Its error is the reason to keep the branch.
func findLanded(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup) (gitops.OID, landed.Answer, error) {
	unknown := func(err error) error { return fmt.Errorf("whether it has landed can't be checked: %w", err) }
	defaultBranch, err := lookup.DefaultBranch()
	tip, tipErr := w.Project.Git.BranchTip(ctx, w.Record.Branch)
	switch {
	case err != nil || tipErr != nil:
		return "", landed.Answer{}, unknown(cmp.Or(err, tipErr))
	case tip == "":
		return "", landed.Answer{}, errors.New("it no longer exists")
	case w.Record.Branch == defaultBranch.Name:
		return "", landed.Answer{}, errors.New("it is the default branch")
	}
	pr, _ := lookup.PR(ctx, w.Record) // without it, the check only has less evidence
	answer, err := landed.Check(ctx, w.Project, defaultBranch.Question(tip, pr))
	if err != nil {
		return "", answer, unknown(err)
	} else if !answer.Landed {
		return "", answer, errors.New("it has work that has not landed: " + ui.ShortList(answer.Missing))
	}
	return tip, answer, nil
}
