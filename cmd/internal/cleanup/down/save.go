package down

import (
	"cmp"
	"context"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
)

// save preserves the superpowers files, rescues everything else that would be lost with the worktree, and reports both.
func (r *removal) save(ctx context.Context) error {
	if r.options.NoPreserve {
		return nil
	} else if !r.owned {
		return r.rescue(ctx, rescue.Loss{}) // the agents' conversations are not in the worktree
	}
	p := r.Project
	if r.lossErr != nil {
		r.inspectWorktree(ctx) // try again, in case the failure was temporary
	}
	for r.loss.Unlock() {
		r.inspectWorktree(ctx)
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

// saveLateWork looks at the worktree once more after a rescue, which can take long enough for someone on the host to write to it.
func (r *removal) saveLateWork(ctx context.Context) error {
	saved := r.loss
	if saved.Empty() || r.lossErr != nil {
		return nil //nolint:nilerr // git can't read the worktree, so there is nothing to compare
	}
	r.inspectWorktree(ctx)
	if r.lossErr == nil && saved.Same(r.loss) {
		return nil
	}
	if err := r.checkRemovable(ctx); err != nil || r.lossErr != nil {
		return err
	}
	r.Project.Log.Noticef("the worktree changed while it was being rescued, so it is rescued again")
	if err := r.rescue(ctx, r.loss); err != nil {
		return r.explainUnsaved(err)
	}
	return nil
}

func (r *removal) explainUnsaved(err error) error {
	return refusal.New(refusal.NotRemoved, "the worktree of %s was not removed, because its work could not be saved", r.branch).
		Because(err).
		Then("check the free disk space and the permissions of the worktree and of fr's home, then run `%s` again. "+
			"If it still fails, move or delete those files, or ask the operator for --force --no-preserve", r.CommandLine("down"))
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

func (r *removal) rescue(ctx context.Context, loss rescue.Loss) error {
	return saveAndReport(ctx, r.Project, loss, rescue.Source{
		RepoRoot: r.Record.RepoRoot, Worktree: r.Record.Worktree, Branch: r.branch, MayLoseLarge: r.options.Force,
		AgentHomes: r.AgentHomes(), Profile: r.Record.Profile, Cluster: r.ClusterName(),
		Checkpoint: checkpoint.Of(r.Workspace).ForRescue(ctx),
	})
}

// saveAndReport saves a loss, and says what was saved and what was left out.
func saveAndReport(ctx context.Context, p *repo.Project, loss rescue.Loss, from rescue.Source) error {
	saved, err := rescue.Save(ctx, p.Home, p.Git, from, loss)
	if err != nil {
		return err
	}
	parts := slices.Concat(saved.Commits, saved.Files)
	if saved.Conversations {
		parts = slices.Insert(parts, 0, "the agents' conversations")
	}
	if saved.Checkpoint {
		parts = append(parts, "the last checkpoint")
	}
	if saved.ID != "" && (len(saved.Large) == 0 || len(parts) > 0) {
		p.Log.Noticef("rescued %s", cmp.Or(ui.ShortList(parts), "its staged changes"))
		p.Log.Detailf("bring it back with `fr isolation rescue restore %s`", saved.ID)
	}
	if len(saved.Large) > 0 {
		p.Log.Warnf("not copied: %s", ui.ShortList(omissions(saved.Large)))
		p.Log.Detailf("%s", saved.WhereLarge())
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
