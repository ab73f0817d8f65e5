package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/devc"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// engineFile is in the runtime folder from before the first container is made. It names the engine that has the workspace's containers.
const engineFile = "engine.json"

// EngineOf returns the engine of the workspace or recovery with that runtime folder. One that has had no container yet gets the operator's.
func EngineOf(operator repo.Operator, runtime state.Runtime) (devc.Engine, error) {
	engine, err := state.ReadDocument[devc.Engine](runtime.File(engineFile))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged {
		return operator.Engine, refusal.New(refusal.DamagedRecord, "%v", err).
			Then("select the engine that has the workspace's container, and delete that file")
	} else if !errors.Is(err, fs.ErrNotExist) {
		return engine, err
	}
	// The first release saved no engine, and knew only Docker.
	if hadContainer, _ := safefs.Exists(runtime.File(stateFile)); hadContainer && operator.Engine.IsPodman() && repo.HasDocker() {
		return devc.Docker, nil
	}
	return operator.Engine, nil
}

// OnOwnEngine returns the container with the engine that it was made on, whichever the operator has selected since.
func (c Container) OnOwnEngine() Container {
	engine, err := EngineOf(c.Project.Operator, c.Worktree.Runtime())
	if c.Inherits && !c.knowsEngine() && repo.HasDocker() {
		engine = devc.Docker
	}
	c.Project, c.engineErr = c.Project.On(engine), err
	return c
}

// knowsEngine reports whether the engine is the one that was saved for this container.
func (c Container) knowsEngine() bool {
	saved, _ := safefs.Exists(c.Worktree.Runtime().File(engineFile))
	return saved
}

// rememberEngine ties the workspace to the engine that is in use, unless it has one.
func (c Container) rememberEngine(ctx context.Context) error {
	if c.knowsEngine() {
		return nil
	}
	engine, err := c.Project.Engine.Pin(ctx)
	if err != nil {
		return fmt.Errorf("find the address of %s: %w", engine.Name(), err)
	}
	return state.WriteDocument(c.Worktree.Runtime().File(engineFile), engine, 0o600)
}

// Available checks that the operator's engine answers and that the devcontainer CLI is installed.
func Available(ctx context.Context, operator repo.Operator) error {
	if _, err := config.LoadSettings(operator.Home); err != nil { // they may name another engine
		return err
	}
	if _, err := operator.Engine.Version(ctx); err != nil {
		return explainEngineError(operator.Engine, err)
	}
	_, err := runner.Find("devcontainer")
	return err
}

// HowToStart is the advice for an engine that does not answer.
func HowToStart(engine devc.Engine) string {
	switch {
	case engine.Endpoint != devc.Endpoint{}:
		return "start " + engine.String()
	case engine.IsPodman():
		return "check that `podman info` works; on macOS, run `podman machine start`"
	}
	return "start Docker, or point DOCKER_HOST at an engine that you have access to"
}

// explainEngineError turns a query that the engine rejected or did not answer in time into a refusal. It returns any
// other error unchanged.
func explainEngineError(engine devc.Engine, err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && (failure.Cause == nil || errors.Is(err, runner.ErrTimeout)) {
		failure.Command.Args = failure.Command.Args[:1] // the other arguments are mostly a long --format template
		return refusal.New(refusal.NoEngine, "%s does not answer", engine).Because(err).
			Then("%s; `fr doctor` checks the set-up", HowToStart(engine))
	}
	return err
}

// explainOwnEngineError is explainEngineError with a way out for a workspace whose engine will never answer again.
func (c Container) explainOwnEngineError(err error) error {
	engine := c.Project.Engine
	err = explainEngineError(engine, err)
	refused, ok := errors.AsType[*refusal.Error](err)
	if _, missing := errors.AsType[*runner.NotFoundError](err); missing && c.knowsEngine() {
		refused, ok = refusal.New(refusal.ToolMissing, "%v", err), true
	}
	if !ok || !c.knowsEngine() {
		return err
	}
	return refused.Then("%s, which has the container of %s. If that engine is gone for good, delete %s, and fr will use your current one",
		HowToStart(engine), c.Owner.Name(), c.Worktree.Runtime().File(engineFile))
}
