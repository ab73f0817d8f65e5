package down

import (
	"context"
	"fmt"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
)

// RemovePlain removes a worktree that has no record, with the guards and the rescue of an unattended removal. It does not ask whether the
// branch has landed: the branch stays, and the agent that asked for the worktree takes the work from there.
func RemovePlain(ctx context.Context, p *repo.Project, checkout gitops.Checkout, branch string) error {
	plain := p.WorktreeAt(checkout.Dir)
	root, err := p.Root(ctx)
	if err != nil {
		return err
	}
	loss, err := checkPlain(ctx, plain, checkout, root)
	if err != nil {
		return err
	}
	if err := saveAndReport(ctx, p, loss, rescue.Source{RepoRoot: root, Worktree: plain.Dir, Branch: branch}); err != nil {
		return fmt.Errorf("%s stays, because its work could not be saved: %w", plain.Dir, err)
	}
	if !loss.Empty() {
		if later, err := checkPlain(ctx, plain, checkout, root); err != nil {
			return err
		} else if !loss.Same(later) {
			return fmt.Errorf("%s stays, because it changed while it was being rescued", plain.Dir)
		}
	}
	return plain.Remove(ctx)
}

// checkPlain returns what a rescue must save, or an error with the reasons to keep the worktree. base is the base checkout.
func checkPlain(ctx context.Context, plain worktree.Worktree, checkout gitops.Checkout, base string) (_ rescue.Loss, err error) {
	f := facts{landed: landedYes}
	if f.obstacles, err = plain.Obstacles(); err != nil {
		return f.loss, fmt.Errorf("%s stays, because it could not be checked: %w", plain.Dir, err)
	}
	if len(f.obstacles) == 0 {
		isCopy := func(name string) bool { return ignored.Unchanged(base, plain.Dir, name) }
		f.loss, f.lossErr = rescue.Assess(ctx, plain.Repo, checkout, rescue.Options{Disposable: isCopy})
	}
	if plan := (Plan{Reasons: append(obstacleReasons(f, plain.Dir), reasonsToKeep(f, true)...)}); len(plan.Reasons) > 0 {
		return f.loss, fmt.Errorf("%s stays, because %s", plain.Dir, strings.Join(plan.ReasonDetails(), "; "))
	}
	return f.loss, nil
}
