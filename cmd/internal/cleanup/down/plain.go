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

// RemovePlain removes a worktree that has no record, with the guards and the rescue of `down`. It does not ask whether the
// branch has landed: the branch stays, and the agent that asked for the worktree takes the work from there.
func RemovePlain(ctx context.Context, p *repo.Project, checkout gitops.Checkout, branch string) error {
	plain := p.WorktreeAt(checkout.Dir)
	root, err := p.Root(ctx)
	if err != nil {
		return err
	}
	var saved rescue.Loss
	for range 2 { // a rescue can take long enough for someone to write to the worktree
		loss, err := checkPlain(ctx, plain, checkout, root)
		if err != nil {
			return err
		} else if loss.Empty() || (!saved.Empty() && saved.Same(loss)) {
			break
		}
		if err := saveAndReport(ctx, p, loss, rescue.Source{RepoRoot: root, Worktree: plain.Dir, Branch: branch}); err != nil {
			return fmt.Errorf("%s stays, because its work could not be saved: %w", plain.Dir, err)
		}
		saved = loss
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
		f.wouldLoseLarge = !f.loss.CanKeepLarge(plain.Home)
	}
	if plan := (Plan{Reasons: append(obstacleReasons(f), reasonsToKeep(f, false)...)}); len(plan.Reasons) > 0 {
		return f.loss, fmt.Errorf("%s stays, because %s; remove it with `git worktree remove` once that is dealt with",
			plain.Dir, strings.Join(plan.ReasonDetails(), "; "))
	}
	return f.loss, nil
}
