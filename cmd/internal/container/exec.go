package container

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/running"
	"fr/devc"
	"fr/runner"
)

// Command is a command to run in the container.
type Command struct {
	Args []string
	// Dir is relative to the worktree, or an absolute path in the container.
	Dir string
	// Env holds additional NAME=value entries.
	Env []string
	// RefreshEnv asks the login shell for its environment again first.
	RefreshEnv            bool
	Stdin, Stdout, Stderr *os.File
	// Supervised ends the command and its children when the context ends.
	Supervised bool
	// Service names the Compose service to run in, or is "" for the primary container.
	Service string
	// Job is set if the command runs as that job.
	Job *running.Job
	// Line is set if the only argument is a command line for a shell.
	Line *devc.Line
}

// Exec runs a command and returns its exit code. If the container must first be resumed or probed, Exec calls lock to
// take the workspace's lock for that step. Otherwise it takes no lock.
func (c Container) Exec(ctx context.Context, command Command, lock func() (release func(), err error)) (int, error) {
	saved, err := c.loadState()
	if err != nil {
		return 0, err
	}
	if c.engineErr != nil {
		return 0, c.engineErr
	}
	if command.Service != "" {
		return c.execInService(ctx, command, lock)
	}
	c.warnOfLostSecrets(saved)
	if saved.Phase == ready && !command.RefreshEnv && !saved.needsMigration() && c.mountedFrom(saved) == c.Worktree.Dir &&
		(saved.Repo == "" || saved.Repo == c.Project.Git.CommonDir) {
		if code, err := c.run(ctx, saved, command); !errors.Is(err, devc.ErrNotRunning) {
			return code, err
		}
	}
	// Try twice: the engine completes a stop even if the fr that requested it was killed, so the container may stop
	// just after it was seen running.
	for range 2 {
		release, err := lock()
		if err != nil {
			return 0, err
		}
		saved, err = c.ensureRunning(ctx, command.RefreshEnv)
		release()
		if errors.Is(err, devc.ErrNotRunning) { // ensureRunning has tried twice already
			break
		} else if err != nil {
			return 0, err
		}
		if code, err := c.run(ctx, saved, command); !errors.Is(err, devc.ErrNotRunning) {
			return code, err
		}
	}
	return 0, c.stoppedAtStart()
}

func (c Container) stoppedAtStart() error {
	return refusal.New(refusal.ToolFailed, "the container of %s stopped as the command was starting; none of it ran", c.Owner.Name()).
		Then("run the command again; if it keeps stopping, run `%s`", c.Owner.Remedy(Rebuild))
}

func (c Container) execOf(saved containerState, command Command) (devc.Exec, error) {
	exec := devc.Exec{
		Login: c.login(saved), Dir: command.Dir, Args: command.Args, Env: c.ownEnv(),
		Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr, Supervised: command.Supervised, Line: command.Line,
	}
	if !path.IsAbs(exec.Dir) {
		exec.Dir = path.Join(saved.Root, filepath.ToSlash(exec.Dir))
	}
	err := saved.setEnv(&exec, command.Env)
	return exec, err
}

func (c Container) run(ctx context.Context, saved containerState, command Command) (int, error) {
	exec, err := c.execOf(saved, command)
	if err != nil {
		return 0, err
	}
	if saved.PrivateGit {
		folder := c.GitDir()
		before := folder.Sync(ctx)
		if command.Job == nil { // nobody may read a job's log, so what a sync has to say waits for the next command
			folder.Report()
		}
		if folder.NeedsRemount() {
			return 0, devc.ErrNotRunning
		}
		folder.Warn(before)
		if command.Job == nil { // a job's keeper syncs once all of the job's processes have ended
			defer c.syncAfterCommand(context.WithoutCancel(ctx), saved, before)
		}
		defer folder.Watch(ctx)()
	} else if !saved.PlainGit {
		c.GitDir().RefreshShared()
	}
	defer c.handOverAfterCommand(context.WithoutCancel(ctx), saved)()
	code, err := c.runNoted(ctx, exec, command.Job)
	// This failure is not retried, because Docker may already have read the command's input and written to its output.
	if _, failed := errors.AsType[*runner.Failure](err); failed && c.isStopping(ctx, saved) {
		return 0, c.stoppedAtStart()
	}
	return code, err
}

// runNoted runs a command, and keeps a note of it for as long as it runs. A job, which may be nil, has a note already.
func (c Container) runNoted(ctx context.Context, exec devc.Exec, job *running.Job) (int, error) {
	if job != nil {
		note, err := job.StartsIn(exec.Container)
		if err != nil {
			return 0, err
		}
		exec.Token, exec.Env = note.Token, append(exec.Env, note.Env())
		exec.Started, exec.WithStartTime = job.StartedInContainer, true
		return exec.Run(ctx)
	}
	note := c.notes().BeginInContainer(exec.Container, exec.Args)
	var pid string
	exec.Token, exec.Started = note.Token, func(started string) {
		pid = started
		note.Started(pid)
	}
	code, err := exec.Run(ctx)
	const signalled = 128
	if code <= signalled && ctx.Err() == nil && !link.IsLost(err) {
		note.Forget()
	} else if runs, err := exec.IsRunning(context.WithoutCancel(ctx), note.Token, pid); !runs && err == nil {
		note.Forget() // otherwise the client has ended before the command
	}
	return code, err
}

