package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/job"
)

const defaultParallel = 4

func (c execCmd) parallel() int { return *cmp.Or(c.Parallel, new(defaultParallel)) }

// forAll returns the repository's workspaces, and the command to run in each. That runs at the top of each worktree, wherever fr is.
func (c execCmd) forAll(a *app, args []string) ([]workspace.Workspace, workspace.Command, error) {
	command := c.command(args)
	command.Dir = cmp.Or(command.Dir, ".")
	workspaces, err := c.list(a, false)
	if err == nil && len(workspaces) == 0 {
		err = refusal.New(refusal.NoWorkspace, "this repository has no workspace").Then("run `fr up BRANCH`")
	}
	return workspaces, command, err
}

func (c execCmd) runInAll(a *app, args []string) error {
	workspaces, command, err := c.forAll(a, args)
	if err != nil {
		return err
	}
	results, err := job.RunInAll(a.ctx, workspaces, command, c.parallel(), a.Out, a.Err)
	if errors.Is(err, syscall.EPIPE) {
		return exitCode(exitSignal + int(syscall.SIGPIPE))
	}
	passed, width := 0, 0
	for _, result := range results {
		width = max(width, len([]rune(result.Branch)))
		if result.Passed() {
			passed++
		}
	}
	a.log.Noticef("passed in %d of %s", passed, ui.Count(len(results), "workspace"))
	for _, result := range results {
		a.log.Detailf("%-*s  %s", width, result.Branch, describeResult(result))
	}
	return cmp.Or(a.quietIfInterrupted(err), negativeIf(passed < len(results)))
}

func describeResult(result job.Result) string {
	took := result.Took.Round(100 * time.Millisecond)
	_, interrupted := errors.AsType[interruption](result.Err)
	switch {
	case interrupted:
		return "interrupted"
	case result.Err != nil:
		return "did not run: " + ui.OneLine(result.Err)
	case result.ExitCode != 0:
		return fmt.Sprintf("failed with exit code %d (%s)", result.ExitCode, took)
	}
	return fmt.Sprintf("passed (%s)", took)
}

// startInAll starts a job in each workspace, and reports on each.
func (c execCmd) startInAll(a *app, name string, args []string) error {
	workspaces, command, err := c.forAll(a, args)
	if err != nil {
		return err
	}
	jobs, failures := make([]job.Job, len(workspaces)), make([]error, len(workspaces))
	iter.Iterator[workspace.Workspace]{MaxGoroutines: c.parallel()}.ForEachIdx(workspaces, func(i int, w *workspace.Workspace) {
		jobs[i], failures[i] = job.Start(a.ctx, *w, name, command)
	})
	failed := false
	for i, w := range workspaces {
		if failures[i] != nil {
			refused := *explain(failures[i])
			if refused.Code != refusal.JobRunning { // that one names the branch
				refused.Message = w.Record.Branch + ": " + refused.Message
			}
			a.printRefusal(&refused)
		}
		failed = failures[i] != nil || a.printStarted(w, jobs[i]) != nil || failed
	}
	return cmp.Or(context.Cause(a.ctx), negativeIf(failed))
}
