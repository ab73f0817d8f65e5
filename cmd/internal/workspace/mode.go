package workspace

import (
	"context"
	"io"
	"os"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/running"
	"fr/state"
	"fr/state/safefs"
)

// mode holds every operation that depends on where a workspace runs its commands. The caller holds the workspace's
// lock, except for the methods that run commands or change nothing.
type mode interface {
	// create makes the record and the checkout of a new workspace. If the checkout fails, it undoes both.
	create(ctx context.Context, request Request) error
	// reopen repairs the checkout of a workspace that already has a record.
	reopen(ctx context.Context, request Request) error
	// provision sets up what commands need besides the checkout, such as the container.
	provision(ctx context.Context, options container.Options) error

	// exec runs a command on the streams that it names. It may replace this process, unless the command is supervised or a job.
	exec(ctx context.Context, command Command, hold *state.Hold) (int, error)
	// supervise runs a command without input, and ends it when ctx ends.
	supervise(ctx context.Context, args []string, out io.Writer) (int, error)
	// commands lists the commands that fr started and that are still running.
	commands(ctx context.Context) ([]running.Command, error)
	// checkStartable fails if exec would not find the command's folder or its program. It resumes a stopped container.
	checkStartable(ctx context.Context, command Command) error
	// jobTree returns the processes of a job.
	jobTree(note running.Note, reach running.Reach) running.Tree
	// shell returns the command for an interactive shell.
	shell() []string
	// editorCommand returns the command that opens the workspace in an editor. With start, it first starts what that needs.
	editorCommand(ctx context.Context, editor string, start bool) ([]string, error)
	// secretsToMask returns the secret values that fr passes to commands.
	secretsToMask() ([]string, error)

	// syncGit carries commits and staged changes between the containers and the host. report prints what syncs had to say.
	syncGit(ctx context.Context, report bool) error

	// inspect adds the state of the containers to a status.
	inspect(ctx context.Context, status *Status, inventory *container.Inventory)

	restart(ctx context.Context, force bool) (Outcome, error)
	stop(ctx context.Context) (Outcome, error)
	rebuild(ctx context.Context, options container.Options) (Outcome, error)

	// freeze kills the containers, or else the commands on the host. It reports false if there was nothing that could write.
	freeze(ctx context.Context, discard bool) (bool, error)
	// collectWork returns the work that only the containers refer to. See Workspace.CollectWork.
	collectWork(ctx context.Context, setAside bool) (rescue.Private, error)
	// removeContainers removes the containers, with the networks and volumes that only they use.
	removeContainers(ctx context.Context) error
	// removeCheckout removes the files that fr created. The caller has already saved any work in them.
	removeCheckout(ctx context.Context) error
}

func (w *Workspace) mode() mode { return w.inMode(w.Record.Mode()) }

func (w *Workspace) inMode(m state.Mode) mode {
	switch m {
	case state.ModeHost:
		return hostMode{ownedWorktree{w}}
	case state.ModeExternal:
		return externalMode{hostMode{ownedWorktree{w}}}
	case state.ModeDevcontainer:
		if w.isOnCluster() {
			return podMode{containerMode{ownedWorktree{w}}}
		}
		return containerMode{ownedWorktree{w}}
	}
	panic("no implementation of the mode " + m) // reading a record rejects an unknown one
}

// ownedWorktree implements the methods that are the same in every mode in which fr creates the worktree.
type ownedWorktree struct{ *Workspace }

func (m ownedWorktree) reopen(ctx context.Context, request Request) error {
	if request.Base != "" && !m.Record.Pending {
		m.Project.Log.Warnf("--base had no effect: the branch %s exists, and is used as it is", m.Record.Branch)
	}
	return m.repair(ctx, request)
}

func (m ownedWorktree) removeCheckout(ctx context.Context) error {
	if err := m.Worktree().Remove(ctx); err != nil {
		return err
	}
	if present, _ := safefs.Exists(m.Record.Worktree); present {
		m.Project.Log.Warnf("%s is not a worktree of this repository, so it is left as it is", m.Record.Worktree)
	}
	return nil
}

// ModeVariable is the environment variable that selects the mode of a new workspace.
const ModeVariable = "FR_ISOLATION_TARGET"

// ModeForNew returns the mode that a new workspace would get. p is nil outside a repository.
func ModeForNew(p *repo.Project) (state.Mode, error) {
	if p != nil {
		if _, marked := externalMarker(p); marked {
			return state.ModeExternal, nil
		}
	}
	switch chosen := state.Mode(os.Getenv(ModeVariable)); {
	case chosen == state.ModeDevcontainer || chosen == state.ModeHost:
		return chosen, nil
	case chosen != "":
		return "", refusal.New(refusal.BadMode, "%s is %q, which is not a mode", ModeVariable, chosen).
			Then("set it to devcontainer or worktree, or unset it")
	case harness.InCloud():
		return state.ModeHost, nil
	}
	return state.ModeDevcontainer, nil
}
