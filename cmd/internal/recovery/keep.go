package recovery

import (
	"cmp"
	"context"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/runner"
)

// Keep commits the result on a new branch, on top of the commits that the run made. The default name is recovery/<id>.
func (m Manager) Keep(ctx context.Context, id, branch string) (kept Summary, err error) {
	err = m.withOpenRecovery(ctx, id, func(r *recovery) error {
		branch = cmp.Or(branch, "recovery/"+r.ID)
		now, err := r.storeResult(ctx)
		if err != nil {
			return err
		}
		if err := r.requireNewBranch(ctx, branch); err != nil {
			return err
		}
		tracked, err := readIndexState(r.files.sourceIndex())
		if err != nil {
			return err
		}
		if r.BranchTip, err = r.commit(ctx, now); err != nil {
			return err
		}
		r.Branch = branch
		if err := r.setPending(creatingBranch); err != nil {
			return err
		}
		createBranch := func() error { return r.Git.CreateBranch(ctx, branch, r.BranchTip, string(r.BranchTip)) }
		if err := r.Store.WithGitLock(ctx, createBranch); err != nil {
			return err
		}
		if err := r.close(Kept); err != nil {
			return err
		}
		untracked := slices.DeleteFunc(now.baseline.Files.Names(), func(name string) bool {
			return tracked[name] != "" || !now.result.Files[name].Exists()
		})
		logList(m.Log, m.Log.Warnf, untracked, "these files were untracked in the source, and are now committed on %s:", branch)
		r.cleanUp(ctx, now.result.Files)
		kept = r.Summary
		return nil
	})
	return kept, err
}

func (r *recovery) requireNewBranch(ctx context.Context, branchName string) error {
	if err := branch.CheckName(ctx, branchName); err != nil {
		return err
	}
	branches, err := r.Git.Branches(ctx)
	if err != nil {
		return err
	}
	var worktrees []gitops.Worktree
	err = r.Store.WithGitLock(ctx, func() (err error) {
		worktrees, err = r.Git.Worktrees(ctx)
		return err
	})
	if err != nil {
		return err
	}
	// A branch without commits has no ref, but may be checked out.
	unborn := slices.ContainsFunc(worktrees, func(w gitops.Worktree) bool { return w.Branch == branchName })
	if _, taken := branches.Local[branchName]; taken || unborn {
		return refusal.New(refusal.BranchExists, "branch %s exists already", branchName).
			Then("name another: fr recovery keep %s BRANCH", r.ID)
	}
	return branch.CheckFree(branchName, branches, r.Git.Store().Spelling())
}

// commit commits the result as git would, with filters and line ending rules.
func (r *recovery) commit(ctx context.Context, now outcome) (gitops.OID, error) {
	head, err := snapshot.Load(ctx, r.Git.Store(), now.head)
	if err != nil {
		return "", err
	}
	// Submodules and the files outside a sparse checkout exist only in the index, so their entries are committed as they are.
	indexed := snapshot.Files{}
	for _, entry := range now.scan.Index {
		_, err := r.tree.Lstat(entry.Path)
		outsideSparseCheckout := entry.Skipped && snapshot.IsAbsent(err)
		if outsideSparseCheckout || (entry.Mode == gitops.ModeSubmodule && err == nil && !now.result.Files[entry.Path].Exists()) {
			indexed[entry.Path] = entry.Entry
		}
	}
	var onDisk []string
	for _, name := range snapshot.Differing(head.Files, now.result.Files) {
		if _, exact := indexed[name]; exact {
			continue
		}
		if now.result.Files[name].Exists() {
			onDisk = append(onDisk, name)
		} else {
			indexed[name] = gitops.Entry{}
		}
	}
	const longest = 2000
	command := []rune(runner.Join(r.Command...))
	tip, err := now.worktree.CommitFiles(ctx, now.head, onDisk, indexed,
		"Keep the result of recovery "+r.ID+"\n\nCommand: "+string(command[:min(len(command), longest)]))
	if err != nil || tip == now.head {
		return tip, err
	}
	return r.signIfConfigured(ctx, tip)
}

// signIfConfigured returns a signed copy of a commit if commit.gpgsign is true, and otherwise the commit itself.
func (r *recovery) signIfConfigured(ctx context.Context, id gitops.OID) (gitops.OID, error) {
	if wanted, err := r.Git.SignsCommits(ctx); err != nil || !wanted {
		return id, err
	}
	commits, err := r.Git.ReadCommits(ctx, id)
	if err != nil {
		return "", err
	}
	copies, err := r.Git.Sign(ctx, commits, r.AtTerminal)
	if err != nil {
		return "", refusal.New(refusal.ToolFailed, "could not sign the commit, so no branch was made; the recovery still has the result").
			Because(err).Then("check that `git commit -S` works, then run the command again; a passphrase needs a terminal or an agent")
	}
	return copies[id], nil
}

// finishKeep repairs a Keep that was killed. It closes the recovery if the branch was created, and otherwise leaves it open.
func (r *recovery) finishKeep(ctx context.Context) error {
	branches, err := r.Git.Branches(ctx)
	if err != nil {
		return err
	}
	if branches.Local[r.Branch] != r.BranchTip {
		r.Branch, r.BranchTip = "", ""
		return r.setPending(nothingPending)
	}
	if err := r.close(Kept); err != nil {
		return err
	}
	r.cleanUp(ctx, nil)
	return nil
}
