package rebase

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/gitops"
)

// step is the result of one rebase or merge in the scratch worktree: a commit, or a stop at a conflict.
type step struct {
	commit  gitops.OID
	stop    *gitops.Stop
	outcome Outcome
	// with names the branch that was rebased onto or merged.
	with string
	// canOpen means that the operation starts from the branch's tip, so that it can be left open in the workspace.
	canOpen bool
}

// takeIn adds the incoming commits to the branch. If the branch has been rewritten since origin's copy left it, they go on top.
func (s *syncer) takeIn(ctx context.Context, scratch *gitops.Scratch, plan plan) (result step, err error) {
	git, with := s.Project.Git, "origin/"+s.Record.Branch
	if len(plan.incoming) == 0 {
		return step{commit: plan.tip}, nil
	}
	shared, err := git.ForkPoints(ctx, s.pushed, plan.tip)
	if err != nil {
		return step{}, err
	}
	if s.options.Merge || slices.Equal(shared, plan.seen) {
		return s.combine(ctx, scratch, plan.tip, s.pushed, nil, with)
	}
	inherited := slices.Concat(plan.seen, []gitops.OID{s.base.Tip})
	if err := s.checkMerges(ctx, scratch, plan.incoming, with); err != nil {
		return step{}, err
	}
	result = step{with: with}
	result.commit, result.stop, err = scratch.Rebase(ctx, s.pushed, plan.tip, inherited)
	return result, err
}

// combine rebases the commits that only tip has onto other, or merges other into tip.
func (s *syncer) combine(
	ctx context.Context, scratch *gitops.Scratch, tip, other gitops.OID, inherited []gitops.OID, with string,
) (result step, err error) {
	if s.options.Merge {
		result = step{outcome: Merged, with: with, canOpen: true}
		if isBehind, err := s.Project.Git.Descends(ctx, other, tip); err != nil || isBehind {
			return step{commit: other, outcome: Updated, with: with}, err
		}
		result.commit, result.stop, err = scratch.Merge(ctx, tip, other, inherited, fmt.Sprintf("Merge %s into %s", with, s.Record.Branch))
		return result, err
	}
	own, err := s.Project.Git.CommitsOnlyIn(ctx, tip, slices.Concat(inherited, []gitops.OID{other})...)
	if err != nil || len(own) == 0 {
		return step{commit: other, outcome: Updated, with: with}, err
	}
	if err := s.checkMerges(ctx, scratch, own, with); err != nil {
		return step{}, err
	}
	result = step{outcome: Rebased, with: with, canOpen: true}
	result.commit, result.stop, err = scratch.Rebase(ctx, tip, other, inherited)
	return result, err
}

// checkMerges refuses to rebase a merge commit that has changes of its own, such as a resolved conflict. Git would drop them.
func (s *syncer) checkMerges(ctx context.Context, scratch *gitops.Scratch, commits []gitops.Commit, with string) error {
	for _, commit := range commits {
		if len(commit.Parents) < 2 {
			continue
		}
		edits, err := scratch.EditsInMerge(ctx, commit)
		if err != nil {
			return err
		} else if len(edits) > 0 {
			s.result.Base, s.result.Conflicts = with, edits
			return refusal.New(refusal.SyncConflict, "rebasing %s would drop what the merge commit %s changed in %s; nothing was changed",
				s.Record.Branch, commit.ID.Short(), ui.Count(len(edits), "file")).
				Listing(edits...).Then("run `%s`", s.CommandLine("sync", "--merge"))
		}
	}
	return nil
}

// sign signs the commits that the sync made, if commit.gpgsign is true. It does not sign for a container: in such a workspace, it signs
// only if the branch's own commits were all signed before.
func (s *syncer) sign(ctx context.Context, old, result gitops.OID) (gitops.OID, error) {
	git := s.Project.Git
	if wanted, err := git.SignsCommits(ctx); err != nil || !wanted {
		return result, err
	}
	read := func(tip gitops.OID, others ...gitops.OID) ([]gitops.StoredCommit, error) {
		commits, err := git.CommitsOnlyIn(ctx, tip, slices.Concat(others, []gitops.OID{s.base.Tip})...)
		if err != nil {
			return nil, err
		}
		ids := make([]gitops.OID, len(commits))
		for i, commit := range commits {
			ids[i] = commit.ID
		}
		return git.ReadCommits(ctx, ids...)
	}
	if s.Record.Untrusted() {
		own, err := read(old, s.base.Inherited...)
		if err != nil || slices.ContainsFunc(own, func(c gitops.StoredCommit) bool { return !c.Signed }) {
			return result, err
		}
	}
	made, err := read(result, old, s.pushed)
	if err != nil {
		return "", err
	}
	copies, err := git.Sign(ctx, made, s.Project.AtTerminal)
	if err != nil {
		return "", refusal.New(refusal.ToolFailed, "could not sign the new commits of %s, so nothing was changed", s.Record.Branch).
			Because(err).
			Then("check that `git commit -S` works on the host, then run the command again; a passphrase needs a terminal or an agent")
	}
	return cmp.Or(copies[result], result), nil
}

// warnOfDropped names the commits that a rebase left behind because a parent has dropped them.
func (s *syncer) warnOfDropped(ctx context.Context, plan plan) error {
	if s.options.Merge || len(plan.replaced) == 0 || (len(s.base.Left) == 0 && !s.base.Stacked) {
		return nil
	}
	dropped, err := upstream.Of(ctx, s.Project).Dropped(ctx, s.base)
	if err != nil || len(dropped) == 0 {
		return err
	}
	log, count := s.Project.Log, ui.Count(len(dropped), "commit")
	if len(s.base.Left) == 0 {
		log.Warnf("%s no longer has %s, so neither does %s:", s.base.Name, count, s.Record.Branch)
	} else {
		log.Warnf("%s lacks %s that %s once had, and now so does %s:", s.base.Name, count, s.base.Left[0].Branch, s.Record.Branch)
	}
	for _, line := range workspace.DescribeCommits(dropped) {
		log.Detailf("%s", line)
	}
	return nil
}
