package workspace

import (
	"context"
	"io"
	"os"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/gitops"
	"fr/state"
)

// mode is all that a workspace does differently according to where it runs its commands.
// The caller holds the workspace's lock, except for the methods that run commands or only look.
type mode interface {
	// create makes the record and the checkout of a new workspace, or leaves nothing behind.
	create(ctx context.Context, request Request) error
	// reopen repairs whatever is missing of the checkout of a workspace that has a record.
	reopen(ctx context.Context, request Request) error
	// provision readies a finished checkout for commands.
	provision(ctx context.Context, options container.Options) error

	// exec runs a command on fr's own streams.
	exec(ctx context.Context, command Command, hold *state.Hold) (int, error)
	// supervise runs a command without input, and ends it when ctx ends.
	supervise(ctx context.Context, args []string, out io.Writer) (int, error)
	// shell returns the command for an interactive shell.
	shell() []string
	// secretsToMask returns the secrets that fr gives to commands.
	secretsToMask() ([]string, error)

	// inspect adds the state of the containers to a status.
	inspect(status *Status, inventory func() (map[string]container.Group, error))

	restart(ctx context.Context, force bool) (Outcome, error)
	stop(ctx context.Context) (Outcome, error)
	rebuild(ctx context.Context, options container.Options) (Outcome, error)

	// freeze kills the containers, and reports false if the mode has none.
	freeze(ctx context.Context) (bool, error)
	// collectWork returns the commits that only the containers refer to.
	collectWork() ([]gitops.Tip, error)
	removeContainers(ctx context.Context) error
	// removeCheckout removes what fr added to the disk, once the work is saved.
	removeCheckout(ctx context.Context) error
}

func (w *Workspace) mode() mode { return w.inMode(w.Record.Mode()) }

func (w *Workspace) inMode(m state.Mode) mode {
	switch m {
	case state.ModeHost:
		return hostMode{w}
	case state.ModeExternal:
		return externalMode{hostMode{w}}
	default:
		return containerMode{w}
	}
}

// ModeVariable selects the mode of a new workspace.
const ModeVariable = "FR_ISOLATION_TARGET"

// ModeForNew is the mode that a new workspace gets. p may be nil.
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
		return "", refusal.New(refusal.BadTarget, "%s is %q, which is not a mode", ModeVariable, chosen).
			Then("set it to devcontainer or worktree, or unset it")
	case harness.InCloud():
		return state.ModeHost, nil
	}
	return state.ModeDevcontainer, nil
}
