package gitops

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// This file keeps released names working. Nothing in fr uses them.

// RemoveCleanWorktree fails on a worktree that is locked, or has modified or untracked files.
//
// Deprecated: delete the folder, then call [Repo.UnregisterWorktree].
func (r *Repo) RemoveCleanWorktree(ctx context.Context, path string) error {
	return r.git().with("-c", "status.showUntrackedFiles=normal").do(ctx, "worktree", "remove", "--", path)
}

// Guard is an older name.
//
// Deprecated: use [Repo.Harden].
func (r *Repo) Guard(ctx context.Context, c Checkout) (Checkout, error) { return r.Harden(ctx, c) }

// AddPlainWorktree checks out an existing branch in a new, unlocked worktree.
//
// Deprecated: use [Repo.AddWorktree], [Checkout.Populate] and [Checkout.Unlock], which can be resumed after a kill.
func (r *Repo) AddPlainWorktree(ctx context.Context, path, branch string) error {
	return r.git().do(ctx, "worktree", "add", "--quiet", "--", path, branch)
}

// Fetch updates origin/<branch>, and nothing else, and returns its commit.
//
// Deprecated: use [Origin.Download], which does not race with other fetches.
func (o *Origin) Fetch(ctx context.Context, branch string) (OID, error) {
	if err := o.fetch(ctx, "+"+LocalRef(branch)+":"+OriginRef(branch)); err != nil {
		return "", err
	}
	tip, err := o.repo.git().line(ctx, "rev-parse", "--verify", OriginRef(branch))
	return OID(tip), err
}

// FileMerge is the three sides of a merge of one regular file.
type FileMerge struct{ Base, Ours, Theirs Entry }

// MergeFiles returns the result of each merge, or the zero Entry for a conflict. It puts all the files in one
// tree and merges that, so any number of merges takes three git calls.
//
// Deprecated: use [History.MergeTrees].
func (h *History) MergeFiles(ctx context.Context, merges []FileMerge) ([]Entry, error) {
	const base, ours, theirs = "refs/heads/base", "refs/heads/ours", "refs/heads/theirs"
	var script strings.Builder
	commit := func(ref, parent string, side func(FileMerge) Entry) {
		fmt.Fprintf(&script, "commit %s\ncommitter fr <fr@localhost> 0 +0000\ndata %d\n%s\n", ref, len(ref), ref)
		if parent != "" {
			fmt.Fprintf(&script, "from %s\n", parent)
		}
		for i, merge := range merges {
			fmt.Fprintf(&script, "M %s %s %s\n", side(merge).Mode, side(merge).ID, mergeSlot(i))
		}
	}
	commit(base, "", func(m FileMerge) Entry { return m.Base })
	commit(ours, base, func(m FileMerge) Entry { return m.Ours })
	commit(theirs, base, func(m FileMerge) Entry { return m.Theirs })
	if _, err := h.git.feed(ctx, script.String(), "fast-import", "--quiet", "--force"); err != nil {
		return nil, err
	}

	tree, conflicts, err := h.MergeTrees(ctx, ours, theirs)
	if err != nil {
		return nil, err
	}
	slots := make([]string, len(merges))
	for i := range merges {
		slots[i] = mergeSlot(i)
	}
	merged, err := h.Entries(ctx, tree, slots)
	if err != nil {
		return nil, err
	}
	for _, slot := range conflicts {
		delete(merged, slot)
	}
	results := make([]Entry, len(merges))
	for i, slot := range slots {
		results[i] = merged[slot]
	}
	return results, nil
}

// mergeSlot returns the path of the i-th file. It spreads the files over folders, because fast-import searches
// each folder linearly.
func mergeSlot(i int) string { return strconv.Itoa(i/256) + "/" + strconv.Itoa(i) }

// MergeCommits merges commits into a temporary commit that exists until Close. Conflict markers stay in its
// files, as they do when git combines several merge bases into one.
//
// Deprecated: use [History.MergeTrees].
func (h *History) MergeCommits(ctx context.Context, first OID, others ...OID) (OID, error) {
	author := h.git.withEnv(
		"GIT_AUTHOR_NAME=fr", "GIT_AUTHOR_EMAIL=fr@localhost", "GIT_AUTHOR_DATE=",
		"GIT_COMMITTER_NAME=fr", "GIT_COMMITTER_EMAIL=fr@localhost", "GIT_COMMITTER_DATE=")
	merged := string(first)
	for _, other := range others {
		tree, _, err := h.MergeTrees(ctx, OID(merged), other)
		if err != nil {
			return "", err
		}
		if merged, err = author.line(ctx, "commit-tree", "-m", "merge", "-p", merged, "-p", string(other), string(tree)); err != nil {
			return "", err
		}
	}
	return OID(merged), nil
}
