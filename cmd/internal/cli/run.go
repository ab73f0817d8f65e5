package cli

import (
	"cmp"
	"context"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/inside"
	"fr/cmd/internal/agent/launch"
	"fr/cmd/internal/agent/route"
	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
)

type runCmd struct {
	Harness harness.Name `arg:"" enum:"claude,codex,opencode,gemini,copilot" help:"claude, codex, opencode, gemini or copilot."`
	branchArg
	upFlags
	New         bool `help:"Start a new conversation, even if the workspace has had one."`
	ReviewHooks bool `help:"For codex: only let it ask you to trust fr's hooks."`
	Inside      bool `help:"Run the whole harness in the container, with its prompts off and the network closed."`
	Detach      bool `short:"d" help:"With --inside, start it as a job, in the background."`
	Rebuild     bool `help:"With --inside, recreate the container first."`
	Keeper      bool `hidden:""`
}

func (runCmd) Help() string {
	return examples("It brings the workspace up, and starts your own copy of the harness in its worktree. The agent's commands run in "+
		"the container; the harness and its file tools stay on this machine. fr exits with the harness's exit code. Without a "+
		"branch it uses the workspace that you are in, or the only one. Arguments after -- go to the harness. Without any, it "+
		"resumes the workspace's last conversation. With --inside, the harness itself runs in the container and asks nothing. It "+
		"reaches only its model and the hosts that you list, and its API key stays on this machine.",
		"fr run claude feat/login", "fr run codex fix/crash -- exec 'Fix the crash in cart.py'", "fr run opencode --pr 42",
		"fr run claude feat/search --inside -d -- -p 'Add search, with tests'")
}

func (c runCmd) Run(a *app) error {
	if c.Inside {
		return c.runInside(a)
	} else if c.Detach || c.Rebuild || c.Keeper {
		return refusal.New(refusal.Usage, "-d and --rebuild are for an agent that runs inside the container").Then("add --inside")
	}
	start := launch.Request{
		Harness: harness.Named(c.Harness), Args: a.passedOn, New: c.New, ReviewHooks: c.ReviewHooks, Yes: c.Yes,
		Stdin: a.In, Stdout: a.Out, Stderr: a.Err,
	}
	if err := start.Check(); err != nil {
		return err
	}
	w, err := c.up(a)
	if err != nil {
		return err
	}
	code, err := launch.Run(a.ctx, w, start)
	if err == nil && !c.ReviewHooks {
		launch.Summarize(context.WithoutCancel(a.ctx), w, start.Harness, code)
		gc.StartAfter(a.ctx, w)
	}
	return cmp.Or(err, error(exitCode(code)))
}

// up brings up the workspace that the flags name, or else the default one.
func (c runCmd) up(a *app) (workspace.Workspace, error) {
	p, err := c.open(a)
	if err != nil {
		return workspace.Workspace{}, err
	}
	if c.Branch == nil && c.PR.Number == 0 {
		chosen, err := workspace.Select(p, "", "")
		if workspace.IsAbsent(err) {
			return chosen, refusal.New(refusal.Usage, "run needs a branch").Then("name one, as in `fr run %s feat/login`", c.Harness)
		} else if err != nil {
			return chosen, err
		}
		c.Branch = &chosen.Record.Branch
	}
	request, err := c.request(a, session.Session{})
	if err != nil {
		return workspace.Workspace{}, err
	}
	if c.Inside {
		request.CloseNetwork, request.Rebuild, request.Retry = true, c.Rebuild, "the same command, with"
		if existing, absent := workspace.ForBranch(p, request.Branch); absent == nil {
			if err := inside.CheckFree(existing, c.Rebuild); err != nil {
				return existing, err
			}
		}
	}
	return workspace.Up(a.ctx, p, request)
}

type routeCmd struct {
	Ask     bool         `help:"The harness has asked the operator about this command."`
	Harness harness.Name `enum:"${harness_enum}" default:"${default_harness}" placeholder:"NAME" help:"The calling harness: ${harnesses}."`
	Args    []string     `arg:"" optional:"" help:"What the harness passes to its shell, after --."`
}

func (routeCmd) Help() string {
	return examples("`fr run` and `fr agent install --route` have a harness call it in place of its shell. It exits with the command's "+
		"exit code, or with 2 if it refuses the command.",
		"fr route --harness opencode -- -c 'make test && git push'")
}

func (c routeCmd) Run(a *app) error {
	code, err := route.Shell{
		Operator: a.operatorWithOptionalHome(), Harness: harness.Named(c.Harness), Args: c.Args, Asked: c.Ask,
		Stdin: a.In, Stdout: a.Out, Stderr: a.Err,
	}.Run(a.ctx)
	return cmp.Or(err, error(exitCode(code)))
}
