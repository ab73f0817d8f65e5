package recovery

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"fr/cmd/internal/repo"
	"fr/gitops"
	"fr/runner"
)

// StartError means that the command could not be started, so that no recovery was made.
type StartError struct {
	// ExitCode is the one that a shell would give.
	ExitCode int
	message  string
}

func (e *StartError) Error() string { return e.message }

func startError(name, dir string) error {
	const notExecutable, notFound = 126, 127
	if !strings.Contains(name, "/") {
		return &StartError{ExitCode: notFound, message: name + ": command not found"}
	}
	if _, err := os.Stat(programIn(dir, name)); err != nil {
		return &StartError{ExitCode: notFound, message: name + ": command not found; a snapshot has no ignored files, so such a program needs its full path"}
	}
	return &StartError{ExitCode: notExecutable, message: name + ": can't be executed"}
}

// programIn finds the program as a shell in dir would. A name from an absolute entry of PATH stays bare.
func programIn(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	} else if strings.Contains(name, "/") {
		return dir + "/" + name
	}
	for _, entry := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(entry) {
			if _, err := runner.Find(filepath.Join(entry, name)); err == nil {
				break
			}
		} else if found, err := runner.Find(filepath.Join(dir, entry, name)); err == nil {
			return found
		}
	}
	return name
}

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
	dir := filepath.Join(r.Worktree, subfolder)
	command := runner.Command{
		Name: programIn(dir, request.Command[0]), Args: request.Command[1:], Dir: dir, Env: gitops.Environ().With(append(env, "PWD="+dir)...),
		Stdin: request.Stdin, Prompts: true,
	}
	if _, err := runner.Find(command.Name); err != nil {
		return nil, startError(request.Command[0], dir)
	}
	return func(ctx context.Context) (int, error) { return attend(ctx, command, request) }, nil
}

// RunInPlace turns fr into the command, after saying why it is not isolated. It returns only on failure.
func (m Manager) RunInPlace(ctx context.Context, request Request, reason string) error {
	dir, err := repo.RealDir(request.Dir)
	if err != nil {
		return err
	}
	m.Notes.Noticef("not isolated, since %s: the command works on your own files", reason)
	err = runner.Replace(ctx, runner.Command{Name: request.Command[0], Args: request.Command[1:], Dir: dir, Env: runner.Inherited()})
	m.Notes.Tracef("%v", err)
	return startError(request.Command[0], dir)
}

// attend runs a command in fr's process group, so that it has the terminal and
// job control, and passes on the signals that would otherwise miss it.
func attend(ctx context.Context, command runner.Command, request Request) (int, error) {
	signals := make(chan os.Signal, 8)
	relayed := []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}
	for _, sig := range relayed {
		if !signal.Ignored(sig) { // as under nohup, which the command is to inherit
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	group, err := startWitness(ctx, relayed)
	if err != nil {
		return 0, err
	}
	defer group.stop()
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	process, err := runner.Attach(ctx, command, request.Stdout, request.Stderr)
	if errors.Is(err, syscall.ENOEXEC) { // a script without a #! line
		script, _ := runner.Find(command.Name)
		command.Name, command.Args = "/bin/sh", append([]string{script}, command.Args...)
		process, err = runner.Attach(ctx, command, request.Stdout, request.Stderr)
	}
	if err != nil {
		return 0, err
	}
	var exit runner.Exit
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		exit, err = process.Wait()
	}()
	for {
		select {
		case <-ended:
			return exit.Code, err
		case sig := <-signals:
			// One for the group, such as Ctrl-C, has reached the command already, and many take a second as "quit at once".
			if !group.saw(sig) || process.InOwnGroup() {
				process.Signal(sig)
			}
		}
	}
}
