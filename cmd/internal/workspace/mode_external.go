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

// create is the same as reopen, because the checkout always exists already.
func (m externalMode) create(ctx context.Context, request Request) error {
	return m.reopen(ctx, request)
}

func (externalMode) provision(context.Context, container.Options) error { return nil }

func (m externalMode) exec(ctx context.Context, command Command, hold *state.Hold) (int, error) {
	if err := m.checkMarker(); err != nil {
		return 0, err
	}
	return m.execHere(ctx, command, container.CommandEnv(m.Record.Branch, nil), hold)
}

func (m externalMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	if err := m.checkMarker(); err != nil {
		return 0, err
	}
	return SuperviseIn(ctx, m.Record.Worktree, args, out, container.CommandEnv(m.Record.Branch, nil)...)
}

func (m externalMode) restart(context.Context, bool) (Outcome, error) {
	return "", m.refuseContainerVerb("restart")
}

func (m externalMode) stop(context.Context) (Outcome, error) {
	return "", m.refuseContainerVerb("stop")
}

func (m externalMode) rebuild(context.Context, container.Options) (Outcome, error) {
	return "", m.refuseContainerVerb("rebuild")
}

// freeze ends only the jobs, which could not be found afterwards. Other commands may go on, because the checkout stays.
func (m externalMode) freeze(ctx context.Context, _ bool) (bool, error) { return m.endJobs(ctx) }

// removeCheckout keeps the checkout, because fr did not create it. It only releases the leases and clears the marker's
// branch.
func (m externalMode) removeCheckout(ctx context.Context) error {
	err := m.Evidence().ReleaseAll(ctx)
	marker, readErr := state.ReadMarker(m.Record.Worktree)
	if readErr == nil && marker.Branch == m.Record.Branch && safefs.RealPath(marker.Toplevel) == m.Record.Worktree {
		marker.Branch = ""
		err = errors.Join(err, marker.Write())
	}
	return err
}

func (m externalMode) refuseContainerVerb(verb string) error {
	return refusal.New(refusal.WrongMode,
		"the workspace of %s is external: fr did not make its container, and can't %s it", m.Record.Branch, verb).
		Then("ask whoever runs the container")
}

// checkMarker refuses a checkout without a valid external marker, so that one that was copied out of its container is
// not treated as isolated.
func (m externalMode) checkMarker() error {
	if _, valid := readExternalMarker(m.Project, m.Record.Worktree); valid {
		return nil
	}
	return refusal.New(refusal.WrongMode,
		"the workspace of %s is external, but %s has no valid marker here", m.Record.Branch, m.Record.Worktree).
		Then("run `fr isolation mark-external` in its container, or forget it with `%s`", m.CommandLine("down"))
}

// reopen switches the marked checkout to the requested branch, and makes that branch the checkout's only workspace. It
// creates the record if there is none.
func (m externalMode) reopen(ctx context.Context, request Request) error {
	p := m.Project
	checkout, recorded := p.Git.Here, m.Record.Branch != ""
	if recorded {
		err := m.checkMarker()
		if err == nil {
			checkout, err = p.Checkout(ctx, m.Record)
		}
		if err != nil {
			return err
		}
	} else if request.Path != "" && request.Path != checkout.Dir {
		return refusal.New(refusal.BadPath, "an external workspace is the checkout at %s itself", checkout.Dir).Then("leave out --path")
	}
	plan, err := m.planBranch(ctx, request)
	if err != nil {
		return err
	}
	if err := m.switchTo(ctx, checkout, request.Branch, plan); err != nil {
		return err
	}
	if !recorded {
		draft := state.Record{
			Target: state.ModeExternal, Profile: state.ProfileExternal, Worktree: checkout.Dir, BaseSHA: string(plan.Commit),
		}
		if err := m.createRecord(ctx, request, draft); err != nil {
			return err
		}
		m.reportBase(plan)
	}
	if err := m.forgetPreviousBranches(ctx); err != nil {
		return err
	}
	return m.writeLocatorAndMarker(ctx, checkout)
}

// switchTo creates the branch if the plan says so, and checks it out. If either step fails, it undoes the creation.
func (m externalMode) switchTo(ctx context.Context, checkout gitops.Checkout, branchName string, plan branch.Plan) error {
	p := m.Project
	err := p.Store.WithGitLock(ctx, func() error { return branch.Create(ctx, p.Git, branchName, plan) })
	if err == nil {
		err = checkout.Switch(ctx, branchName)
	}
	if err == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	return errors.Join(err, p.Store.WithGitLock(ctx, func() error { return branch.Undo(ctx, p.Git, branchName, plan) }))
}

// forgetPreviousBranches removes the records and session bindings of the branches that the checkout was on before.
func (m externalMode) forgetPreviousBranches(ctx context.Context) error {
	listing, err := m.Project.Store.List()
	for _, other := range listing.Records {
		if !other.Mode().OwnsWorktree() && other.Worktree == m.Record.Worktree && other.Branch != m.Record.Branch {
			err = errors.Join(err, session.Forget(ctx, m.Project.Home, other), m.Project.Store.Remove(ctx, other))
		}
	}
	return err
}
