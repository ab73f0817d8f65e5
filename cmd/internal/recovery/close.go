package recovery

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"time"

	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// Discard drops a result. Undo brings it back until it expires.
func (m Manager) Discard(ctx context.Context, id string) (discarded Summary, err error) {
	err = m.withOpen(ctx, id, func(r *recovery) error {
		checkout, err := r.ownWorktree().Checkout()
		if err != nil {
			return err
		}
		// A worktree that git does not know is rescued whole instead.
		var now outcome
		if checkout.GitDir != "" {
			if now, err = r.capture(ctx); err != nil {
				return err
			}
		}
		if r.Chore == reviving {
			if err := r.removeWorktree(ctx); err != nil {
				return err
			}
		}
		if err := r.close(Discarded); err != nil {
			return err
		}
		r.retire(ctx, now.result.Files)
		discarded = r.Summary
		return nil
	})
	return discarded, err
}

func (r *recovery) close(decision State) error {
	r.State, r.ClosedAt, r.Rescue = decision, time.Now().UTC(), ""
	return r.note(rescuing)
}

// retire removes the worktree of a closed recovery. held is the result, if it
// was read from there just now. The decision stands whether or not this works.
func (r *recovery) retire(ctx context.Context, held snapshot.Files) {
	var err error
	if r.Chore == rescuing {
		err = r.rescue(ctx, held)
	}
	if err == nil && r.Chore == removing {
		if err = r.removeWorktree(ctx); err == nil {
			err = r.note(noChore)
		}
	}
	if err != nil {
		r.Log.Warnf("%s was not removed, and `fr recovery list` will try again: %v", r.Worktree, err)
	}
}

// rescue saves what the worktree holds beyond the result, and notes whether the worktree may go.
func (r *recovery) rescue(ctx context.Context, held snapshot.Files) error {
	if present, err := r.hasWorktree(); err != nil {
		return err
	} else if !present {
		return r.note(removing)
	}
	loss, err := r.assess(ctx, held)
	if err != nil {
		return err
	}
	if left := loss.Irreplaceable(); len(left) > 0 && r.State != Discarded {
		r.Log.Warnf("%s stays for %d days, since it holds what no rescue can:", r.Worktree, Lifetime/(24*time.Hour))
		detail(r.Log, describe(left))
		return r.note(noChore)
	}
	saved, err := rescue.Save(ctx, r.Home, r.Git, rescue.Source{RepoRoot: r.Source, Worktree: r.Worktree}, loss)
	if err != nil {
		return err
	}
	if r.Rescue = saved.ID; saved.ID != "" {
		r.Log.Noticef("not part of the result, and saved for `fr isolation rescue restore %s --to DIR`:", saved.ID)
		detail(r.Log, append(saved.Commits, saved.Files...))
	}
	if len(saved.LeftOut) > 0 {
		r.Log.Noticef("removed with the worktree:")
		detail(r.Log, describe(saved.LeftOut))
	}
	return r.note(removing)
}

func (r *recovery) assess(ctx context.Context, held snapshot.Files) (loss rescue.Loss, err error) {
	// A repository that the command made in place of the worktree's link would be passed over.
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
	private, err := r.containerTips()
	if err != nil {
		return loss, err
	}
	if loss, err = rescue.Assess(ctx, r.Git, checkout, rescue.Options{ExtraTips: private}); err != nil || checkout.GitDir == "" {
		return loss, err
	}
	if held != nil {
		return loss.Beyond(held), nil
	}
	// Time has passed since the result was stored.
	if head, err := checkout.Head(ctx); err != nil || (head != r.Head && head != r.Placeholder) {
		return loss, err
	}
	held, err = r.stillHeld(ctx)
	return loss.Beyond(held), err
}

// stillHeld returns the files of the worktree that are as the result has them.
func (r *recovery) stillHeld(ctx context.Context) (snapshot.Files, error) {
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

func describe(omissions []rescue.Omission) []string {
	lines := make([]string, len(omissions))
	for i, omission := range omissions {
		lines[i] = omission.String()
	}
	return lines
}
