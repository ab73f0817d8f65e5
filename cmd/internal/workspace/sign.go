package workspace

import (
	"context"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/gitops"
)

// warnOfUnsigned warns if commit.gpgsign is true and a push of tip would publish unsigned commits, such as a container's.
func (w Workspace) warnOfUnsigned(ctx context.Context, tip gitops.OID) error {
	if wanted, err := w.Project.Git.SignsCommits(ctx); err != nil || !wanted || tip == "" {
		return err
	}
	commits, err := w.Project.Git.Unpublished(ctx, tip)
	if unsigned := slices.DeleteFunc(commits, func(c gitops.StoredCommit) bool { return c.Signed }); len(unsigned) > 0 {
		w.Project.Log.Warnf("pushing %s although commit.gpgsign is true; add --sign to sign commits before they are published",
			ui.Count(len(unsigned), "unsigned commit"))
	}
	return err
}

// sign replaces the branch's unpublished commits with signed copies. Their trees are the same, so the index and the
// files need no change.
func (w Workspace) sign(ctx context.Context) error {
	p, branch := w.Project, w.Record.Branch
	if err := w.fetchUntracked(ctx); err != nil {
		return err
	}
	tip, err := p.Git.BranchTip(ctx, branch)
	if err != nil || tip == "" { // the push reports a missing branch
		return err
	}
	commits, err := p.Git.Unpublished(ctx, tip)
	if err != nil {
		return err
	}
	copies, err := p.Git.Sign(ctx, commits, p.AtTerminal)
	if err != nil {
		return refusal.New(refusal.ToolFailed, "could not sign the commits of %s, so nothing was changed or pushed", branch).Because(err).
			Then("check that `git commit -S` works on the host, then run the command again; a passphrase needs a terminal or an agent")
	} else if len(copies) == 0 {
		return nil
	}
	// Signing may have waited a long time for a passphrase.
	if err := w.SyncGit(ctx); err != nil {
		return err
	}
	if err := w.CheckNoOperation(ctx, "sign the commits of"); err != nil {
		return err
	}
	move := func() error {
		return p.Git.ReplaceTip(ctx, branch, tip, copies[tip], "fr: sign the unpublished commits")
	}
	if err := p.Store.WithGitLock(ctx, move); err != nil {
		return refusal.New(refusal.ToolFailed, "could not move %s to its signed commits, so nothing was changed or pushed", branch).
			Because(err).Then("wait until nothing is committing in the workspace, then run the command again")
	}
	p.Log.Noticef("signed %s", ui.Count(len(copies), "commit"))
	return w.SyncGit(ctx) // so that the container's next commit goes on top of the signed ones
}

// fetchUntracked fetches origin's default branch and its copy of this branch, if they have no remote-tracking ref. In a
// bare or single-branch clone, their commits would otherwise look unpublished, and be rewritten.
func (w Workspace) fetchUntracked(ctx context.Context) error {
	remote, err := w.Project.Remote(ctx)
	if err != nil {
		return err
	}
	answer, err := remote.Origin.Ask(ctx, w.Record.Branch)
	if err != nil {
		return err
	}
	for name := range answer.Tips {
		if remote.Fetched.Origin[name] != "" {
			continue
		}
		if _, err := remote.Update(ctx, answer, name); err != nil {
			return err
		}
	}
	return nil
}
