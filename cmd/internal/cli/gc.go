package cli

import (
	"cmp"
	"slices"

	"fr/cmd/internal/cleanup/gc"
	"fr/cmd/internal/refusal"
)

type gcCmd struct {
	Repo           *string `placeholder:"PATH" help:"Sweep only this repository. The default is all of them."`
	DryRun         bool    `help:"Say what would happen, and change nothing."`
	DeleteBranches bool    `help:"Also delete the landed branch of each workspace that it removes."`
	Detached       bool    `hidden:""`
	formatFlags
}

func (gcCmd) Help() string {
	return examples("`up` and `down` start it in the background, unless FR_NO_AUTO_GC=1. It removes only what belongs to this fr home "+
		"(~/.cache/fr).",
		"fr gc --dry-run", "fr gc --delete-branches")
}

func (c gcCmd) Run(a *app) error {
	if c.Detached {
		operator, err := a.operator()
		if err != nil {
			return err
		}
		return gc.RunDetached(a.ctx, operator)
	}
	var only repoFlag
	if c.Repo != nil {
		only.Repo = *c.Repo
		if only.Repo == "" { // an unset shell variable must not extend the sweep to all repositories
			return refusal.New(refusal.BadPath, "--repo is empty").Then("name a repository, or leave the flag out to sweep all")
		}
	}
	operator, here, err := only.openIfAny(a)
	if err != nil {
		return err
	}
	sweep := gc.Sweep{Operator: operator, Here: here, OnlyHere: c.Repo != nil, DryRun: c.DryRun, DeleteBranches: c.DeleteBranches}
	rows, err := sweep.Run(a.ctx)
	if err != nil {
		return err
	}
	err = table[gc.Row]{
		header: []string{"WORKSPACE", "VERDICT", "ACTION", "DETAIL"},
		row: func(row gc.Row) []string {
			name := cmp.Or(row.Branch, a.shortPath(row.Worktree), "-")
			isNamesake := func(other gc.Row) bool { return other.Branch == name && other.Worktree != row.Worktree }
			if isTerminal(a.Out) && row.Worktree != "" && slices.ContainsFunc(rows, isNamesake) { // in another repository
				name = a.shortPath(row.Worktree)
			}
			return []string{name, string(row.Verdict), string(row.Action), row.Detail}
		},
		ifEmpty: "nothing to sweep",
	}.render(a, c.formatFlags, rows)
	if err == nil && slices.ContainsFunc(rows, func(row gc.Row) bool { return row.Action == gc.ReapFailed }) {
		return exitCode(exitRefused)
	}
	return err
}
