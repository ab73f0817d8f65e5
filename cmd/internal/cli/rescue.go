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
	Restore rescueRestoreCmd `cmd:"" help:"Restore the files and commits of a rescue."`
}

func (rescueCmd) Help() string {
	return examples("Before fr removes a worktree, it saves the files and commits that would be lost, and keeps them for 30 days.",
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
	return examples("Outside a repository, it lists the rescues of all repositories.",
		"fr isolation rescue list --format json")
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
	return table[rescue.Rescue]{
		header: []string{"ID", "BRANCH", "SAVED", "FILES", "COMMITS", "REPOSITORY"},
		row: func(saved rescue.Rescue) []string {
			return []string{
				saved.ID, cmp.Or(saved.Branch, "(recovery)"), ago(saved.CreatedAt),
				strconv.Itoa(saved.Files), strconv.Itoa(saved.Commits), a.shortPath(saved.RepoRoot),
			}
		},
		ifEmpty: "there is no rescue",
	}.render(a, c.formatFlags, rescues)
}

type rescueRestoreCmd struct {
	ID     *string    `arg:"" optional:"" complete:"rescues" help:"The rescue's id, or a unique prefix of it."`
	Branch branchName `placeholder:"BRANCH" complete:"branches" help:"Restore this branch's newest rescue."`
	To     string     `placeholder:"DIR" help:"Restore into this folder instead of the branch's workspace."`
	repoFlag
}

func (rescueRestoreCmd) Help() string {
	return examples("By default it restores the newest rescue of the current workspace. Files go into the branch's workspace, which "+
		"is brought up if needed, and commits become rescue/ID branches. A file that has other changes is not "+
		"overwritten, and fr then exits with 1.",
		"fr isolation rescue restore --branch feat/login", "fr isolation rescue restore 7c1e --to /tmp/look")
}

func (c rescueRestoreCmd) Run(a *app, operator repo.Operator) error {
	if c.ID != nil && c.Branch != "" {
		return refusal.New(refusal.Usage, "both an id and --branch were given").Then("give only one of them")
	}
	result, err := restore.Run(a.ctx, operator, restore.Request{ID: c.ID, Branch: string(c.Branch), Dir: cmp.Or(c.Repo, "."), To: c.To})
	if err != nil {
		return err
	}
	for _, name := range result.Resumable {
		a.log.Noticef("%s's conversations are back; `fr run %[1]s %s --inside` goes on with the last", name, result.Rescue.Branch)
	}
	if folder := result.Rescue.Conversations(); folder != "" && len(result.Resumable) == 0 {
		a.log.Noticef("the agents' conversations are in %s", folder)
	}
	if result.UndoCommand != "" {
		defer a.log.Noticef("its last checkpoint is back too; `%s` goes there", result.UndoCommand)
	}
	return a.printRestored(result.Rescue, result.Dir, result.Restored)
}

func (a *app) printRestored(saved rescue.Rescue, dir string, restored rescue.Restored) error {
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
	if err := a.printLines(lines); err != nil {
		return err
	}
	a.log.Noticef("rescue %s: %s written to %s, %d there already",
		saved.ID, ui.Count(len(restored.Written), "file"), dir, len(restored.Same))
	if len(restored.Deleted) > 0 {
		a.log.Noticef("these files had been deleted in the worktree, but restore never deletes a file: %s", ui.ShortList(restored.Deleted))
	}
	if restored.LargeIn != "" {
		a.log.Noticef("ignored files that were too large to copy are in %s; move what you need", restored.LargeIn)
	}
	if len(restored.Conflicts) > 0 {
		a.log.Warnf("the conflicting files were not overwritten; their saved versions are in %s", restored.CopiesIn)
	}
	if len(restored.UnrestoredTips) > 0 {
		a.log.Warnf("its commits were not restored, because their repository is no longer at %s; "+
			"run this again with --to set to the top folder of a clone of that repository", saved.RepoRoot)
	}
	return negativeIf(len(restored.Conflicts)+len(restored.UnrestoredTips) > 0)
}
