package recovery

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/running"
	"fr/gitops"
	"fr/runner"
)

// launcher runs the user's command to its end, and returns its exit code.
type launcher func(context.Context) (int, error)

func (r *recovery) prepareCommand(ctx context.Context, request Request) (launcher, error) {
	subfolder, err := r.subfolder(request.Dir)
	if err != nil {
		return nil, err
	}
	env := []string{"FR_RECOVERY_ID=" + r.ID, "FR_SOURCE_ROOT=" + r.Source}
	if r.Profile != "" {
		return r.prepareInContainer(ctx, request, subfolder, env)
	}
	noteHostRun(r.Project, r.Source)
	dir := filepath.Join(r.Worktree, subfolder)
	command, err := runner.Command{
		Name: request.Command[0], Args: request.Command[1:], Dir: dir, Env: gitops.Environ().With(append(env, "PWD="+dir)...),
		Stdin: request.Stdin, Prompts: true,
	}.Locate()
	unstarted, ok := errors.AsType[*runner.StartError](err)
	if ok && unstarted.ExitCode == runner.ExitNotFound && strings.Contains(command.Name, "/") {
		err = fmt.Errorf("%w; a snapshot has only the ignored files that %s lists, so list an ignored program there",
			err, ignored.IncludeFile)
	}
	return func(ctx context.Context) (int, error) {
		note := r.files.commands().Begin(request.Command)
		defer note.Forget()
		command.Env = append(runner.Environ(command.Env).Without(running.Variable), note.Env())
		exit, err := runner.Foreground{Command: command, Stdout: request.Stdout, Stderr: request.Stderr}.Run(ctx)
		return exit.Code, err
	}, err
}

// runInPlace says why the command is not isolated, and replaces fr's process with it. It returns only on failure.
func (m Manager) runInPlace(ctx context.Context, request Request, reason string) error {
	dir, err := repo.RealDir(request.Dir)
	if err != nil {
		return err
	}
	m.Log.Noticef("not isolated, since %s: the command works on your own files", reason)
	if locator, inWorkspace := m.Home.Enclosing(dir); inWorkspace {
		noteHostRun(m.ProjectAt(locator.GitCommonDir), dir)
	}
	return runner.Replace(ctx, runner.Command{Name: request.Command[0], Args: request.Command[1:], Dir: dir, Env: runner.Inherited()})
}

// noteHostRun tells a user whose workspace has a container that a command started in dir does not run in one.
func noteHostRun(p *repo.Project, dir string) {
	locator, inWorkspace := p.Home.Enclosing(dir)
	if !inWorkspace {
		return
	}
	if record, err := p.Store.Find(locator.Branch); err == nil && record.Mode().HasContainer() {
		p.Log.Warnf("the command runs on the host, not in the container of %s", record.Branch)
		p.Log.Detailf("to run it in a container, add `%s`", runner.Join("--profile", record.Profile))
	}
}
