package container

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/gitops"
	"fr/runner"
)

// initialize runs the profile's initializeCommand on the host. fr does not leave this to the devcontainer CLI, because
// the command must run before the build, and must not run again at a resume, when a container may have rewritten the
// script.
func (p *plan) initialize(ctx context.Context, consent approval.Approval) error {
	const key = "initializeCommand"
	steps := devc.Get[devc.Object](p.override, key)
	if steps == nil {
		steps = p.override.Only(key)
	}
	if len(steps) == 0 {
		return nil
	}
	// Run in the checkout that the profile came from, because its version of the script is the approved one.
	vars := p.vars
	vars.LocalFolder = p.profile.Source.Root
	progress := p.Project.Log.Progress("running "+key+" on the host", ui.EveryLine, nil)
	running := pool.New().WithErrors().WithFirstError()
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		if args := argvOf(steps[name]); len(args) > 0 {
			args = vars.ExpandAll(p.withNeighboursOfBase(args))
			running.Go(func() error {
				command := runner.Command{Name: args[0], Args: args[1:], Dir: vars.LocalFolder, Env: gitops.Environ()}
				err := runner.Stream(ctx, command, progress, progress)
				if failure, ok := errors.AsType[*runner.Failure](err); ok {
					failure.Command.Args = argvOf(steps[name])[1:] // unexpanded, to keep the values of host variables out of the error
					return refusal.New(refusal.ToolFailed, "%s of profile %s failed on the host", key, p.profile.Name).Because(err).
						Then("fix the cause that it printed above, then run the command again")
				}
				return err
			})
		}
	}
	err := running.Wait()
	progress.Finish(err)
	// Even a run that failed may have written files that the profile names.
	return errors.Join(err, p.surveyAgain(ctx, consent))
}

// surveyAgain takes in the files that were written on the host for the approved profile.
func (p *plan) surveyAgain(ctx context.Context, consent approval.Approval) error {
	left := approval.Survey(ctx, p.profile)
	p.exposure.Variables = slices.Concat(p.exposure.Variables, left.Variables)
	return consent.ApproveInitialized(left)
}

// withNeighboursOfBase makes a path that leaves the worktree name the same place as it does in a mount.
func (p *plan) withNeighboursOfBase(args []string) []string {
	if !p.isInHome() {
		return args
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "${localWorkspaceFolder}/../", p.base+"/../")
	}
	return args
}

// argvOf returns the arguments of a lifecycle command, which is either a shell command line or a list of arguments.
func argvOf(command json.RawMessage) []string {
	var line string
	if json.Unmarshal(command, &line) == nil && line != "" {
		return []string{"/bin/sh", "-c", line}
	}
	var args []string
	_ = json.Unmarshal(command, &args) // a value of any other type runs nothing
	return args
}
