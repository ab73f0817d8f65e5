package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/container"
	"fr/cmd/internal/network"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree/rescue"
	"fr/cmd/internal/worktree/running"
	"fr/devc"
	"fr/runner"
	"fr/state"
)

// containerMode runs commands in the profile's devcontainer.
type containerMode struct{ ownedWorktree }

func (m containerMode) create(ctx context.Context, request Request) error {
	p := m.Project
	// Check for the container tools in the background, while the branch is being resolved.
	var toolsErr error
	var checking conc.WaitGroup
	checking.Go(func() { toolsErr = container.Available(ctx, p.Operator) })
	defer checking.Wait()
	return m.createWorktree(ctx, request, state.ModeDevcontainer, func(plan branch.Plan) (string, error) {
		chosen, err := m.profileFor(ctx, request, plan)
		checking.Wait()
		return chosen.Name, cmp.Or(err, toolsErr)
	})
}

// profileFor returns the profile that a new workspace gets.
func (m containerMode) profileFor(ctx context.Context, request Request, plan branch.Plan) (profile.Profile, error) {
	base, err := m.Project.Base(ctx)
	if err != nil {
		return profile.Profile{}, err
	}
	return profile.Resolve(ctx, profile.InCommit(m.Project.Git, plan.Commit), profile.InFolder(base), request.Profile)
}

func (m containerMode) provision(ctx context.Context, options container.Options) error {
	return m.explainStartFailure(m.box().Ensure(ctx, options))
}

func (m containerMode) exec(ctx context.Context, command Command, _ *state.Hold) (int, error) {
	return m.box().Exec(ctx, command, func() (func(), error) {
		lock, err := Lock(ctx, m.Project, m.Record.Branch)
		if err != nil {
			return nil, err
		}
		return lock.Release, nil
	})
}

func (m containerMode) supervise(ctx context.Context, args []string, out io.Writer) (int, error) {
	command := Command{Args: args, Dir: ".", Supervised: true}
	return withOutput(command, out, nil, func(command Command) (int, error) { return m.mode().exec(ctx, command, nil) })
}

func (m containerMode) checkStartable(ctx context.Context, command Command) error {
	const script = `case $1 in
*/*) [ -e "$1" ] || exit 127; [ -f "$1" ] && [ -x "$1" ] || exit 126 ;;
*) command -v -- "$1" >/dev/null || exit 127 ;;
esac`
	program := command.Args[0]
	command.Args, command.Supervised = []string{"/bin/sh", "-c", script, "fr", program}, true
	var output strings.Builder
	code, err := withOutput(command, &output, nil, func(command Command) (int, error) { return m.mode().exec(ctx, command, nil) })
	switch {
	case err != nil || code == 0:
		return err
	case code == runner.ExitNotFound || code == runner.ExitNotExecutable:
		return &runner.StartError{Name: program, ExitCode: code}
	}
	return refusal.New(refusal.NoFolder, "%s", strings.TrimPrefix(strings.TrimSpace(output.String()), "error: ")).
		Then("check --workdir, which is relative to the worktree")
}

func (m containerMode) jobTree(note running.Note, reach running.Reach) running.Tree {
	return m.box().JobTree(note, reach)
}

func (m containerMode) commands(ctx context.Context) ([]running.Command, error) {
	return m.box().Commands(ctx)
}

// shell returns a command that starts the container user's login shell, or else bash or sh.
func (containerMode) shell() []string {
	const script = `shell=$(awk -F: -v id="$(id -u)" '$3 == id { print $7; exit }' /etc/passwd 2>/dev/null)
case $shell in */nologin | */false) shell= ;; esac
[ -x "$shell" ] || shell=$(command -v bash || command -v sh)
exec "$shell"`
	return []string{"/bin/sh", "-c", script}
}

func (m containerMode) editorCommand(ctx context.Context, editor string, start bool) ([]string, error) {
	own := m.container()
	name, folder, err := own.Locate(ctx, start)
	command := []string{editor, "--folder-uri", attachedContainerURI(name, folder)}
	if selection := own.Project.Engine.Selection(); len(selection) > 0 && !own.Project.Engine.IsCurrent(ctx) {
		command = slices.Concat([]string{"env"}, selection, command)
	}
	return command, m.explainStartFailure(err)
}

func (m containerMode) secretsToMask() ([]string, error) { return m.container().Masks() }