// ownEnv returns the variables that tell a command its branch and its ports.
func (c Container) ownEnv() []string {
	leases, _ := ports.Held(c.Worktree.Runtime()) // status reports damaged leases, and most commands need no port
	return CommandEnv(c.Branch, leases)
}

// CommandEnv returns the NAME=value entries that tell a command its branch, which may be "", and its ports, in any mode.
func CommandEnv(branch string, leases []ports.Lease) []string {
	if branch == "" {
		return ports.Env(leases)
	}
	return append(ports.Env(leases), "FR_BRANCH="+branch)
}

func (c Container) notes() running.Notes { return running.In(c.Worktree.Runtime()) }

// Commands lists the commands that fr started in the container and that are still running. It asks the engine only about those whose fr
// is gone.
func (c Container) Commands(ctx context.Context) ([]running.Command, error) {
	return c.notes().List(func(note running.Note) (bool, error) {
		if note.Name != "" {
			return c.JobTree(note, running.WholeTree)(ctx, 0)
		}
		login, state, err := c.loginOf(ctx, note)
		if err != nil || state != devc.Running {
			return state == devc.Paused, err
		}
		runs, err := login.IsRunning(ctx, note.Token, note.PID)
		if err != nil && c.hasStopped(ctx, note.Container) {
			return false, nil
		}
		return runs, err
	})
}

// loginOf returns the login under which a command was started, and the state of its container, which is "" if that is gone.
func (c Container) loginOf(ctx context.Context, note running.Note) (devc.Login, devc.State, error) {
	saved, group, err := c.stateAndGroup(ctx)
	i := slices.IndexFunc(group, func(member devc.Container) bool { return member.ID == note.Container })
	if err != nil || i < 0 {
		return devc.Login{}, "", err
	}
	login := c.loginTo(note.Container, "")
	if role(group[i].Labels[roleKey]) == primary {
		login.User = saved.User
	}
	return login, group[i].State, nil
}

func processesOf(note running.Note, reach running.Reach) *devc.ProcessTree {
	tree := &devc.ProcessTree{Leader: note.PID}
	if reach == running.WholeTree {
		tree.Mark = note.Env()
	}
	return tree
}

// JobTree returns the processes of a job in the container.
func (c Container) JobTree(note running.Note, reach running.Reach) running.Tree {
	tree := processesOf(note, reach)
	return func(ctx context.Context, sig syscall.Signal) (bool, error) {
		saved, err := c.loadState()
		if err != nil || note.Container == "" {
			return false, err
		} else if c.engineErr != nil {
			return false, c.engineErr
		}
		found, err := tree.Signal(ctx, c.loginTo(note.Container, saved.User), sig)
		if err == nil {
			return found, nil
		}
		switch _, state, askErr := c.loginOf(ctx, note); {
		case askErr != nil:
			return false, askErr
		case state == devc.Paused && sig == 0:
			return true, nil
		case state == devc.Running || state == devc.Paused:
			return false, err
		}
		return false, nil
	}
}

// isStopping reports whether another fr has changed the container's phase since saved was loaded, or the container has
// stopped or is paused.
func (c Container) isStopping(ctx context.Context, saved containerState) bool {
	if now, err := c.loadState(); err == nil && now.Phase != saved.Phase {
		return true
	}
	group, _ := c.Group(ctx) // without an answer, the caller keeps its own error
	return slices.Contains(group.ids(devc.Paused), saved.ContainerID) || c.hasStopped(ctx, saved.ContainerID)
}

// Masks returns the texts to hide in a log of a command's output.
func (c Container) Masks() ([]string, error) {
	saved, err := c.loadState()
	if err != nil {
		return nil, err
	}
	values, err := saved.secrets()
	return values.Masks(), err
}

// Script runs a short shell script with the same user and environment as a command, and returns its stdout. It does not
// resume a stopped container.
func (c Container) Script(ctx context.Context, script string, args ...string) (string, error) {
	return c.script(ctx, 0, script, args)
}

// SlowScript is Script for one that copies files or starts a large program, which takes long when many workspaces start at once.
func (c Container) SlowScript(ctx context.Context, script string, args ...string) (string, error) {
	return c.script(ctx, 5*time.Minute, script, args)
}

func (c Container) script(ctx context.Context, timeout time.Duration, script string, args []string) (string, error) {
	saved, err := c.loadState()
	if err != nil {
		return "", err
	}
	if saved.ContainerID == "" {
		return "", devc.ErrNotRunning
	}
	exec := devc.Exec{Login: c.login(saved), Dir: saved.Root, Args: append([]string{"/bin/sh", "-c", script, "fr"}, args...)}
	exec.Timeout = timeout
	if err := saved.setEnv(&exec, nil); err != nil {
		return "", err
	}
	return exec.Capture(ctx)
}
