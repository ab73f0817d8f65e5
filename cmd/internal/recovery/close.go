package recovery

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state/safefs"
)

// Discard closes a recovery without using its result. Undo can restore the result until the recovery expires.
func (m Manager) Discard(ctx context.Context, id string) (discarded Summary, err error) {
	err = m.withOpenRecovery(ctx, id, func(r *recovery) error {
		checkout, err := r.managedWorktree().Checkout()
		if err != nil {
			return err
		}
		// If git no longer knows the worktree, no result can be stored, so all its files are rescued instead.
		var now outcome
		if checkout.GitDir != "" {
			if now, err = r.storeResult(ctx); err != nil {
				return err
			}
		}
		if r.Pending == recreating {
			if err := r.removeWorktree(ctx); err != nil {
				return err
			}
		}
		if err := r.close(Discarded); err != nil {
			return err
		}
		r.cleanUp(ctx, now.result.Files)
		discarded = r.Summary
		return nil
	})
	return discarded, err
}

// close records the user's decision. The worktree stays until cleanUp.
func (r *recovery) close(decision State) error {
	r.State, r.ClosedAt, r.Rescue = decision, time.Now().UTC(), ""
	return r.setPending(rescuing)
}

// cleanUp rescues and removes the worktree of a closed recovery. held is the result's files if they were read from the
// worktree just now, and otherwise nil. A failure is only a warning, because the recovery is closed either way.
func (r *recovery) cleanUp(ctx context.Context, held snapshot.Files) {
	var err error
	if r.Pending == rescuing {
		err = r.rescue(ctx, held, r.State == Discarded)
	}
	if err == nil && r.Pending == removing {
		if err = r.removeWorktree(ctx); err == nil {
			err = r.setPending(nothingPending)
		}
	}
	if err != nil {
		r.Log.Warnf("%s was not removed, and `fr recovery list` will try again: %v", r.Worktree, err)
	}
}

// rescue saves the worktree's files and commits that are not in the result, and records whether the worktree may be removed.
// Unless final is set, it leaves a worktree that has more than a rescue can hold.
func (r *recovery) rescue(ctx context.Context, held snapshot.Files, final bool) error {
	if err := r.managedWorktree().CheckRemovable(); err != nil {
		return err
	}
	if present, err := r.hasWorktree(); err != nil {
		return err
	} else if !present {
		if err := r.rescueHistory(ctx); err != nil {
			return err
		}
		return r.setPending(removing)
	}
	loss, err := r.assess(ctx, held)
	for err == nil && final && loss.Unlock() {
		loss, err = r.assess(ctx, held)
	}
	if err != nil {
		return fmt.Errorf("find what the result does not hold: %w", err)
	}
	if len(loss.Obstacles) > 0 {
		return loss.Obstacles[0].Refusal(r.Worktree)
	}
	if left := loss.Irreplaceable(); len(left) > 0 && !final {
		logList(r.Log, r.Log.Warnf, omissionLines(left),
			"%s stays for %d days, because these files in it can't be rescued:", r.Worktree, Lifetime/(24*time.Hour))
		return r.setPending(nothingPending)
	}
	if err := r.saveRescue(ctx, loss); err != nil {
		return err
	}
	return r.setPending(removing)
}

// rescueHistory is for a worktree whose folder was deleted. It saves the commits that only its git folder or its
// container's git folder holds, such as a stash, because both are removed next.
func (r *recovery) rescueHistory(ctx context.Context) error {
	if present, err := safefs.Exists(r.GitCommonDir); !present { // the commits went with the repository
		return err
	}
	checkout, err := r.checkout(ctx)
	private, privateErr := r.containerWork(ctx)
	if err := cmp.Or(err, privateErr); err != nil {
		return err
	}
	checkout.Dir = ""
	loss, err := rescue.Assess(ctx, r.Git, checkout, rescue.Options{Private: private, OnlyHistory: true})
	if err != nil {
		return fmt.Errorf("find the commits of the deleted worktree: %w", err)
	}
	loss.Commits = slices.DeleteFunc(loss.Commits, func(tip gitops.Tip) bool { return tip.ID == r.Head || tip.ID == r.Placeholder })
	return r.saveRescue(ctx, loss)
}

// saveRescue saves a loss, and tells the user what was and was not saved.
func (r *recovery) saveRescue(ctx context.Context, loss rescue.Loss) error {
	saved, err := rescue.Save(ctx, r.Home, r.Git, rescue.Source{RepoRoot: r.Source, Worktree: r.Worktree, MayLoseLarge: true}, loss)
	if err != nil {
		return err
	}
	if saved.ID != "" {
		r.Rescue = saved.ID
		r.Log.Noticef("not part of the result, and saved for `fr isolation rescue restore %s --to DIR`:", saved.ID)
		logDetails(r.Log, append(saved.Commits, saved.Files...))
	}
	logList(r.Log, r.Log.Noticef, omissionLines(saved.Large), "not copied, but %s:", saved.WhereLarge())
	logList(r.Log, r.Log.Noticef, omissionLines(saved.LeftOut), "removed with the worktree:")
	return nil
}

// assess finds what removing the worktree would lose, apart from what the result holds. held is as for cleanUp.
func (r *recovery) assess(ctx context.Context, held snapshot.Files) (loss rescue.Loss, err error) {
	// The command may have replaced the .git file with a repository. A rescue skips .git, so give that folder another name.
	link := filepath.Join(r.Worktree, ".git")
	if info, err := os.Lstat(link); err == nil && info.IsDir() {
		if err := os.Rename(link, filepath.Join(r.Worktree, "replaced-"+r.ID+".git")); err != nil {
			return loss, err
		}
	}
	checkout, err := r.checkout(ctx)
	if err != nil {
		return loss, err
	}
	private, err := r.containerWork(ctx)
	if err != nil {
		return loss, err
	}
	included, err := r.included()
	if err != nil {
		return loss, err
	}
	isCopy := func(name string) bool { return included[name] && ignored.Unchanged(r.Source, r.Worktree, name) }
	loss, err = rescue.Assess(ctx, r.Git, checkout, rescue.Options{Private: private, Disposable: isCopy})
	if err != nil || checkout.GitDir == "" {
		return loss, err
	}
	if held != nil {
		return loss.Without(held), nil
	}
	// The worktree may have changed since the result was stored, so compare its HEAD and its files again.
	if head, err := checkout.Head(ctx); err != nil || (head != r.Head && head != r.Placeholder) {
		return loss, err
	}
	held, err = r.filesMatchingResult(ctx)
	return loss.Without(held), err
}

// filesMatchingResult returns the files of the worktree that are identical to those in the stored result.
func (r *recovery) filesMatchingResult(ctx context.Context) (snapshot.Files, error) {
	result, err := snapshot.Load(ctx, r.Git.Store(), r.Result)
	if err != nil {
		return nil, err
	}
	if err := r.openTree(); err != nil {
		return nil, err
	}
	onDisk, err := r.tree.Read(ctx, result.Files.Names())
	maps.DeleteFunc(onDisk, func(name string, entry gitops.Entry) bool { return result.Files[name] != entry })
	return onDisk, err
}

func omissionLines(omissions []rescue.Omission) []string {
	lines := make([]string, len(omissions))
	for i, omission := range omissions {
		lines[i] = omission.String()
	}
	return lines
}
