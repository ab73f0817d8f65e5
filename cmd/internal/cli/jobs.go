package cli

import (
	"context"
	"errors"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/job"
	"fr/devc"
)

// earlyOutputLines is how much of its output is shown for a job that ends at once.
const earlyOutputLines = 20

// runJob is `exec -d`, and the keeper that it starts.
func (c execCmd) runJob(a *app, args []string) error {
	name, err := job.Name(c.Name, args[0])
	switch {
	case err != nil:
		return err
	case c.All:
		return c.startInAll(a, name, args)
	case c.Keeper:
		open := func() (workspace.Workspace, error) { return c.ProvideWorkspace(a) }
		job.Keeper{Name: name, Command: c.command(args), Open: open, Explain: explain, In: a.In, Out: a.Out}.Run(a.ctx)
		return nil
	}
	w, err := c.ProvideWorkspace(a)
	if err != nil {
		return err
	}
	started, err := job.Start(a.ctx, w, name, c.command(args))
	if err != nil {
		return err
	}
	w.BindCaller(a.ctx)
	if err := a.printStarted(w, started); err != nil || !started.Running {
		return err
	}
	a.log.Noticef("see its output with `%s`", started.CommandLine("logs"))
	return nil
}

// printStarted reports on a new job. If it has ended already, that shows its last output, and returns its exit code unless that is 0.
func (a *app) printStarted(w workspace.Workspace, started job.Job) error {
	if started.Running {
		return a.printf("job %s started in %s", started.Name, w.Record.Branch)
	}
	var output strings.Builder
	if _, err := started.PrintLog(a.ctx, devc.LogOptions{Tail: new(earlyOutputLines)}, &output); err != nil {
		return err
	}
	a.log.Verbatim(output.String())
	if *started.ExitCode == 0 {
		return a.printf("job %s finished in %s", started.Name, w.Record.Branch)
	}
	a.log.Errorf("the job %s of %s %s as soon as it started", started.Name, w.Record.Branch, started.State())
	return exitCode(*started.ExitCode)
}

// quietIfInterrupted turns the error of a command for which Ctrl-C is a usual end into the signal's exit code.
func (a *app) quietIfInterrupted(err error) error {
	if stopped, ok := errors.AsType[interruption](context.Cause(a.ctx)); ok {
		return exitCode(exitSignal + int(stopped.signal))
	}
	return err
}

type logsCmd struct {
	Name string `arg:"" optional:"" complete:"jobs" help:"The job. The only one needs no name."`
	workspaceFlags
	Follow  bool        `short:"f" help:"Go on printing until the job or the service ends."`
	Tail    *int        `short:"n" placeholder:"N" help:"Start with the last N lines."`
	Service serviceName `placeholder:"SERVICE" complete:"services" help:"Print the output of this Compose service."`
	formatFlags
}

func (logsCmd) Help() string {
	return examples("A job's log has its stdout and stderr, with secrets masked. It stays until the name is used again, or the workspace "+
		"is removed. JSON adds the job's state and exit code.",
		"fr logs -f web", "fr logs -b feat/login --tail 50", "fr logs --service db", "fr logs tests --jq .exit_code")
}

func (c logsCmd) checkFlags() error {
	switch {
	case c.Service != "" && c.Name != "":
		return refusal.New(refusal.Usage, "both a job and a service are named").Then("leave out one of them")
	case c.Tail != nil && *c.Tail < 0:
		return refusal.New(refusal.Usage, "--tail can't be negative").Then("give a number of lines, or leave it out for all")
	case c.wantsJSON() && (c.Follow || c.Service != ""):
		return refusal.New(refusal.Usage, "JSON describes a job as it is now").Then("leave out --follow and --service, or ask for text")
	}
	return nil
}

func (c logsCmd) Run(a *app) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	w, err := c.ProvideWorkspace(a)
	if err != nil {
		return err
	}
	options := devc.LogOptions{Tail: c.Tail, Follow: c.Follow}
	if c.Service != "" {
		return a.quietIfInterrupted(w.ServiceLogs(a.ctx, string(c.Service), options, a.Out, a.Err))
	}
	found, err := job.Find(a.ctx, w, c.Name)
	if err != nil {
		return err
	}
	if c.wantsJSON() {
		return c.printJSON(a, found, options)
	}
	found, err = found.PrintLog(a.ctx, options, a.Out)
	if err == nil && !found.Running {
		a.log.Noticef("the job %s %s", found.Name, found.State())
	}
	return a.quietIfInterrupted(err)
}

func (c logsCmd) printJSON(a *app, found job.Job, options devc.LogOptions) error {
	var output strings.Builder
	if _, err := found.PrintLog(a.ctx, options, &output); err != nil {
		return err
	}
	return render(a, c.formatFlags, struct {
		job.Job
		Output string `json:"output"`
	}{found, output.String()}, nil)
}

type killCmd struct {
	Name string `arg:"" complete:"jobs" help:"The job."`
	workspaceFlags
}

func (killCmd) Help() string {
	return examples("The job and every process that it started get SIGTERM, and SIGKILL five seconds later. Its log stays.",
		"fr kill web", "fr kill -b feat/login web")
}

func (c killCmd) Run(a *app, w workspace.Workspace) error {
	if c.Name == "" {
		return refusal.New(refusal.Usage, "the job's name is empty").Then("see `fr ls` for the jobs that are running")
	}
	was, err := job.Kill(a.ctx, w, c.Name)
	if err != nil {
		return err
	} else if !was.Running {
		a.log.Noticef("nothing to end: the job %s %s", was.Name, was.State())
		return nil
	}
	return a.printf("job %s killed in %s", was.Name, w.Record.Branch)
}