func (m containerMode) inspect(ctx context.Context, status *Status, inventory *container.Inventory) {
	if m.CheckOwner() != nil {
		status.Container = ContainerForeign
		return
	}
	ctr := m.container()
	status.engine, status.Engine = ctr.Project.Engine, ctr.Project.Engine.Program()
	group, err := inventory.Of(ctx, m.Runtime())
	if ctr.Inherits { // the inventory has only the containers with fr's labels
		group, err = ctr.Group(ctx)
	}
	if err != nil {
		m.Project.Log.Tracef("%v", err)
		status.Container = ContainerUnknown
		if status.engine.IsPodman() {
			status.Container = ContainerUnknownToPodman
		}
		return
	}
	primary, exists := group.Primary()
	status.Container, status.Services = ContainerAbsent, map[string]ContainerStatus{}
	if exists {
		status.Container, status.ContainerName, status.containerID = stateOf(primary), primary.Name, primary.ID
	}
	for _, member := range group.WithoutProxy() {
		if member.ID != primary.ID {
			status.Services[member.Labels[devc.ComposeServiceLabel]] = stateOf(member)
		}
	}
	if proxy, closed := group.Proxy(); closed && primary.State == devc.Running && proxy.State != devc.Running {
		status.Services[network.ProxyHost] = stateOf(proxy)
	}
}

func (m containerMode) restart(ctx context.Context, force bool) (Outcome, error) {
	if err := errors.Join(m.CheckReady(), m.Runtime().Touch()); err != nil {
		return "", err
	}
	if !force {
		m.endJobsBeforeStop(ctx)
	}
	defer m.nameJobsThatEnd(ctx)()
	return Restarted, m.explainStartFailure(m.box().Restart(ctx, force))
}

func (m containerMode) stop(ctx context.Context) (Outcome, error) {
	m.endJobsBeforeStop(ctx)
	defer m.nameJobsThatEnd(ctx)()
	switch wasRunning, err := m.box().Stop(ctx); {
	case err != nil:
		return "", err
	case wasRunning:
		return Stopped, nil
	}
	return AlreadyStopped, nil
}

func (m containerMode) rebuild(ctx context.Context, options container.Options) (Outcome, error) {
	if err := errors.Join(m.CheckReady(), m.Runtime().Touch()); err != nil {
		return "", err
	}
	defer m.nameJobsThatEnd(ctx)() // they are not ended first, because the rebuild may be refused
	return Rebuilt, m.explainStartFailure(m.box().Rebuild(ctx, options))
}

func (m containerMode) freeze(ctx context.Context, discard bool) (bool, error) {
	m.endJobsBeforeStop(ctx)
	defer m.nameJobsThatEnd(ctx)()
	return true, m.box().Freeze(ctx, discard)
}

// endJobsBeforeStop lets the jobs shut down in order, which a container's stop does not. Any that remain end with the container.
func (m containerMode) endJobsBeforeStop(ctx context.Context) {
	if _, err := m.endJobs(ctx); err != nil {
		m.Project.Log.Tracef("%v", err)
	}
}

func (m containerMode) syncGit(ctx context.Context, report bool) error {
	if report {
		defer m.container().GitDir().Report()
	}
	return m.box().Sync(ctx)
}

func (m containerMode) collectWork(ctx context.Context, setAside bool) (rescue.Private, error) {
	if setAside {
		defer m.container().GitDir().Report()
	}
	return m.box().Collect(ctx, setAside)
}

func (m containerMode) removeCheckout(ctx context.Context) error {
	if err := m.ownedWorktree.removeCheckout(ctx); err != nil {
		return err
	}
	return m.container().GitDir().Release(ctx)
}

func (m containerMode) removeContainers(ctx context.Context) error { return m.box().Remove(ctx) }

// explainStartFailure turns a tool's failure to start the container into a refusal with a next step. It returns any
// other error, including nil, unchanged.
func (m containerMode) explainStartFailure(err error) error {
	_, refused := errors.AsType[*refusal.Error](err)
	if _, failed := errors.AsType[*runner.Failure](err); refused || !failed {
		return err
	}
	return refusal.New(refusal.ToolFailed,
		"the container of %s did not come up; its worktree is kept at %s", m.Record.Branch, m.Record.Worktree).
		Because(err).
		Then("check that the engine is running and fix any error in the profile, then run `%s`; or remove the workspace with `%s`",
			m.CommandLine("rebuild"), m.CommandLine("down"))
}
