package workspace

import (
	"context"
	"errors"
	"io"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// externalMode runs commands in place, in a container that someone else prepared.
type externalMode struct{ hostMode }

func (m externalMode) create(ctx context.Context, request Request) error {
	return m.enter(ctx, request)
}

func (m externalMode) reopen(ctx context.Context, request Request) error {
	return m.enter(ctx, request)
}

func (externalMode) provision(context.Context, container.Options) error { return nil }

func (m externalMode) exec(ctx context.Context, command Command, hold *state.Hold) (int, error) {
	if err := m.checkExternal(); err != nil {
		return 0, err
	}
	return m.replace(ctx, command, hold)
}

func (m externalMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	if err := m.checkExternal(); err != nil {
		return 0, err
	}
	return SuperviseIn(ctx, m.Record.Worktree, args, out)
}

func (m externalMode) restart(context.Context, bool) (Outcome, error) {
	return "", m.notOurs("restart")
}

func (m externalMode) stop(context.Context) (Outcome, error) { return "", m.notOurs("stop") }

func (m externalMode) rebuild(context.Context, container.Options) (Outcome, error) {
	return "", m.notOurs("rebuild")
}

// removeCheckout leaves the checkout, which is not fr's. It removes the leases, and takes the branch out of the marker.
func (m externalMode) removeCheckout(ctx context.Context) error {
	err := m.Evidence().ReleaseAll(ctx)
	marker, unreadable := state.ReadMarker(m.Record.Worktree)
	if unreadable == nil && marker.Branch == m.Record.Branch && safefs.RealPath(marker.Toplevel) == m.Record.Worktree {
		marker.Branch = ""
		err = errors.Join(err, marker.Write())
	}
	return err
}

func (m externalMode) notOurs(verb string) error {
	return refusal.New(refusal.WrongMode, "the workspace of %s is external: fr did not make its container, and can't %s it", m.Record.Branch, verb).
		Then("ask whoever runs the container")
}

// checkExternal keeps a checkout that has left its container from passing for isolated.
func (m externalMode) checkExternal() error {
	marker, err := state.ReadMarker(m.Record.Worktree)
	place := state.Place{Toplevel: m.Record.Worktree, Linked: m.Project.Git.InLinkedWorktree(), InContainer: state.InContainer()}
	if err == nil && marker.Mode == state.ModeExternal && marker.ValidIn(place) {
		return nil
	}
	return refusal.New(refusal.WrongMode, "the workspace of %s is external, but %s has no valid marker here", m.Record.Branch, m.Record.Worktree).
		Then("run `fr isolation mark-external` in its container, or forget it with `%s`", m.CommandLine("down"))
}

// enter switches the marked checkout to the branch, and makes that its one workspace.
func (m externalMode) enter(ctx context.Context, request Request) error {
	p := m.Project
	checkout, recorded := p.Git.Here, m.Record.Branch != ""
	if recorded {
		err := m.checkExternal()
		if err == nil {
			checkout, err = p.Checkout(ctx, m.Record)
		}
		if err != nil {
			return err
		}
	} else if request.Path != "" && request.Path != checkout.Dir {
		return refusal.New(refusal.BadPath, "an external workspace is the checkout at %s itself", checkout.Dir).Then("leave out --path")
	}
	plan, err := m.plan(ctx, request)
	if err != nil {
		return err
	}
	if err := m.switchTo(ctx, checkout, request.Branch, plan); err != nil {
		return err
	}
	if !recorded {
		draft := state.Record{Target: state.ModeExternal, Profile: state.ProfileExternal, Worktree: checkout.Dir, BaseSHA: string(plan.Commit)}
		if err := m.record(ctx, request, draft); err != nil {
			return err
		}
		m.announce(plan)
	}
	if err := m.dropPredecessors(ctx); err != nil {
		return err
	}
	return m.mark(ctx, checkout)
}

func (m externalMode) switchTo(ctx context.Context, checkout gitops.Checkout, branchName string, plan branch.Plan) error {
	repo := m.Project.Git
	lock, err := m.Project.Store.LockGit(ctx)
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
func (m externalMode) dropPredecessors(ctx context.Context) error {
	listing, err := m.Project.Store.List()
	for _, other := range listing.Records {
		if !other.Mode().OwnsWorktree() && other.Worktree == m.Record.Worktree && other.Branch != m.Record.Branch {
			err = errors.Join(err, session.Forget(ctx, m.Project.Home, other), m.Project.Store.Remove(ctx, other))
		}
	}
	return err
}
