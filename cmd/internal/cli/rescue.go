package cli

import (
	"cmp"
	"os"
	"strconv"

	"fr/cmd/internal/recovery"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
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
	listing, err := rescue.List(operator.Home)
	if err != nil {
		return err
	}
	for _, unreadable := range listing.Unreadable {
		a.notes.Warnf("%v", unreadable)
	}
	rescues := []rescue.Rescue{}
	var rows [][]string
	for _, saved := range listing.Rescues {
		if here == nil || here.Git.CommonDir == saved.GitCommonDir || saved.Repo() == nil { // it may have moved here
			rescues = append(rescues, saved)
			rows = append(rows, []string{
				saved.ID, cmp.Or(saved.Branch, "(recovery)"), ago(saved.CreatedAt), strconv.Itoa(saved.Files), strconv.Itoa(saved.Commits), a.shortPath(saved.RepoRoot),
			})
		}
	}
	return render(a, c.formatFlags, rescues, func() error {
		if len(rows) == 0 {
			a.notes.Noticef("there is no rescue")
			return nil
		}
		return a.table([]string{"ID", "BRANCH", "SAVED", "FILES", "COMMITS", "REPOSITORY"}, rows)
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
	saved, err := c.find(a, operator)
	if err != nil {
		return err
	}
	into, err := c.target(a, operator, saved)
	if err != nil {
		return err
	}
	restored, err := rescue.Restore(a.ctx, saved, saved.Repo(), into)
	if err != nil {
		return err
	}
	return a.showRestored(saved, into.Dir, restored)
}

func (c rescueRestoreCmd) find(a *app, operator repo.Operator) (rescue.Rescue, error) {
	listing, err := rescue.List(operator.Home)
	switch {
	case err != nil:
		return rescue.Rescue{}, err
	case c.ID != nil && c.Branch != "":
		return rescue.Rescue{}, refusal.New(refusal.Usage, "an id and --branch each name a rescue").Then("give one of them")
	case c.ID != nil:
		return listing.Find(*c.ID)
	}
	p, err := c.open(a)
	if err != nil {
		return rescue.Rescue{}, err
	}
	here, _ := p.Home.Enclosing(p.Dir)
	branch := cmp.Or(string(c.Branch), here.Branch)
	if branch == "" {
		return rescue.Rescue{}, refusal.New(refusal.Usage, "no rescue is named").Then("give --branch, or an id from `fr isolation rescue list`")
	}
	return listing.Newest(p.Git, branch)
}

func (c rescueRestoreCmd) target(a *app, operator repo.Operator, saved rescue.Rescue) (gitops.Checkout, error) {
	if c.To != "" {
		return a.checkoutAt(operator, c.To)
	}
	if saved.Branch == "" {
		dir, err := repo.RealDir(saved.Worktree)
		if err != nil {
			return gitops.Checkout{}, refusal.New(refusal.NoWorktree, "rescue %s is from a recovery worktree that is gone", saved.ID).
				Then("name a folder: fr isolation rescue restore %s --to DIR", saved.ID)
		}
		return gitops.Checkout{Dir: dir}, nil
	}
	p, err := operator.Open(a.ctx, saved.RepoRoot)
	if err != nil || p.Git.CommonDir != saved.GitCommonDir {
		return gitops.Checkout{}, refusal.New(refusal.NoRepository, "the repository of rescue %s is no longer at %s", saved.ID, saved.RepoRoot).
			Then("name a folder: fr isolation rescue restore %s --to DIR", saved.ID)
	}
	w, err := workspace.Named(p, saved.Branch)
	if workspace.IsAbsent(err) {
		a.notes.Noticef("%s has no workspace to restore into, so one is brought up", saved.Branch)
		w, err = workspace.Up(a.ctx, p, workspace.Request{Request: branch.Request{Branch: saved.Branch}, Session: session.Calling()})
	}
	if err == nil {
		err = w.Whole()
	}
	if err != nil {
		return gitops.Checkout{}, err
	}
	return p.Checkout(a.ctx, w.Record)
}

// checkoutAt makes a folder if need be. The result has a GitDir only for the top of a checkout.
func (a *app) checkoutAt(operator repo.Operator, dir string) (gitops.Checkout, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return gitops.Checkout{}, refusal.New(refusal.BadPath, "%s can't be a folder", dir).Because(err).Then("name another with --to")
	}
	dir, err := repo.RealDir(dir)
	if _, inRecovery := recovery.Enclosing(operator.Home, dir); err != nil || inRecovery {
		return gitops.Checkout{Dir: dir}, err
	}
	p, err := operator.Open(a.ctx, dir)
	if err != nil || p.Git.Here.Dir != dir {
		return gitops.Checkout{Dir: dir}, nil //nolint:nilerr // as a plain folder, nothing in it is replaced
	}
	if _, inWorkspace := operator.Home.Enclosing(dir); inWorkspace {
		return p.Git.Guard(a.ctx, p.Git.Here)
	}
	return p.Git.Here, nil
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
	a.notes.Noticef("rescue %s: %s written to %s, %d there already", saved.ID, ui.Count(len(restored.Written), "file"), dir, len(restored.Same))
	if len(restored.Deleted) > 0 {
		a.notes.Noticef("these had been deleted in the worktree, and are not deleted again: %s", ui.Few(restored.Deleted))
	}
	if len(restored.Conflicts)+len(restored.Homeless) == 0 {
		return nil
	}
	if len(restored.Conflicts) > 0 {
		a.notes.Warnf("each conflict is left as it is; the saved version is in %s", restored.CopiesIn)
	}
	if len(restored.Homeless) > 0 {
		a.notes.Warnf("its commits were not restored, since their repository is no longer at %s; give the top folder of a clone of it with --to", saved.RepoRoot)
	}
	return exitCode(exitNegative)
}
