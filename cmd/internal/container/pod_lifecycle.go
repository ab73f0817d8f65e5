package container

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/runner"
)

// This file runs the lifecycle commands in a pod, which the devcontainer CLI can't reach.

// lifecycleStep is one of them, with its variables unexpanded.
type lifecycleStep struct {
	Name string `json:"name"`
	// Commands run at the same time.
	Commands [][]string `json:"commands"`
}

func lifecycleSteps(layers []devc.Object) (steps []lifecycleStep) {
	for _, name := range []string{"onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand", "postAttachCommand"} {
		for _, layer := range layers {
			parts := devc.Get[devc.Object](layer, name)
			if parts == nil {
				parts = layer.Only(name)
			}
			step := lifecycleStep{Name: name}
			for _, part := range slices.Sorted(maps.Keys(parts)) {
				if args := argvOf(parts[part]); len(args) > 0 {
					step.Commands = append(step.Commands, args)
				}
			}
			if len(step.Commands) > 0 {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func (s *session) runLifecycleSteps(ctx context.Context, saved containerState, verbosity ui.Verbosity) (err error) {
	if len(saved.Pod.Commands) == 0 {
		return nil
	}
	values, err := saved.secrets()
	if err != nil {
		return err
	}
	own, err := s.ownVariables(ctx, saved)
	if err != nil {
		return err
	}
	progress := s.Project.Log.Progress("running the container's lifecycle commands", verbosity, values.Masks())
	defer func() { progress.Finish(err) }()
	output, finish, err := runner.PipeTo(progress)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, finish()) }()
	for _, step := range saved.Pod.Commands {
		running := pool.New().WithErrors().WithFirstError()
		for _, args := range step.Commands {
			exec := devc.Exec{Login: s.login(saved), Dir: saved.Folder, Stdout: output, Stderr: output, Supervised: true}
			for _, arg := range args {
				value, _ := remoteEnvValue(arg, s.variables(saved), own, nil).without(saved.Withheld).expand(values)
				exec.Args = append(exec.Args, value)
			}
			running.Go(func() error { return s.runStep(ctx, saved, step.Name, exec) })
		}
		if err := running.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) runStep(ctx context.Context, saved containerState, name string, exec devc.Exec) error {
	if err := saved.setEnv(&exec, nil); err != nil {
		return err
	}
	code, err := exec.Run(ctx)
	if err != nil || code == 0 {
		return err
	}
	return refusal.New(refusal.ToolFailed, "%s of profile %s exited with %d", name, s.Profile, code).
		Then("fix the cause that it printed above, then run `%s`", s.Owner.Remedy(Rebuild))
}
