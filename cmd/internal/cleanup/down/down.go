// Package down is the only code that removes a workspace. It checks for reasons to keep the workspace, saves the work
// that would be lost, and removes the record only after everything else is known to be gone.
package down

import (
	"context"
	"errors"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/worktree/running"
	"fr/cmd/internal/worktree/superpowers"
	"fr/runner"
	"fr/state"
)

// Options controls how a workspace is removed.
type Options struct {
	// Force ignores every reason to keep the workspace, except an obstacle. The work is still rescued, and the removal is still verified.
	Force bool
	// NoPreserve, with Force, saves nothing.
	NoPreserve bool
	// Unattended turns warnings into reasons to keep the workspace, because nobody is there to read them.
	Unattended bool
}

// Plan is the decision about one workspace. The workspace may be removed if there are no Reasons.
type Plan struct {
	Workspace workspace.Workspace
	Reasons   []Reason
	// Runs are the active superpowers runs that the removal would end.
	Runs []superpowers.Run
	// Jobs names the jobs that the removal would end.
	Jobs []string
	// Loses lists the files and commits that would be deleted with the worktree. They are rescued unless NoPreserve is
	// set.
	Loses []string
}

// Preview returns the plan for a workspace, and changes nothing. lookup must include the workspace's branch.
func Preview(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup, options Options) (Plan, error) {
	options.NoPreserve = false // always find what would be lost, which matters most when it will not be rescued
	r, err := newRemoval(ctx, w, lookup, options)
	if err != nil {
		return Plan{}, err
	}
	r.swept = options.Unattended
	if r.held, err = w.Runtime().InUse(); err != nil {
		return Plan{}, err
	}
	r.gather(ctx)
	return r.plan(), context.Cause(ctx)
}

func (r *removal) plan() Plan {
	plan := Plan{Workspace: r.Workspace, Reasons: obstacleReasons(r.facts)}
	known := r.facts
	if !r.options.Unattended { // whoever asks for the removal is told of the jobs that it ends
		known.commands = slices.DeleteFunc(slices.Clone(r.commands), running.Command.IsJob)
		for _, command := range r.commands {
			if command.IsJob() {
				plan.Jobs = append(plan.Jobs, command.Name)
			}
		}
	}
	if !r.options.Force {
		plan.Reasons = append(plan.Reasons, reasonsToKeep(known, r.options.Unattended)...)
	}
	if r.endedJobs { // the worktree was clean while they ran, and what they wrote as they ended is rescued
		plan.Reasons = slices.DeleteFunc(plan.Reasons, func(reason Reason) bool { return reason.Kind == Dirty })
	}
	if !r.noCheckout {
		// The runs are only shown to the user and never keep a workspace, so an error can be ignored.
		plan.Runs, _ = superpowers.ActiveRuns(r.Record.Worktree, r.branch)
	}
	plan.Loses = slices.Concat(paths(r.loss.Changes), tips(r.loss.Commits), r.loss.Ignored)
	for _, nested := range r.loss.Nested {
		plan.Loses = append(plan.Loses, nested.Path)
	}
	return plan
}

// Remove removes a workspace, and reports false if it was gone already.
func Remove(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup, options Options) (bool, error) {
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
	return true, RemoveLocked(ctx, w, lookup, options)
}

// RemoveLocked is Remove for a caller that already holds the workspace's lock, and read the record while holding it.
func RemoveLocked(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup, options Options) error {
	r, err := newRemoval(ctx, w, lookup, options)
	if err != nil {
		return err
	}
	hold, err := w.Runtime().Exclude() // no command can start while this is held
	r.held = errors.Is(err, state.ErrInUse)
	if err == nil {
		defer hold.Release()
	} else if !r.held {
		return err
	}

	r.gather(ctx)
	if err := r.checkRemovable(ctx); err != nil {
		return err
	}
	if err := r.removeContainers(ctx); err != nil {
		return r.explainIncomplete(err)
	}
	r.warn()
	if err := r.save(ctx); err != nil {
		return r.explainUnsaved(err)
	}
	if err := r.saveLateWork(ctx); err != nil {
		return err
	}
	return r.explainIncomplete(checkpoint.Of(r.Workspace).RemoveWithWorkspace(ctx))
}

// checkRemovable refuses if the gathered facts give a reason to keep the workspace. It also fails if ctx has ended,
// because the facts may then be incomplete.
func (r *removal) checkRemovable(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if plan := r.plan(); len(plan.Reasons) > 0 {
		return plan.Refusal()
	}
	return nil
}

// removeContainers kills the containers, repeats the checks, and only then removes the containers. The checks are
// repeated because the containers can no longer write to the worktree, and all the files that they created are
// readable.
func (r *removal) removeContainers(ctx context.Context) error {
	r.endedJobs = slices.ContainsFunc(r.commands, running.Command.IsJob)
	if froze, err := r.Freeze(ctx, r.options.NoPreserve); err != nil || !froze {
		return err
	}
	r.mayBecomeReadable = false
	r.gather(ctx)
	if err := r.checkRemovable(ctx); err != nil {
		return err
	}
	if err := r.RemoveContainers(ctx); err != nil {
		return err
	}
	r.containersGone = true
	// Removing containers takes seconds. Look again, so that anything that the host wrote meanwhile is rescued too.
	r.inspectWorktree(ctx)
	return nil
}

// warn tells the user of the facts that matter, but that are not reasons to keep the workspace.
func (r *removal) warn() {
	log := r.Project.Log
	if r.prErr != nil {
		log.Warnf("whether %s has an open PR is unknown; removing it anyway, because it is clean and has landed: %s",
			r.branch, ui.OneLine(r.prErr))
	}
	if r.landed == landedNoOrigin {
		log.Noticef("there is no origin to check against; the commits stay on the branch %s", r.branch)
	}
	for _, run := range r.plan().Runs {
		log.Warnf("this ends %s", describeRun(run))
	}
}

// explainIncomplete turns a failure during the removal into a refusal that says how to finish it. It returns nil, a
// refusal or the error for a missing tool unchanged.
func (r *removal) explainIncomplete(err error) error {
	_, toolMissing := errors.AsType[*runner.NotFoundError](err)
	if _, refused := errors.AsType[*refusal.Error](err); refused || toolMissing || err == nil {
		return err
	}
	return refusal.New(refusal.NotRemoved, "the workspace of %s could not be fully removed, so its record is kept", r.branch).
		Because(err).
		Then("check that the engine is running and that you may delete the worktree's files, then run `%s` again", r.CommandLine("down"))
}
