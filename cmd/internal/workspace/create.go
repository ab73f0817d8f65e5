package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/container"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/repo/branch"
	"fr/state"
	"fr/state/safefs"
)

// create makes the record and the checkout of a new workspace, or nothing.
func (w *Workspace) create(ctx context.Context, request Request) error {
	p := w.Project
	target, err := NewTarget(p)
	if err != nil {
		return err
	}
	if request.Profile != "" && target != state.TargetDevcontainer {
		p.Notes.Warnf("--profile had no effect: the %s mode has no profiles", target)
	}
	if target == state.TargetExternal {
		return w.enter(ctx, request)
	}

	var toolsErr error
	var checking conc.WaitGroup
	defer checking.Wait()
	if target == state.TargetDevcontainer {
		checking.Go(func() { toolsErr = container.Available(ctx, p.Engine) })
	}
	plan, err := w.plan(ctx, request)
	if err != nil {
		return err
	}
	leftover, err := w.claimBranch(ctx, request, plan)
	if err != nil {
		return err
	}
	draft := state.Record{Target: target, Profile: state.ProfileHost, Worktree: leftover, BaseSHA: string(plan.Commit), Pending: leftover == ""}
	if target == state.TargetDevcontainer {
		if draft.Profile, err = w.chooseProfile(ctx, request, plan); err != nil {
			return err
		}
	}
	if checking.Wait(); toolsErr != nil {
		return toolsErr
	}
	if err := w.record(ctx, request, draft); err != nil {
		return err
	}
	if leftover != "" {
		p.Notes.Noticef("taking back the worktree at %s, which had lost its record", leftover)
		return w.mend(ctx, request)
	}
	w.announce(plan)
	hadFolder, _ := safefs.Exists(w.Record.Worktree)
	if err := w.checkOut(ctx, plan); err != nil {
		return errors.Join(err, w.rollBack(context.WithoutCancel(ctx), plan, hadFolder))
	}
	return w.complete(ctx)
}

func (w *Workspace) plan(ctx context.Context, request Request) (branch.Plan, error) {
	origin, err := w.Project.Origin(ctx)
	if err != nil {
		return branch.Plan{}, err
	}
	return branch.Resolve(ctx, w.Project.Git, origin, request.Request, w.Project.Notes)
}

func (w *Workspace) announce(plan branch.Plan) {
	w.Project.Notes.Noticef("base of %s: %s at %s", w.Record.Branch, plan.From, plan.Commit.Short())
}

func (w *Workspace) chooseProfile(ctx context.Context, request Request, plan branch.Plan) (string, error) {
	base, err := w.Project.Base(ctx)
	if err != nil {
		return "", err
	}
	chosen, err := profile.Resolve(ctx, profile.InCommit(w.Project.Git, plan.Commit), profile.InFolder(base), request.Profile)
	return chosen.Name, err
}

// record stores a draft, giving it a folder if it has none.
func (w *Workspace) record(ctx context.Context, request Request, draft state.Record) (err error) {
	if draft.RepoRoot, err = w.Project.Root(ctx); err != nil {
		return err
	}
	if draft.CreatedAt = state.Now(); draft.Target != state.TargetExternal {
		draft.Home = w.Project.Home.Cache
	}
	w.Record, err = w.Project.Store.Create(ctx, request.Branch, func(slug string, others []state.Record) (_ state.Record, err error) {
		if draft.Worktree == "" {
			draft.Worktree, err = w.place(ctx, request, slug, others)
		}
		return draft, err
	})
	return err
}

// rollBack takes back a workspace whose checkout never became whole.
func (w *Workspace) rollBack(ctx context.Context, plan branch.Plan, keepFolder bool) error {
	p := w.Project
	checkout, err := p.Checkout(ctx, w.Record)
	if err != nil {
		return err
	}
	lock, err := p.Store.LockGit(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if checkout.GitDir != "" {
		if err := errors.Join(os.RemoveAll(checkout.Dir), p.Git.UnregisterWorktree(ctx, checkout.Dir)); err != nil {
			return err
		}
	}
	if keepFolder {
		err = os.MkdirAll(checkout.Dir, 0o777)
	} else if filepath.Dir(filepath.Dir(checkout.Dir)) == p.Home.Worktrees() {
		_ = os.Remove(filepath.Dir(checkout.Dir)) // only if empty
	}
	if err := errors.Join(err, branch.Undo(ctx, p.Git, w.Record.Branch, plan)); err != nil {
		return err
	}
	return errors.Join(p.Store.Remove(ctx, w.Record), w.Runtime().Remove())
}
