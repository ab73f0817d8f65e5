package teardown

import (
	"context"

	"fr/cmd/internal/preserve"
	"fr/cmd/internal/report"
	"fr/cmd/internal/rescue"
	"fr/gitops"
)

// save keeps what would go with the worktree, and says so.
func (r *removal) save(ctx context.Context) error {
	if !r.owned || r.options.NoPreserve {
		return nil
	}
	p := r.Project
	if r.lossErr != nil {
		p.Notes.Warnf("git can't read the worktree, so all of its files are rescued: %s", report.OneLine(r.lossErr))
		var err error
		if r.loss, err = r.findLoss(ctx, gitops.Checkout{Dir: r.checkout.Dir}); err != nil {
			return err
		}
	} else if !r.hollow && r.checkout.GitDir != "" {
		preserved, err := preserve.Save(ctx, p.Git, r.checkout, r.Record, r.options.Force)
		if err != nil {
			return err
		}
		if preserved.SetAside != "" {
			p.Notes.Noticef("records preserved earlier, and never restored, are now in %s", preserved.SetAside)
		}
		if len(preserved.Files) > 0 {
			p.Notes.Noticef("preserved for the next `up` of %s: %s", r.branch, report.Few(preserved.Files))
		}
	}
	saved, err := rescue.Save(ctx, p.Home, p.Git, r.Record, r.loss)
	if err != nil {
		return err
	}
	if saved.ID != "" {
		p.Notes.Noticef("rescued %s", report.Few(append(saved.Commits, saved.Files...)))
		p.Notes.Detailf("bring it back with `fr isolation rescue restore %s`", saved.ID)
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
		p.Notes.Noticef("not rescued: %s", report.Few(omissions(rebuildable)))
	}
	if len(lost) > 0 {
		p.Notes.Warnf("not rescued, and now lost: %s", report.Few(omissions(lost)))
	}
	return nil
}
