package cli

import (
	"cmp"
	"context"
	"errors"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
)

// repoFlag is for each command that acts on a repository.
type repoFlag struct {
	Repo string `placeholder:"PATH" help:"A folder of the repository. The default is the current one."`
}

func (f repoFlag) open(a *app) (*repo.Project, error) {
	operator, err := a.operator()
	if err != nil {
		return nil, err
	}
	return operator.Open(a.ctx, cmp.Or(f.Repo, "."))
}

// openIfAny is for a command that also works outside any repository, where the project is nil.
func (f repoFlag) openIfAny(a *app) (repo.Operator, *repo.Project, error) {
	operator, err := a.operator()
	if err != nil {
		return operator, nil, err
	}
	p, err := operator.Open(a.ctx, cmp.Or(f.Repo, "."))
	if f.Repo == "" && refusal.Is(err, refusal.NoRepository, refusal.NoDirectory) {
		return operator, nil, nil
	}
	return operator, p, err
}

// workspaceFlags is for each command that acts on one existing workspace.
type workspaceFlags struct {
	Branch branchName `placeholder:"BRANCH" complete:"workspaces" help:"The workspace. The default is the one around the current folder, else the session's, else the only one."`
	repoFlag
}

func (f workspaceFlags) find(a *app) (workspace.Workspace, error) {
	return f.findBy(a, repo.Operator.Open)
}

func (f workspaceFlags) findBy(a *app, open func(repo.Operator, context.Context, string) (*repo.Project, error)) (workspace.Workspace, error) {
	operator, err := a.operator()
	if err != nil {
		return workspace.Workspace{}, err
	}
	p, err := open(operator, a.ctx, cmp.Or(f.Repo, "."))
	if err != nil {
		return workspace.Workspace{}, err
	}
	return workspace.Select(p, string(f.Branch), "")
}

// branchName is never given empty: an unset shell variable must not select some other workspace.
type branchName string

// UnmarshalText is called by kong when the flag is given.
func (b *branchName) UnmarshalText(text []byte) error {
	if *b = branchName(text); len(text) == 0 {
		return errors.New("the name is empty")
	}
	return nil
}

// sessionFlag is nil when it is not given, which differs from an empty id.
type sessionFlag struct {
	Session *string `placeholder:"ID" help:"The agent session to act for. The default is CLAUDE_CODE_SESSION_ID."`
}

// session returns the zero Session when there is none.
func (f sessionFlag) session() (session.Session, error) {
	calling := session.Current()
	if f.Session == nil || (*f.Session == calling.ID && calling.ID != "") {
		return calling, nil
	}
	return session.Session{ID: *f.Session, Harness: session.UnknownHarness}, session.CheckID(*f.Session)
}
