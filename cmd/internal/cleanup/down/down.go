// Package down is the one way in which a workspace is removed: it guards the
// removal, saves what would be lost, and forgets only what is verified gone.
package down

import (
	"context"
	"errors"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/superpowers"
	"fr/runner"
	"fr/state"
)

// Options is how to remove a workspace.
type Options struct {
	// Force skips the guards, but neither the rescue nor the verification.
	Force bool
	// NoPreserve, with Force, saves nothing.
	NoPreserve bool
	// Unattended makes a reason to keep the workspace out of what would be a warning.
	Unattended bool
}

// Plan is what the guards say of a workspace. It may go if there are no Reasons.
type Plan struct {
	Workspace workspace.Workspace
	Reasons   []Reason
	// Runs are the active runs that the removal would end.
	Runs []superpowers.Run
	// Loses describes what goes with the worktree, and is rescued unless NoPreserve is set.
	Loses []string
}

// Preview judges a workspace and changes nothing. view must cover its branch.
func Preview(ctx context.Context, w workspace.Workspace, view *upstream.Lookup, options Options) (Plan, error) {
	options.NoPreserve = false // it is then that the loss matters most
	r, err := newRemoval(ctx, w, view, options)
	if err != nil {
		return Plan{}, err
	}
	if r.running, err = w.Runtime().InUse(); err != nil {
		return Plan{}, err
	}
	r.gather(ctx)
	return r.plan(), context.Cause(ctx)
}

func (r *removal) plan() Plan {
	plan := Plan{Workspace: r.Workspace}
	if !r.options.Force {
		plan.Reasons = judge(r.facts, r.options.Unattended)
	}
	if !r.hollow {
		plan.Runs, _ = superpowers.ActiveRuns(r.Record.Worktree, r.branch) // they inform; no guard rests on them
	}
	plan.Loses = slices.Concat(paths(r.loss.Changes), tips(r.loss.Commits), r.loss.Ignored)
	for _, nested := range r.loss.Nested {
		plan.Loses = append(plan.Loses, nested.Path)
	}
	return plan
}

// Down removes a workspace, and reports false if it was gone already.
func Down(ctx context.Context, w workspace.Workspace, view *upstream.Lookup, options Options) (bool, error) {
	lock, err := workspace.Lock(ctx, w.Project, w.Record.Branch)
	if err != nil {
		return false, err
	}
	defer lock.Release()
	if w, err = workspace.ForBranch(w.Project, w.Record.Branch); workspace.IsAbsent(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, DownLocked(ctx, w, view, options)
}

// DownLocked is Down for a caller that holds the workspace's lock, and read the record under it.
func DownLocked(ctx context.Context, w workspace.Workspace, view *upstream.Lookup, options Options) error {
	r, err := newRemoval(ctx, w, view, options)
	if err != nil {
		return err
	}
	hold, err := w.Runtime().Exclude()
	if r.running = errors.Is(err, state.ErrInUse); err == nil {
		defer hold.Release()
	} else if !r.running {
		return err
	}

	r.gather(ctx)
	if err := r.check(ctx); err != nil {
		return err
	}
	if err := r.removeContainers(ctx); err != nil {
		return r.incomplete(err)
	}
	r.warn()
	if err := r.save(ctx); err != nil {
		return refusal.New(refusal.NotRemoved, "the worktree of %s stays, because what it holds could not be saved", r.branch).
			Because(err).Then("mend the cause, then run `%s` again. Failing that, copy what you need, and ask the operator for --force --no-preserve", w.CommandLine("down"))
	}
	return r.incomplete(r.Remove(ctx))
}

func (r *removal) check(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if plan := r.plan(); len(plan.Reasons) > 0 {
		return plan.Refusal()
	}
	return nil
}

// removeContainers looks at the worktree again once nothing can write to it and all of it can be read.
func (r *removal) removeContainers(ctx context.Context) error {
	if hasContainers, err := r.Freeze(ctx); err != nil || !hasContainers {
		return err
	}
	r.gather(ctx)
	if err := r.check(ctx); err != nil {
		return err
	}
	if err := r.RemoveContainers(ctx); err != nil {
		return err
	}
	r.assess(ctx) // Docker takes seconds, in which the host may write; that is rescued too
	return nil
}

func (r *removal) warn() {
	notes := r.Project.Log
	if r.prErr != nil {
		notes.Warnf("whether %s has an open PR is unknown; it is clean and has landed, so it goes: %s", r.branch, ui.OneLine(r.prErr))
	}
	if r.landed == nowhereToLand {
		notes.Noticef("there is no origin to check against; the commits stay on the branch %s", r.branch)
	}
	for _, run := range r.plan().Runs {
		notes.Warnf("this ends %s", describeRun(run))
	}
}

// incomplete says that a failure left the record, and what to do.
func (r *removal) incomplete(err error) error {
	_, toolMissing := errors.AsType[*runner.NotFoundError](err)
	if _, refused := errors.AsType[*refusal.Error](err); refused || toolMissing || err == nil {
		return err
	}
	return refusal.New(refusal.NotRemoved, "the workspace of %s is not wholly removed, so its record stays", r.branch).
		Because(err).Then("mend the cause, then run `%s` again", r.CommandLine("down"))
}
