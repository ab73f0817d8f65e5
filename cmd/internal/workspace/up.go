package workspace

import (
	"context"
	"errors"
	"io/fs"

	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/workspace/session"
)

// Request is the workspace that the user wants.
type Request struct {
	branch.Request
	// Profile and Path are "" for the usual ones.
	Profile, Path string
	// Session is bound to the workspace, unless it is the zero value.
	Session session.Session
	// Yes approves a profile that reaches the host in new ways.
	Yes bool
}

// Up leaves a branch with a workspace that is ready for commands. It makes
// whatever is missing, so running it again mends one that was cut short.
func Up(ctx context.Context, p *repo.Project, request Request) (Workspace, error) {
	if err := request.check(ctx); err != nil {
		return Workspace{}, err
	}
	lock, err := Lock(ctx, p, request.Branch)
	if err != nil {
		return Workspace{}, err
	}
	defer lock.Release()

	w := Workspace{Project: p}
	if w.Record, err = p.Store.Find(request.Branch); errors.Is(err, fs.ErrNotExist) {
		err = w.create(ctx, request)
	} else if err == nil {
		err = w.reopen(ctx, request)
	}
	if err != nil {
		return Workspace{}, err
	}
	if err := w.bind(ctx, request.Session); err != nil {
		return Workspace{}, err
	}
	err = w.mode().provision(ctx, container.Options{Yes: request.Yes, Offline: request.NoFetch, Retry: w.CommandLine("up")})
	return w, errors.Join(err, w.Runtime().Touch())
}

func (r *Request) check(ctx context.Context) error {
	if r.Session != (session.Session{}) {
		if err := session.CheckID(r.Session.ID); err != nil {
			return err
		}
	}
	if r.Path != "" {
		path, err := absolute(r.Path)
		if err != nil {
			return err
		}
		r.Path = path
	}
	return branch.CheckName(ctx, r.Branch)
}

// reopen checks a workspace that has a record, and mends its checkout.
func (w *Workspace) reopen(ctx context.Context, request Request) error {
	if err := w.CheckOwner(); err != nil {
		return err
	}
	if w.Record.Mode().HasContainer() && request.Profile != "" && request.Profile != w.Record.Profile {
		return refusal.New(refusal.Mismatch, "the workspace of %s uses profile %s, not %s", w.Record.Branch, w.Record.Profile, request.Profile).
			Then("leave out --profile; to change it, finish the work, then run `%s` and `%s`", w.CommandLine("down"), w.CommandLine("up", "--profile", request.Profile))
	}
	if request.Path != "" && request.Path != w.Record.Worktree {
		return refusal.New(refusal.Mismatch, "the workspace of %s is at %s, not %s", w.Record.Branch, w.Record.Worktree, request.Path).Then("leave out --path")
	}
	return w.mode().reopen(ctx, request)
}

// reopenWorktree is reopen for a worktree that fr made.
func (w *Workspace) reopenWorktree(ctx context.Context, request Request) error {
	if request.Base != "" && !w.Record.Pending {
		w.Project.Log.Warnf("--base had no effect: the branch %s exists, and is used as it is", w.Record.Branch)
	}
	return w.mend(ctx, request)
}

func (w *Workspace) bind(ctx context.Context, s session.Session) error {
	for _, other := range w.Record.Sessions {
		if other.ID != s.ID {
			w.Project.Log.Noticef("another session already holds this workspace: %s (%s)", other.ID, other.Harness)
		}
	}
	if s.ID == "" {
		return nil
	}
	record, err := session.Bind(ctx, w.Project.Home, w.Project.Git.CommonDir, w.Record.Branch, s)
	if err == nil {
		w.Record = record
	}
	return err
}
