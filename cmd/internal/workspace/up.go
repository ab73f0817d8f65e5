package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/workspace/session"
)

// Request describes the workspace that Up is to create or repair.
type Request struct {
	branch.Request
	// Profile and Path are "" for the defaults.
	Profile, Path string
	// Cluster names the one that a new workspace's container is to be on, or is "" for this machine.
	Cluster string
	// Session is bound to the workspace, unless it is the zero value.
	Session session.Session
	// Yes approves, without asking, a profile that gives the container more access to the host than was approved
	// before.
	Yes bool
	// CloseNetwork gives the container a closed network, whatever its profile says. Rebuild replaces the container, if there is one.
	CloseNetwork, Rebuild bool
	Warmth                container.Warmth
	// Fork, if it is set, makes a new workspace a copy of another.
	Fork *Fork
	// Retry is the command that a refusal tells the operator to repeat with a flag. The default is `fr up`.
	Retry string
	// PR is the PR to check out. Branch may then be "".
	PR PRName
	// fetched is that PR, once it has been fetched.
	fetched *branch.PR
}

// Up ensures that a branch has a workspace that is ready for commands. It creates only what is missing, so running it
// again finishes an Up that was interrupted.
func Up(ctx context.Context, p *repo.Project, request Request) (Workspace, error) {
	if err := request.normalize(ctx); err != nil {
		return Workspace{}, err
	}
	if request.PR.Number != 0 {
		if err := request.fetchPR(ctx, p); err != nil {
			return Workspace{}, err
		}
	}
	lock, err := Lock(ctx, p, request.Branch)
	if err != nil {
		return Workspace{}, err
	}
	defer lock.Release()

	w := Workspace{Project: p}
	w.Record, err = p.Store.Find(request.Branch)
	isNew := errors.Is(err, fs.ErrNotExist)
	if err == nil && w.Record.Template != "" && w.NeedsTemplate() {
		defer RemoveUnusedTemplate(ctx, p, w.Record.Template)
	}
	if refused := cmp.Or(request.checkCluster(p, w.Record), request.checkClosable(p, w.Record)); refused != nil {
		return Workspace{}, refused
	} else if isNew {
		err = w.create(ctx, request)
	} else if err == nil {
		err = w.reopen(ctx, request)
	}
	if err == nil && request.fetched != nil {
		err = w.followPR(ctx, *request.fetched)
	}
	if err != nil {
		return Workspace{}, err
	}
	if err := w.closeIfNeeded(ctx, request); err != nil {
		return Workspace{}, err
	}
	if err := w.bind(ctx, request.Session); err != nil {
		return Workspace{}, err
	}
	options := container.Options{
		Yes: request.Yes, Offline: request.NoFetch, Retry: cmp.Or(request.Retry, w.CommandLine("up")), CloseNetwork: request.CloseNetwork,
		NewWorktree: isNew && w.madeWorktree, Warmth: request.Warmth,
	}
	if request.Rebuild {
		_, err = w.mode().rebuild(ctx, options)
	} else {
		err = w.mode().provision(ctx, options)
	}
	if err == nil {
		w.warnOfMissingHooks(ctx)
		w.warnIfPolicyIsVoid(ctx)
	}
	return w, errors.Join(err, w.Runtime().Touch())
}

// normalize validates the request, and makes its Path absolute.
func (r *Request) normalize(ctx context.Context) (err error) {
	if r.Session != (session.Session{}) {
		if err := session.CheckID(r.Session.ID); err != nil {
			return err
		}
	}
	if r.Path != "" {
		if r.Path, err = realAbsPath(r.Path); err != nil {
			return err
		}
	}
	if r.Branch == "" && r.PR.Number != 0 {
		return nil
	}
	return branch.CheckName(ctx, r.Branch)
}

// reopen checks that an existing workspace matches the request, and repairs its checkout.
func (w *Workspace) reopen(ctx context.Context, request Request) error {
	if err := w.CheckOwner(); err != nil {
		return err
	}
	if w.Record.Mode().HasContainer() && request.Profile != "" && request.Profile != w.Record.Profile {
		return refusal.New(refusal.Mismatch,
			"the workspace of %s uses profile %s, not %s", w.Record.Branch, w.Record.Profile, request.Profile).
			Then("leave out --profile; to change it, finish the work, then run `%s` and `%s`",
				w.CommandLine("down"), w.CommandLine("up", "--profile", request.Profile))
	}
	if request.Path != "" && request.Path != w.Record.Worktree {
		return refusal.New(refusal.Mismatch, "the workspace of %s is at %s, not %s", w.Record.Branch, w.Record.Worktree, request.Path).
			Then("leave out --path")
	}
	w.SyncGitOrWarn(ctx)
	return w.mode().reopen(ctx, request)
}

// bind binds the session, if there is one, to the workspace. It also tells the user of other sessions that are bound to it.
func (w *Workspace) bind(ctx context.Context, s session.Session) (err error) {
	for _, other := range w.Record.Sessions {
		if other.ID != s.ID {
			w.Project.Log.Noticef("another session is already bound to this workspace: %s (%s)", other.ID, other.Harness)
		}
	}
	if s.ID == "" {
		return nil
	}
	w.Record, err = session.Bind(ctx, w.Project.Home, w.Project.Git.CommonDir, w.Record.Branch, s)
	return err
}
