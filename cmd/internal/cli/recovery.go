package cli

import (
	"cmp"
	"slices"
	"strings"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/runner"
)

type recoveryCmd struct {
	Run     recoveryRunCmd     `cmd:"" help:"Run a command on a snapshot of this checkout."`
	List    recoveryListCmd    `cmd:"" aliases:"ls" help:"List the results that are not yet merged, kept or discarded."`
	Inspect recoveryInspectCmd `cmd:"" help:"Show what a run changed."`
	Merge   recoveryMergeCmd   `cmd:"" help:"Apply a result to the checkout that it came from."`
	Keep    recoveryKeepCmd    `cmd:"" help:"Put a result on a new branch."`
	Discard recoveryDiscardCmd `cmd:"" help:"Drop a result."`
	Undo    recoveryUndoCmd    `cmd:"" help:"Undo a merge or a discard."`
}

func (recoveryCmd) Help() string {
	return examples("", "fr recovery run -- npx prettier --write .", "fr recovery inspect --patch", "fr recovery merge")
}

func recoveryIDs(_ *app, p *repo.Project) (ids []string) {
	listing, _ := recovery.Stored(p.Home)
	for _, record := range listing.Records {
		if record.GitCommonDir == p.Git.CommonDir {
			ids = append(ids, record.ID)
		}
	}
	return ids
}

// recoveryArg is embedded by every command that acts on one recovery.
type recoveryArg struct {
	ID *string `arg:"" optional:"" complete:"recoveries" help:"The recovery's id, or a unique prefix of it. Optional if there is only one."`
}

// id returns the id that was given, or else the implied one. An empty id, as from an unset shell variable, implies none.
func (c recoveryArg) id(a *app, manager recovery.Manager, verb recovery.Verb) (string, error) {
	if c.ID != nil {
		return *c.ID, nil
	}
	return manager.Implied(a.ctx, ".", verb)
}

type recoveryListCmd struct {
	All bool `help:"Include the runs that changed nothing, or were merged, kept or discarded."`
	repoFlag
	formatFlags
}

func (recoveryListCmd) Help() string {
	return examples("Outside a repository, it lists the recoveries of all repositories.",
		"fr recovery list --all --format json")
}

func (c recoveryListCmd) Run(a *app, manager recovery.Manager) error {
	summaries, err := manager.List(a.ctx, cmp.Or(c.Repo, "."), c.All)
	if err != nil {
		return err
	}
	if !c.All && !c.wantsJSON() { // scripts take the id of any run from the JSON
		summaries = slices.DeleteFunc(summaries, func(s recovery.Summary) bool { return s.Unchanged })
	}
	return table[recovery.Summary]{
		header: []string{"ID", "STATE", "STARTED", "SOURCE", "COMMAND"},
		row: func(s recovery.Summary) []string {
			return []string{s.ID, string(s.State), ago(s.CreatedAt), a.shortPath(s.Source), runner.Join(s.Command...)}
		},
		ifEmpty: "no recovery awaits a decision",
	}.render(a, c.formatFlags, summaries)
}

type recoveryMergeCmd struct {
	recoveryArg
	ThreeWay bool `help:"Merge even if the source checkout has changed, unless the changes conflict."`
	DryRun   bool `help:"Say what would be written, and write nothing."`
	formatFlags
}

func (recoveryMergeCmd) Help() string {
	return examples("It writes all files or none, and does not change the index. It refuses if the source checkout has changed since "+
		"the run began.",
		"fr recovery merge", "fr recovery merge 3fa9 --three-way --dry-run")
}

func (c recoveryMergeCmd) Run(a *app, manager recovery.Manager) error {
	id, err := c.id(a, manager, recovery.MergeVerb)
	if err != nil {
		return err
	}
	merge, err := manager.Merge(a.ctx, id, recovery.MergeOptions{ThreeWay: c.ThreeWay, DryRun: c.DryRun})
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, merge, func() error {
		for _, change := range merge.Changes {
			if err := a.printf("%-8s  %s", change.Kind, change.Path); err != nil {
				return err
			}
		}
		files := ui.Count(len(merge.Changes), "file")
		if c.DryRun {
			return a.printf("would merge recovery %s into %s: %s", merge.ID, merge.Source, files)
		}
		defer a.log.Noticef("`fr recovery undo %s` reverts this merge", merge.ID)
		return a.printf("merged recovery %s into %s: %s", merge.ID, merge.Source, files)
	})
}

type recoveryKeepCmd struct {
	recoveryArg
	Branch branchName `arg:"" optional:"" help:"The new branch. The default is recovery/ID."`
	formatFlags
}

func (recoveryKeepCmd) Help() string {
	return examples("The branch gets the commits that the run made, then one more commit with all other changes, including your "+
		"uncommitted work. A branch with a slash in its name may be given without the id.",
		"fr recovery keep try/prettier", "fr recovery keep 3fa9 prettier")
}

func (c recoveryKeepCmd) Run(a *app, manager recovery.Manager) error {
	if c.Branch == "" && strings.Contains(valueOf(c.ID), "/") { // no id has a slash
		c.ID, c.Branch = nil, branchName(*c.ID)
	}
	id, err := c.id(a, manager, recovery.KeepVerb)
	if err != nil {
		return err
	}
	kept, err := manager.Keep(a.ctx, id, string(c.Branch))
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, kept, func() error { return a.printf("kept recovery %s on branch %s", kept.ID, kept.Branch) })
}

type recoveryDiscardCmd struct {
	recoveryArg
	formatFlags
}

func (recoveryDiscardCmd) Help() string {
	return examples("`fr recovery undo` can restore the result for 30 days.",
		"fr recovery discard", "fr recovery discard 3fa9")
}

func (c recoveryDiscardCmd) Run(a *app, manager recovery.Manager) error {
	id, err := c.id(a, manager, recovery.DiscardVerb)
	if err != nil {
		return err
	}
	discarded, err := manager.Discard(a.ctx, id)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, discarded, func() error {
		defer a.log.Noticef("`fr recovery undo %s` restores it", discarded.ID)
		return a.printf("discarded recovery %s", discarded.ID)
	})
}

type recoveryUndoCmd struct {
	recoveryArg
	formatFlags
}

func (recoveryUndoCmd) Help() string {
	return examples("A merge can be undone only while the merged files are unchanged. The recovery is then open again.",
		"fr recovery undo 3fa9")
}

func (c recoveryUndoCmd) Run(a *app, manager recovery.Manager) error {
	id, err := c.id(a, manager, recovery.UndoVerb)
	if err != nil {
		return err
	}
	undone, err := manager.Undo(a.ctx, id)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, undone.Summary, func() error {
		if undone.PreviousState == recovery.Merged {
			return a.printf("took the merge out of %s; recovery %s is open again", undone.Source, undone.ID)
		}
		return a.printf("recovery %s is open again", undone.ID)
	})
}
