package route

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace/session"
	"fr/runner"
)

// Shell is one call of the stand-in for a harness's shell.
type Shell struct {
	repo.Operator
	Harness harness.Harness
	// Args are the harness's arguments for its shell.
	Args []string
	// Asked means that the harness has asked the operator about this command.
	Asked                 bool
	Stdin, Stdout, Stderr *os.File
}

// Run runs the call in its place, and returns its exit code. What is not an agent's command, or is of one without a workspace, replaces
// this process with the shell that the harness meant.
func (s Shell) Run(ctx context.Context) (int, error) {
	caller := Caller{Operator: s.Operator, Session: os.Getenv(s.Harness.SessionVariable), Launch: session.CurrentLaunch()}
	call, formErr := s.Harness.Routing.Unwrap(s.Args)
	dir, err := os.Getwd()
	if err != nil {
		return 0, err
	}
	var target *Target
	if !call.Own {
		if target, err = caller.Target(ctx, dir); err != nil {
			return 0, err
		}
	}
	switch {
	case target == nil && len(call.OnHost) > 0:
		return 0, runner.Replace(ctx, runner.Command{Name: pastStandIn(call.OnHost[0]), Args: call.OnHost[1:], Dir: dir, Env: os.Environ()})
	case target == nil:
		return 0, refusal.New(refusal.NotRouted, "there is no workspace with a container here, so nothing ran").Then("see `fr ls`")
	case formErr != nil:
		return 0, refusal.New(refusal.NotRouted, "%v, so nothing ran", formErr).
			Then("stop, and ask the operator to upgrade fr, or to use a version of %s that fr's manual lists", s.Harness.Name)
	}
	if caller.Launch.ID != "" {
		if err := caller.Launch.RestoreEnv(s.Home); err != nil {
			return 0, RefuseLostLaunch().Because(err)
		}
	}
	caller.noteWorking(ctx, target)
	line := Line{Text: call.Line, Dir: dir, Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr, AskedOperator: call.Asked || s.Asked}
	if call.NoInput {
		line.Stdin = nil
	}
	result, err := target.Run(ctx, caller.Session, line)
	if call.JobsFile != "" {
		_ = os.WriteFile(call.JobsFile, nil, 0o600) // without it, the harness only complains
	}
	if err == nil && result.Code == 0 && call.DirFile != "" {
		err = os.WriteFile(call.DirFile, []byte(result.Dir+"\n"), 0o600)
	}
	return result.Code, err
}

// pastStandIn finds a shell on PATH that is not fr's own. PATH must stay as it is, since the call may be of a script
// that starts the harness.
func pastStandIn(shell string) string {
	if filepath.IsAbs(shell) {
		return shell
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := runner.Find(filepath.Join(folder, shell)); err == nil && filepath.IsAbs(path) && !harness.IsStandIn(path) {
			return path
		}
	}
	return filepath.Join("/bin", shell)
}

// noteWorking ends the agent's wait for the operator, since no hook runs between their answer and the command.
func (c Caller) noteWorking(ctx context.Context, target *Target) {
	file, found, err := session.AgentIn(target.Runtime(), c.Launch.ID), true, error(nil)
	if target.Record.Worktree != c.Launch.Worktree {
		file, found, err = c.AgentFile(ctx)
	}
	if found {
		err = file.Update(ctx, false, func(note *session.AgentNote) { note.Set(session.Working) })
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Log.Tracef("note that the agent is working: %v", err)
	}
}

// RefuseLostLaunch is the refusal for a session whose launch no longer has its folder.
func RefuseLostLaunch() *refusal.Error {
	return refusal.New(refusal.NotRouted, "the files with which fr routes this session's commands are gone").
		Then("stop, and ask the operator to start the session again")
}
