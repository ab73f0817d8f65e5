package cli

import (
	"cmp"
	"context"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/inside"
	"fr/cmd/internal/agent/launch"
	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/job"
)

// runInside is `run --inside`, and the keeper that it starts with -d.
func (c runCmd) runInside(a *app) error {
	switch {
	case c.ReviewHooks:
		return refusal.New(refusal.Usage, "an agent inside the container has none of fr's hooks to review").Then("leave out --review-hooks")
	case c.Detach && len(a.passedOn) == 0:
		headless := cmp.Or(map[harness.Name]string{harness.Codex.Name: "exec", harness.OpenCode.Name: "run"}[c.Harness], "-p")
		return refusal.New(refusal.Usage, "a job has no terminal, so %s needs its task as an argument", c.Harness).
			Then("add it after --, as in: -- %s 'Fix the tests'", headless)
	}
	h := harness.Named(c.Harness)
	agent, err := inside.New(h, a.passedOn, c.New)
	if err != nil {
		return err
	}
	name, title := string(c.Harness), workspace.Command{Args: append([]string{string(c.Harness)}, a.passedOn...)}
	if c.Keeper {
		open := func() (workspace.Workspace, error) {
			return workspaceFlags{Branch: branchName(valueOf(c.Branch)), repoFlag: c.repoFlag}.ProvideWorkspace(a)
		}
		job.Keeper{Name: name, Command: title, Open: open, Prepare: agent.Start, Explain: explain, In: a.In, Out: a.Out}.Run(a.ctx)
		return nil
	}
	w, err := c.up(a)
	if err != nil {
		return err
	}
	defer gc.StartAfter(a.ctx, w)
	if c.Detach {
		return a.startAgentJob(w, name)
	}
	code, err := agent.Run(a.ctx, w, a.In, a.Out, a.Err)
	if err == nil {
		launch.Summarize(context.WithoutCancel(a.ctx), w, h, code, "--inside")
	}
	return cmp.Or(err, error(exitCode(code)))
}

// startAgentJob starts the job that is named after a harness.
func (a *app) startAgentJob(w workspace.Workspace, name string) error {
	if _, runs, err := w.RunningJob(a.ctx, name); err != nil {
		return err
	} else if runs {
		return refusal.New(refusal.JobRunning, "%s is already running as a job in %s", name, w.Record.Branch).
			Then("give this one another branch, or end that one with `fr kill -b %s %s`", w.Record.Branch, name)
	}
	started, err := job.StartKeeper(a.ctx, w, name, []string{"run", name, "--inside"}, workspace.Command{Args: a.passedOn})
	if err != nil {
		return err
	} else if err := a.printStarted(w, started); err != nil || !started.Running {
		return err
	}
	a.log.Noticef("see its output with `%s`, and its work with `%s`", started.CommandLine("logs"), w.CommandLine("diff"))
	return nil
}
