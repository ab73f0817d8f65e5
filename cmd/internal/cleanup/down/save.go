package down

import (
	"cmp"
	"context"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
)

// save keeps what would go with the worktree, and says so.
func (r *removal) save(ctx context.Context) error {
	if !r.owned || r.options.NoPreserve {
		return nil
	}
	p := r.Project
	if r.lossErr != nil {
		r.assess(ctx) // the failure may have been a passing one
	}
	if r.lossErr != nil {
		return r.saveUnread(ctx)
	}
	if !r.hollow && r.checkout.GitDir != "" {
		preserved, err := superpowers.Save(ctx, p.Git, r.checkout, r.Record, r.options.Force)
		if err != nil {
			return err
		}
		if preserved.SetAside != "" {
			p.Log.Noticef("records preserved earlier, and never restored, are now in %s", preserved.SetAside)
		}
		if len(preserved.Files) > 0 {
			p.Log.Noticef("preserved for the next `up` of %s: %s", r.branch, ui.ShortList(preserved.Files))
		}
	}
	return r.rescue(ctx, r.loss)
}

// saveUnread is for a worktree that git can't read, as with a damaged index. Its
// commits and its files are then found apart, and make a rescue each.
func (r *removal) saveUnread(ctx context.Context) error {
	r.Project.Log.Warnf("git can't read the worktree, so all of its files are rescued: %s", ui.OneLine(r.lossErr))
	for _, part := range []gitops.Checkout{{GitDir: r.checkout.GitDir}, {Dir: r.checkout.Dir}} {
		loss, err := r.findLoss(ctx, part)
		if part.Dir != "" {
			loss.Commits = nil // the container's stash is in the first part
		}
		if err == nil {
			err = r.rescue(ctx, loss)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *removal) rescue(ctx context.Context, loss rescue.Loss) error {
	p := r.Project
	saved, err := rescue.Save(ctx, p.Home, p.Git, rescue.Source{RepoRoot: r.Record.RepoRoot, Worktree: r.Record.Worktree, Branch: r.branch}, loss)
	if err != nil {
		return err
	}
	if saved.ID != "" {
		p.Log.Noticef("rescued %s", cmp.Or(ui.ShortList(append(saved.Commits, saved.Files...)), "its staged changes"))
		p.Log.Detailf("bring it back with `fr isolation rescue restore %s`", saved.ID)
	}
	var rebuildable, lost []rescue.Omission
	for _, omission := range saved.LeftOut {
		if omission.Reason == rescue.Rebuildable {
			rebuildable = append(rebuildable, omission)
		} else {
			lost = append(lost, omission)
		}
	}
	if len(rebuildable) > 0 {
		p.Log.Noticef("not rescued: %s", ui.ShortList(omissions(rebuildable)))
	}
	if len(lost) > 0 {
		p.Log.Warnf("not rescued, and now lost: %s", ui.ShortList(omissions(lost)))
	}
	return nil
}
