package cli

import (
	"cmp"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/runner"
)

type recoveryCmd struct {
	Run     recoveryRunCmd     `cmd:"" help:"Run a command on a snapshot of this checkout."`
	List    recoveryListCmd    `cmd:"" help:"Show the results that await a decision."`
	Inspect recoveryInspectCmd `cmd:"" help:"Show what a run changed."`
	Merge   recoveryMergeCmd   `cmd:"" help:"Write a result to the working tree that it came from."`
	Keep    recoveryKeepCmd    `cmd:"" help:"Put a result on a new branch."`
	Discard recoveryDiscardCmd `cmd:"" help:"Drop a result."`
	Undo    recoveryUndoCmd    `cmd:"" help:"Take back a merge or a discard."`
}

func (recoveryCmd) Help() string {
	return examples("", "fr recovery run -- npx prettier --write .", "fr recovery inspect 3fa9 --patch", "fr recovery merge 3fa9")
}

func (a *app) recoveries() (recovery.Manager, error) {
	operator, err := a.operator()
	return recovery.Manager{Operator: operator, AskTrust: a.trustAsker()}, err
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

// recoveryArg is for each command that acts on one recovery.
type recoveryArg struct {
	ID string `arg:"" complete:"recoveries" help:"The recovery's id, or a unique start of it."`
}

type recoveryListCmd struct {
	All bool `help:"Include those that were merged, kept or discarded."`
	repoFlag
	formatFlags
}

func (recoveryListCmd) Help() string {
	return examples("Outside a repository it shows the recoveries of all.", "fr recovery list --all --format json")
}

func (c recoveryListCmd) Run(a *app) error {
	manager, err := a.recoveries()
	if err != nil {
		return err
	}
	summaries, err := manager.List(a.ctx, cmp.Or(c.Repo, "."), c.All)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, summaries, func() error {
		if len(summaries) == 0 {
			a.log.Noticef("no recovery awaits a decision")
			return nil
		}
		rows := make([][]string, len(summaries))
		for i, s := range summaries {
			rows[i] = []string{s.ID, string(s.State), ago(s.CreatedAt), a.shortPath(s.Source), runner.Join(s.Command...)}
		}
		return ui.Table(a.Out, []string{"ID", "STATE", "STARTED", "SOURCE", "COMMAND"}, rows)
	})
}

type recoveryMergeCmd struct {
	recoveryArg
	ThreeWay bool `help:"Merge although the source has changed, unless the changes conflict."`
	DryRun   bool `help:"Say what would be written, and write nothing."`
	formatFlags
}

func (recoveryMergeCmd) Help() string {
	return examples("It writes all files or none, and leaves the index alone. It refuses if the source has changed since the run began.",
		"fr recovery merge 3fa9", "fr recovery merge 3fa9 --three-way --dry-run")
}

func (c recoveryMergeCmd) Run(a *app) error {
	manager, err := a.recoveries()
	if err != nil {
		return err
	}
	merge, err := manager.Merge(a.ctx, c.ID, recovery.MergeOptions{ThreeWay: c.ThreeWay, DryRun: c.DryRun})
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
		defer a.log.Noticef("`fr recovery undo %s` takes it back", merge.ID)
		return a.printf("merged recovery %s into %s: %s", merge.ID, merge.Source, files)
	})
}

type recoveryKeepCmd struct {
	recoveryArg
	Branch branchName `arg:"" optional:"" help:"The new branch. The default is recovery/ID."`
	formatFlags
}

func (recoveryKeepCmd) Help() string {
	return examples("The branch has the run's own commits, then one with all else, your uncommitted work included.", "fr recovery keep 3fa9 try/prettier")
}

func (c recoveryKeepCmd) Run(a *app) error {
	manager, err := a.recoveries()
	if err != nil {
		return err
	}
	kept, err := manager.Keep(a.ctx, c.ID, string(c.Branch))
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
	return examples("`undo` brings the result back for 30 days.", "fr recovery discard 3fa9")
}

func (c recoveryDiscardCmd) Run(a *app) error {
	manager, err := a.recoveries()
	if err != nil {
		return err
	}
	discarded, err := manager.Discard(a.ctx, c.ID)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, discarded, func() error {
		defer a.log.Noticef("`fr recovery undo %s` brings it back", discarded.ID)
		return a.printf("discarded recovery %s", discarded.ID)
	})
}

type recoveryUndoCmd struct {
	recoveryArg
	formatFlags
}

func (recoveryUndoCmd) Help() string {
	return examples("A merge is taken back only while its files are as it left them. The recovery is then open again.", "fr recovery undo 3fa9")
}

func (c recoveryUndoCmd) Run(a *app) error {
	manager, err := a.recoveries()
	if err != nil {
		return err
	}
	undone, err := manager.Undo(a.ctx, c.ID)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, undone.Summary, func() error {
		if undone.Was == recovery.Merged {
			return a.printf("took the merge out of %s; recovery %s is open again", undone.Source, undone.ID)
		}
		return a.printf("recovery %s is open again", undone.ID)
	})
}
