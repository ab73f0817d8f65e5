package cli

import (
	"cmp"
	"context"
	"errors"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/agent/install"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/runner"
	"fr/state"
)

type agentCmd struct {
	Install   agentInstallCmd   `cmd:"" help:"Give a harness fr's guards, status line and skills."`
	Uninstall agentUninstallCmd `cmd:"" help:"Take out what install added."`
}

func (agentCmd) Help() string { return examples("", "fr agent install claude --project") }

type agentFlags struct {
	Harness harness.Harness `arg:"" enum:"claude,codex,hermes,opencode" help:"claude, codex, hermes or opencode."`
	User    bool            `xor:"scope" help:"Use your own configuration, for all repositories. This is the default."`
	Project bool            `xor:"scope" help:"Use the repository's configuration, in its base checkout."`
	DryRun  bool            `help:"Say what would change, and change nothing."`
	formatFlags
	repoFlag
}

// target also returns the checkout of the current repository, or "".
func (f agentFlags) target(a *app) (target install.Target, checkout string, err error) {
	target.Harness = f.Harness
	_, p, err := f.openIfAny(a)
	if err != nil {
		return target, "", err
	}
	if p != nil {
		if checkout, err = p.Base(a.ctx); err != nil {
			return target, "", err
		}
		checkout = cmp.Or(checkout, p.Git.Here.Dir)
	}
	if !f.Project {
		return target, checkout, nil
	} else if checkout == "" {
		return target, "", refusal.New(refusal.NoRepository, "--project needs a checkout, and this folder is in none").
			Then("change to the repository, name it with --repo, or use --user")
	}
	if target.Project = checkout; install.UserOnly(f.Harness) {
		a.notes.Noticef("%s reads no project settings, so its hooks and skills are the user's, for all repositories", f.Harness)
	}
	return target, checkout, nil
}

func (f agentFlags) carryOut(a *app, plan install.Plan) error {
	if !f.DryRun {
		if err := plan.Apply(); err != nil {
			return err
		}
	}
	return render(a, f.formatFlags, append([]install.Change{}, plan.Changes...), func() error {
		if len(plan.Changes) == 0 {
			a.notes.Noticef("nothing to change")
		}
		would := map[bool]string{true: "would "}[f.DryRun]
		for _, change := range plan.Changes {
			if change.Action == install.Keep {
				a.notes.Warnf("leaving %s as it is: fr did not write it, or it was edited since", change.Path)
			} else if err := a.printf("%s%s  %s", would, change.Action, a.shortPath(change.Path)); err != nil {
				return err
			}
		}
		return nil
	})
}

type agentInstallCmd struct{ agentFlags }

func (agentInstallCmd) Help() string {
	return examples("It keeps every other setting, and running it again is safe. --project also turns the guards on for the repository.",
		"fr agent install claude --project", "fr agent install codex --user --dry-run")
}

func (c agentInstallCmd) Run(a *app) error {
	target, checkout, err := c.target(a)
	if err != nil {
		return err
	}
	plan, err := target.Install()
	if err != nil {
		return err
	}
	if err := c.carryOut(a, plan); err != nil {
		return err
	}
	if plan.KeptStatusLine {
		a.notes.Noticef("your status line stays; `fr statusline --format ansi` prints rows to add to it")
	}
	if plan.LaxJSON != "" {
		a.notes.Warnf("%s has comments or trailing commas; if the harness takes only plain JSON, it runs no hook until they are gone", plan.LaxJSON)
	}
	if _, err := runner.Find("fr"); err != nil {
		a.notes.Warnf("the hooks call fr by name, and it is not on PATH; until it is, nothing is guarded")
	}
	if !c.Project && checkout != "" && !location.OptedIn(checkout) {
		a.notes.Warnf("this repository is unguarded, as it has not opted in; run `fr init` or `fr agent install %s --project`", c.Harness)
	}
	if c.Project && !c.DryRun && len(plan.Changes) > 0 {
		a.notes.Noticef("commit the repository's new files and push them to its default branch, so that new workspaces have them too")
	}
	if c.Project && lacksProfile(a.ctx, checkout) {
		a.notes.Warnf("the agent's workspaces need a profile, and this repository has none; run `fr init`")
	}
	return nil
}

type agentUninstallCmd struct{ agentFlags }

func (agentUninstallCmd) Help() string {
	return examples("A file that was edited since it was installed stays.", "fr agent uninstall claude --project")
}

func (c agentUninstallCmd) Run(a *app) error {
	target, _, err := c.target(a)
	if err != nil {
		return err
	}
	plan, err := target.Uninstall()
	if err != nil {
		return err
	}
	return c.carryOut(a, plan)
}

func lacksProfile(ctx context.Context, checkout string) bool {
	if target, _ := workspace.NewTarget(nil); target != state.TargetDevcontainer {
		return false
	}
	_, err := profile.Resolve(ctx, profile.InFolder(checkout), profile.InFolder(checkout), "")
	refused, ok := errors.AsType[*refusal.Error](err)
	return ok && refused.Code == refusal.NoProfile
}
