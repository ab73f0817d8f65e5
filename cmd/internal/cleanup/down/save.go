package down

import (
	"cmp"
	"context"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
)

// save preserves the superpowers files, rescues everything else that would be lost with the worktree, and reports both.
func (r *removal) save(ctx context.Context) error {
	if !r.owned || r.options.NoPreserve {
		return nil
	}
	p := r.Project
	if r.lossErr != nil {
		r.inspectWorktree(ctx) // try again, in case the failure was temporary
	}
	if r.lossErr != nil {
		return r.saveUnreadable(ctx)
	}
	if !r.noCheckout && r.checkout.GitDir != "" {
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

// saveUnreadable saves a worktree that git can't read, for example because its index is damaged. It makes two rescues:
// one of the commits, and one of all the files.
func (r *removal) saveUnreadable(ctx context.Context) error {
	r.Project.Log.Warnf("git can't read the worktree, so all of its files are rescued: %s", ui.OneLine(r.lossErr))
	for _, part := range []gitops.Checkout{{GitDir: r.checkout.GitDir}, {Dir: r.checkout.Dir}} {
		loss, err := r.findLoss(ctx, part)
		if part.Dir != "" {
			loss.Commits, loss.Incidental = nil, nil // the first rescue already has the container's commits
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

// rescue saves a loss, and reports what was saved and what was left out.
func (r *removal) rescue(ctx context.Context, loss rescue.Loss) error {
	p := r.Project
	saved, err := rescue.Save(ctx, p.Home, p.Git, rescue.Source{
		RepoRoot: r.Record.RepoRoot, Worktree: r.Record.Worktree, Branch: r.branch,
	}, loss)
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
