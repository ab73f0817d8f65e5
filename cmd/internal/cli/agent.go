package cli

import (
	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/install"
	"fr/cmd/internal/repo"
)

type agentCmd struct {
	Install   agentInstallCmd   `cmd:"" help:"Install fr's hooks, status line and skills in a harness."`
	Uninstall agentUninstallCmd `cmd:"" help:"Remove what install added."`
}

func (agentCmd) Help() string { return examples("", "fr agent install claude --project") }

type agentFlags struct {
	Harness harness.Name `arg:"" enum:"${harness_enum}" help:"${harnesses}."`
	User    bool         `xor:"scope" help:"Use your own configuration, for all repositories. This is the default."`
	Project bool         `xor:"scope" help:"Use the repository's configuration, in its base checkout."`
	DryRun  bool         `help:"Say what would change, and change nothing."`
	formatFlags
	repoFlag
}

// scope returns the configuration that the flags select, and the project, which is nil outside a repository.
func (f agentFlags) scope(a *app) (install.Scope, *repo.Project, error) {
	operator, p, err := f.openIfAny(a)
	if err != nil || !f.Project {
		return install.Scope{Harness: harness.Named(f.Harness), Home: operator.Home}, p, err
	}
	scope, err := install.InProject(a.ctx, harness.Named(f.Harness), p)
	return scope, p, err
}

// apply carries out the plan, unless this is a dry run, and prints its changes.
func (f agentFlags) apply(a *app, plan install.Plan) error {
	if !f.DryRun {
		if err := plan.Apply(); err != nil {
			return err
		}
	}
	return render(a, f.formatFlags, append([]install.Change{}, plan.Changes...), func() error {
		if len(plan.Changes) == 0 {
			a.log.Noticef("nothing to change")
		}
		would := map[bool]string{true: "would "}[f.DryRun]
		for _, change := range plan.Changes {
			if change.Action == install.Keep {
				a.log.Warnf("leaving %s as it is: fr did not write it, or it was edited since", change.Path)
			} else if err := a.printf("%s%s  %s", would, change.Action, a.shortPath(change.Path)); err != nil {
				return err
			}
		}
		return nil
	})
}

type agentInstallCmd struct {
	agentFlags
	Route bool `help:"Run the commands of a session that has a workspace in its container."`
}

func (agentInstallCmd) Help() string {
	return examples("It keeps every other setting, and running it again is safe. --project also turns the guards on for the repository.",
		"fr agent install claude --project", "fr agent install claude --route", "fr agent install codex --user --dry-run")
}

func (c agentInstallCmd) Run(a *app) error {
	scope, p, err := c.scope(a)
	if err != nil {
		return err
	}
	plan, err := scope.Install(c.Route)
	if err == nil && !c.DryRun {
		err = scope.Prepare(p, plan)
	}
	if err != nil {
		return err
	}
	if err := c.apply(a, plan); err != nil {
		return err
	}
	scope.Advise(a.ctx, a.log, p, plan, c.DryRun)
	return nil
}

type agentUninstallCmd struct{ agentFlags }

func (agentUninstallCmd) Help() string {
	return examples("It keeps any file that was edited after it was installed.",
		"fr agent uninstall claude --project")
}

func (c agentUninstallCmd) Run(a *app) error {
	scope, _, err := c.scope(a)
	if err != nil {
		return err
	}
	plan, err := scope.Uninstall()
	if err != nil {
		return err
	}
	return c.apply(a, plan)
}
