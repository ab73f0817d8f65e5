package cli

import (
	"cmp"
	"slices"

	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
)

type gcCmd struct {
	Repo     *string `placeholder:"PATH" help:"Sweep only this repository. The default is all of them."`
	DryRun   bool    `help:"Say what would happen, and change nothing."`
	Detached bool    `hidden:""`
	formatFlags
}

func (gcCmd) Help() string {
	return examples("`up` and `down` start it in the background, unless FR_NO_AUTO_GC=1. It touches only what this fr home made.",
		"fr isolation gc --dry-run")
}

func (c gcCmd) Run(a *app) error {
	if c.Detached {
		return c.detached(a)
	}
	var only repoFlag
	if c.Repo != nil {
		if only.Repo = *c.Repo; only.Repo == "" { // an unset variable must not widen the sweep
			return refusal.New(refusal.BadPath, "--repo is empty").Then("name a repository, or leave the flag out to sweep all")
		}
	}
	operator, here, err := only.openIfAny(a)
	if err != nil {
		return err
	}
	rows, err := gc.Sweep{Operator: operator, Here: here, OnlyHere: c.Repo != nil, DryRun: c.DryRun}.Run(a.ctx)
	if err != nil {
		return err
	}
	err = render(a, c.formatFlags, rows, func() error {
		if len(rows) == 0 {
			a.log.Noticef("nothing to sweep")
			return nil
		}
		cells := make([][]string, len(rows))
		for i, row := range rows {
			cells[i] = []string{cmp.Or(row.Branch, a.shortPath(row.Worktree), "-"), string(row.Verdict), string(row.Action), row.Detail}
		}
		return ui.Table(a.Out, []string{"WORKSPACE", "VERDICT", "ACTION", "DETAIL"}, cells)
	})
	if err == nil && slices.ContainsFunc(rows, func(row gc.Row) bool { return row.Action == gc.ReapFailed }) {
		return exitCode(exitRefused)
	}
	return err
}

func (gcCmd) detached(a *app) error {
	operator, err := a.operator()
	if err != nil {
		return err
	}
	return gc.RunDetached(a.ctx, operator)
}
