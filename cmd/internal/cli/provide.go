package cli

import (
	"cmp"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
)

// kong fills each parameter of a command's Run method by calling the Provide method that returns the parameter's type.
// It looks for that method on the command, the flags that the command embeds, and its parent commands. An error from
// a provider becomes the command's error. A command that must validate its flags first calls the provider itself.

// ProvideOperator is available to every command.
func (*grammar) ProvideOperator(a *app) (repo.Operator, error) { return a.operator() }

// ProvideProject opens the repository that --repo names, or else the one that contains the current folder.
func (f repoFlag) ProvideProject(a *app) (*repo.Project, error) { return f.open(a) }

// ProvideWorkspace returns the workspace that --branch names, or else the default one.
func (f workspaceFlags) ProvideWorkspace(a *app) (workspace.Workspace, error) {
	p, err := f.open(a)
	if err != nil {
		return workspace.Workspace{}, err
	}
	return workspace.Select(p, string(f.Branch), "")
}

// ProvideWorkspace overrides the method of workspaceFlags so that exec and shell can usually start without running git.
func (f execFlags) ProvideWorkspace(a *app) (workspace.Workspace, error) {
	operator, err := a.operator()
	if err != nil {
		return workspace.Workspace{}, err
	}
	p, err := operator.OpenRecords(a.ctx, cmp.Or(f.Repo, "."))
	if err != nil {
		return workspace.Workspace{}, err
	}
	w, err := workspace.Select(p, string(f.Branch), "")
	if workspace.IsAbsent(err) { // the name may be the new one of a renamed branch
		return f.workspaceFlags.ProvideWorkspace(a)
	}
	return w, err
}

// ProvideManager is available to the subcommands of `fr recovery`.
func (recoveryCmd) ProvideManager(a *app) (recovery.Manager, error) {
	operator, err := a.operator()
	return recovery.Manager{Operator: operator, AskTrust: a.trustAsker()}, err
}
