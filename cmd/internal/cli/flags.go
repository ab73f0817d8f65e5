package cli

import (
	"cmp"
	"errors"
	"slices"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
)

// repoFlag is embedded by every command that acts on a repository.
type repoFlag struct {
	Repo string `placeholder:"PATH" help:"A folder in the repository. The default is the current folder."`
}

func (f repoFlag) open(a *app) (*repo.Project, error) {
	operator, err := a.operator()
	if err != nil {
		return nil, err
	}
	p, err := operator.Open(a.ctx, cmp.Or(f.Repo, "."))
	if err == nil {
		workspace.FollowRenames(a.ctx, p)
	}
	return p, err
}

// openIfAny is like open, but returns a nil project if --repo is not given and the current folder is in no repository.
func (f repoFlag) openIfAny(a *app) (repo.Operator, *repo.Project, error) {
	operator, err := a.operator()
	if err != nil {
		return operator, nil, err
	}
	p, err := operator.Open(a.ctx, cmp.Or(f.Repo, "."))
	if f.Repo == "" && refusal.Is(err, refusal.NoRepository, refusal.NoFolder) {
		return operator, nil, nil
	} else if err == nil {
		workspace.FollowRenames(a.ctx, p)
	}
	return operator, p, err
}

// workspaceFlags is embedded by every command that acts on one existing workspace.
type workspaceFlags struct {
	Branch branchName `placeholder:"BRANCH" complete:"workspaces" help:"${workspace_help}"`
	repoFlag
}

// list returns the workspaces of the repository, or of all repositories if everywhere is true. --branch narrows it to one branch.
func (f workspaceFlags) list(a *app, everywhere bool) ([]workspace.Workspace, error) {
	if everywhere {
		operator, here, err := f.openIfAny(a)
		if err != nil {
			return nil, err
		}
		all, err := workspace.ListAll(operator, here)
		otherBranch := func(w workspace.Workspace) bool { return f.Branch != "" && w.Record.Branch != string(f.Branch) }
		return slices.DeleteFunc(all, otherBranch), err
	}
	p, err := f.open(a)
	if err != nil {
		return nil, err
	} else if f.Branch == "" {
		return workspace.List(p)
	}
	w, err := workspace.ForBranch(p, string(f.Branch))
	return []workspace.Workspace{w}, err
}

// checkoutFlags is embedded by every command that acts on a checkout, which need not be a workspace.
type checkoutFlags struct {
	Branch branchName `placeholder:"BRANCH" complete:"workspaces" help:"Act on this branch's checkout instead of the current one."`
	repoFlag
}

func (f checkoutFlags) locate(a *app) (policy.Checkout, error) {
	p, err := f.open(a)
	if err != nil {
		return policy.Checkout{}, err
	}
	return policy.Locate(a.ctx, p, string(f.Branch))
}

// openOptional returns a nil project outside a repository, unless --branch or --repo is given, which makes that an error.
func (f checkoutFlags) openOptional(a *app) (*repo.Project, error) {
	if f.Branch != "" {
		return f.open(a)
	}
	_, p, err := f.openIfAny(a)
	return p, err
}

// branchName is a flag value that rejects "", so that an unset shell variable can't select the default workspace.
type branchName string

// UnmarshalText is called by kong when the flag is given.
func (b *branchName) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("the name is empty")
	}
	*b = branchName(text)
	return nil
}

// sessionFlag holds a pointer, to distinguish an absent --session (nil) from an empty id, which is refused.
type sessionFlag struct {
	Session *string `placeholder:"ID" help:"The agent session to act for. The default is ${session_variable}."`
}

// session returns the session that --session names, or else the calling one. It returns the zero Session if there is neither.
func (f sessionFlag) session() (session.Session, error) {
	calling := session.Current()
	if f.Session == nil || (*f.Session == calling.ID && calling.ID != "") {
		return calling, nil
	}
	return session.Session{ID: *f.Session, Harness: session.UnknownHarness}, session.CheckID(*f.Session)
}
