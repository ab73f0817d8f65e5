package workspace

import (
	"context"
	"errors"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/state"
)

// externalMode runs commands in place, in a container that someone else prepared.
type externalMode struct{ hostMode }

func (externalMode) provision(context.Context, container.Options) error { return nil }

func (m externalMode) exec(ctx context.Context, command Command, hold *state.Hold) (int, error) {
	if err := m.checkExternal(); err != nil {
		return 0, err
	}
	return m.replace(ctx, command, hold)
}

func (m externalMode) restart(context.Context, bool) (Outcome, error) {
	return "", m.notOurs("restart")
}

func (m externalMode) stop(context.Context) (Outcome, error) { return "", m.notOurs("stop") }

func (m externalMode) rebuild(context.Context, container.Options) (Outcome, error) {
	return "", m.notOurs("rebuild")
}

func (m externalMode) notOurs(verb string) error {
	return refusal.New(refusal.WrongMode, "the workspace of %s is external: fr did not make its container, and can't %s it", m.Record.Branch, verb).
		Then("ask whoever runs the container")
}

// checkExternal keeps a checkout that has left its container from passing for isolated.
func (w Workspace) checkExternal() error {
	marker, err := state.ReadMarker(w.Record.Worktree)
	place := state.Place{Toplevel: w.Record.Worktree, Linked: w.Project.Git.InLinkedWorktree(), InContainer: state.InContainer()}
	if err == nil && marker.Mode == state.MarkerExternal && marker.ValidIn(place) {
		return nil
	}
	return refusal.New(refusal.WrongMode, "the workspace of %s is external, but %s has no valid marker here", w.Record.Branch, w.Record.Worktree).
		Then("run `fr isolation mark-external` in its container, or forget it with `%s`", w.Command("down"))
}

// enter switches the marked checkout to the branch, and makes that its one workspace.
func (w *Workspace) enter(ctx context.Context, request Request) error {
	p := w.Project
	checkout, recorded := p.Git.Here, w.Record.Branch != ""
	if recorded {
		err := w.checkExternal()
		if err == nil {
			checkout, err = p.Checkout(ctx, w.Record)
		}
		if err != nil {
			return err
		}
	} else if request.Path != "" && request.Path != checkout.Dir {
		return refusal.New(refusal.BadPath, "an external workspace is the checkout at %s itself", checkout.Dir).Then("leave out --path")
	}
	plan, err := w.plan(ctx, request)
	if err != nil {
		return err
	}
	if err := w.switchTo(ctx, checkout, request.Branch, plan); err != nil {
		return err
	}
	if !recorded {
		draft := state.Record{Target: state.TargetExternal, Profile: state.ProfileExternal, Worktree: checkout.Dir, BaseSHA: string(plan.Commit)}
		if err := w.record(ctx, request, draft); err != nil {
			return err
		}
		w.announce(plan)
	}
	if err := w.dropPredecessors(ctx); err != nil {
		return err
	}
	return w.mark(ctx, checkout)
}

func (w *Workspace) switchTo(ctx context.Context, checkout gitops.Checkout, branchName string, plan branch.Plan) error {
	repo := w.Project.Git
	lock, err := w.Project.Store.LockGit(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if err = branch.Create(ctx, repo, branchName, plan); err == nil {
		err = checkout.Switch(ctx, branchName)
	}
	if err != nil {
		return errors.Join(err, branch.Undo(context.WithoutCancel(ctx), repo, branchName, plan))
	}
	return nil
}

// dropPredecessors forgets the branches that the checkout was on before.
func (w *Workspace) dropPredecessors(ctx context.Context) error {
	listing, err := w.Project.Store.List()
	for _, other := range listing.Records {
		if other.Target == state.TargetExternal && other.Worktree == w.Record.Worktree && other.Branch != w.Record.Branch {
			err = errors.Join(err, session.Forget(ctx, w.Project.Home, other), w.Project.Store.Remove(ctx, other))
		}
	}
	return err
}
