package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"fr/cmd/internal/repo/branch"
	"fr/state"
	"fr/state/safefs"
)

func (w *Workspace) create(ctx context.Context, request Request) error {
	chosen, err := ModeForNew(w.Project)
	if err != nil {
		return err
	}
	if request.Profile != "" && !chosen.HasContainer() {
		w.Project.Log.Warnf("--profile had no effect: the %s mode has no profiles", chosen)
	}
	return w.inMode(chosen).create(ctx, request)
}

// createWorktree makes the record and the worktree of a new workspace, or leaves nothing behind.
// chooseProfile is called last before anything is written.
func (w *Workspace) createWorktree(ctx context.Context, request Request, m state.Mode, chooseProfile func(branch.Plan) (string, error)) error {
	p := w.Project
	plan, err := w.plan(ctx, request)
	if err != nil {
		return err
	}
	leftover, err := w.claimBranch(ctx, request, plan)
	if err != nil {
		return err
	}
	draft := state.Record{Target: m, Home: p.Home.Cache, Worktree: leftover, BaseSHA: string(plan.Commit), Pending: leftover == ""}
	if draft.Profile, err = chooseProfile(plan); err != nil {
		return err
	}
	if err := w.record(ctx, request, draft); err != nil {
		return err
	}
	if leftover != "" {
		p.Log.Noticef("taking back the worktree at %s, which had lost its record", leftover)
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
	return branch.Resolve(ctx, w.Project.Git, origin, request.Request, w.Project.Log)
}

func (w *Workspace) announce(plan branch.Plan) {
	w.Project.Log.Noticef("base of %s: %s at %s", w.Record.Branch, plan.From, plan.Commit.Short())
}

// record stores a draft, giving it a folder if it has none.
func (w *Workspace) record(ctx context.Context, request Request, draft state.Record) (err error) {
	if draft.RepoRoot, err = w.Project.Root(ctx); err != nil {
		return err
	}
	draft.CreatedAt = state.Now()
	w.Record, err = w.Project.Store.Create(ctx, request.Branch, func(slug string, others []state.Record) (_ state.Record, err error) {
		if draft.Worktree == "" {
			draft.Worktree, err = w.place(ctx, request, slug, others)
		}
		return draft, err
	})
	return err
}

// rollBack takes back a workspace whose checkout was never finished. keepFolder is for one that the user made.
func (w *Workspace) rollBack(ctx context.Context, plan branch.Plan, keepFolder bool) error {
	p, dir := w.Project, w.Record.Worktree
	owned, err := w.Worktree().IsOwned()
	if owned {
		err = w.Worktree().Remove(ctx)
	}
	if err != nil {
		return err
	}
	if keepFolder {
		err = os.MkdirAll(dir, 0o777)
	} else if filepath.Dir(filepath.Dir(dir)) == p.Home.Worktrees() {
		_ = os.Remove(filepath.Dir(dir)) // only if empty
	}
	undo := func() error { return branch.Undo(ctx, p.Git, w.Record.Branch, plan) }
	if err := errors.Join(err, p.Store.WithGitLock(ctx, undo)); err != nil {
		return err
	}
	return w.forget(ctx)
}
