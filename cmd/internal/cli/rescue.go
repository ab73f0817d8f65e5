package cli

import (
	"cmp"
	"strconv"

	"fr/cmd/internal/cleanup/restore"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
)

type rescueCmd struct {
	List    rescueListCmd    `cmd:"" help:"Show what was saved from removed worktrees."`
	Restore rescueRestoreCmd `cmd:"" help:"Bring a rescue back."`
}

func (rescueCmd) Help() string {
	return examples("Before fr removes a worktree, it saves the files and commits that would be lost, for 30 days.",
		"fr isolation rescue list", "fr isolation rescue restore --branch feat/login")
}

func rescueIDs(_ *app, p *repo.Project) (ids []string) {
	listing, _ := rescue.List(p.Home)
	for _, saved := range listing.Rescues {
		ids = append(ids, saved.ID)
	}
	return ids
}

type rescueListCmd struct {
	repoFlag
	formatFlags
}

func (rescueListCmd) Help() string {
	return examples("Outside a repository it shows the rescues of all.", "fr isolation rescue list --format json")
}

func (c rescueListCmd) Run(a *app) error {
	operator, here, err := c.openIfAny(a)
	if err != nil {
		return err
	}
	rescues, err := restore.List(operator, here)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, saved := range rescues {
		rows = append(rows, []string{
			saved.ID, cmp.Or(saved.Branch, "(recovery)"), ago(saved.CreatedAt),
			strconv.Itoa(saved.Files), strconv.Itoa(saved.Commits), a.shortPath(saved.RepoRoot),
		})
	}
	return render(a, c.formatFlags, rescues, func() error {
		if len(rows) == 0 {
			a.log.Noticef("there is no rescue")
			return nil
		}
		return ui.Table(a.Out, []string{"ID", "BRANCH", "SAVED", "FILES", "COMMITS", "REPOSITORY"}, rows)
	})
}

type rescueRestoreCmd struct {
	ID     *string    `arg:"" optional:"" complete:"rescues" help:"The rescue's id, or a unique start of it."`
	Branch branchName `placeholder:"BRANCH" complete:"branches" help:"Take this branch's newest rescue. The default is the current workspace's."`
	To     string     `placeholder:"DIR" help:"Restore into this folder. The default is the branch's workspace, which is brought up if need be."`
	repoFlag
}

func (rescueRestoreCmd) Help() string {
	return examples("Commits come back as rescue/ID branches. A file that holds other work is left alone, and fr then exits with 1.",
		"fr isolation rescue restore --branch feat/login", "fr isolation rescue restore 7c1e --to /tmp/look")
}

func (c rescueRestoreCmd) Run(a *app) error {
	operator, err := a.operator()
	if err != nil {
		return err
	}
	if c.ID != nil && c.Branch != "" {
		return refusal.New(refusal.Usage, "an id and --branch each name a rescue").Then("give one of them")
	}
	result, err := restore.Run(a.ctx, operator, restore.Request{ID: c.ID, Branch: string(c.Branch), Dir: cmp.Or(c.Repo, "."), To: c.To})
	if err != nil {
		return err
	}
	return a.showRestored(result.Rescue, result.Dir, result.Restored)
}

func (a *app) showRestored(saved rescue.Rescue, dir string, restored rescue.Restored) error {
	var lines []string
	for _, name := range restored.Written {
		lines = append(lines, "restored  "+name)
	}
	for _, branch := range restored.Branches {
		place := ""
		if branch.In != "." {
			place = " in " + branch.In
		}
		lines = append(lines, "branch    "+branch.Name+" at "+branch.Tip.ID.Short()+place)
	}
	for _, name := range restored.Conflicts {
		lines = append(lines, "conflict  "+name)
	}
	for _, line := range lines {
		if err := a.printf("%s", line); err != nil {
			return err
		}
	}
	a.log.Noticef("rescue %s: %s written to %s, %d there already", saved.ID, ui.Count(len(restored.Written), "file"), dir, len(restored.Same))
	if len(restored.Deleted) > 0 {
		a.log.Noticef("these had been deleted in the worktree, and are not deleted again: %s", ui.ShortList(restored.Deleted))
	}
	if len(restored.Conflicts)+len(restored.Homeless) == 0 {
		return nil
	}
	if len(restored.Conflicts) > 0 {
		a.log.Warnf("each conflict is left as it is; the saved version is in %s", restored.CopiesIn)
	}
	if len(restored.Homeless) > 0 {
		a.log.Warnf("its commits were not restored, since their repository is no longer at %s; give the top folder of a clone of it with --to", saved.RepoRoot)
	}
	return exitCode(exitNegative)
}
