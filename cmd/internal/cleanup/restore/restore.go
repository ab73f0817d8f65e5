// Package restore implements `rescue list` and `rescue restore`: it finds a rescue, and chooses the folder to restore
// it into.
package restore

import (
	"cmp"
	"context"
	"errors"
	"os"

	"fr/cmd/internal/config"
	"fr/cmd/internal/recovery"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state"
)

// List returns the rescues of a repository, or of all if here is nil. It warns of each one that can't be read.
func List(operator repo.Operator, here *repo.Project) ([]rescue.Rescue, error) {
	listing, err := rescue.List(operator.Home)
	for _, unreadable := range listing.Unreadable {
		operator.Log.Warnf("%v", unreadable)
	}
	rescues := []rescue.Rescue{}
	for _, saved := range listing.Rescues {
		// A rescue whose repository is missing is listed too, because here may be that repository after a move.
		if here == nil || here.Git.CommonDir == saved.GitCommonDir || saved.Repo() == nil {
			rescues = append(rescues, saved)
		}
	}
	return rescues, err
}

// Request names a rescue, and the folder to restore it into.
type Request struct {
	// ID is the rescue's id, or a unique prefix of it. If it is nil, the newest rescue of Branch is restored.
	ID *string
	// Branch is "" for the branch of the workspace that contains Dir.
	Branch string
	// Dir is a folder of the repository.
	Dir string
	// To is the folder to restore into, or "" for the place that the rescue came from.
	To string
}

// Result is what was restored, and into which folder.
type Result struct {
	Rescue   rescue.Rescue
	Dir      string
	Restored rescue.Restored
	// Resumable names the harnesses whose conversations are back in the workspace.
	Resumable []string
	// UndoCommand goes back to the rescue's checkpoint. It is "" unless that has been added to a workspace.
	UndoCommand string
}

// Run restores the requested rescue.
func Run(ctx context.Context, operator repo.Operator, request Request) (Result, error) {
	saved, err := find(ctx, operator, request)
	if err != nil {
		return Result{}, err
	}
	var into gitops.Checkout
	if request.To != "" {
		into, err = checkoutAt(ctx, operator, request.To)
	} else {
		into, err = originalCheckout(ctx, operator, saved)
	}
	if err != nil {
		return Result{}, err
	}
	restored, err := rescue.Restore(ctx, saved, saved.Repo(), into)
	result := Result{Rescue: saved, Dir: into.Dir, Restored: restored}
	locator, inWorkspace := operator.Home.Enclosing(into.Dir)
	if err == nil && inWorkspace && saved.Conversations() != "" {
		result.Resumable, err = restoreConversations(ctx, operator, locator, saved)
	}
	if err == nil && locator.Worktree == into.Dir && locator.GitCommonDir == saved.GitCommonDir && saved.Checkpoint() != "" {
		result.UndoCommand, err = restoreCheckpoint(ctx, operator, locator, saved)
	}
	return result, err
}

func restoreCheckpoint(ctx context.Context, operator repo.Operator, locator state.Locator, saved rescue.Rescue) (string, error) {
	w, err := workspace.ForBranch(operator.ProjectAt(locator.GitCommonDir), locator.Branch)
	if err != nil {
		return "", err
	}
	id, err := checkpoint.Of(w).Adopt(ctx, saved)
	if err != nil || id == 0 {
		operator.Log.Warnf("the rescue's checkpoint was not restored: %s", ui.OneLine(cmp.Or(err, errors.New("it is damaged"))))
		return "", context.Cause(ctx)
	}
	return checkpoint.Of(w).CommandLine("undo", id.String()), nil
}

// restoreConversations also marks the workspace as unreviewed, since the files that it has just got are an unattended agent's.
func restoreConversations(ctx context.Context, operator repo.Operator, locator state.Locator, saved rescue.Rescue) ([]string, error) {
	w, err := workspace.ForBranch(operator.ProjectAt(locator.GitCommonDir), locator.Branch)
	if err == nil {
		err = w.MarkUnreviewed(ctx)
	}
	if err != nil || !w.Record.Mode().HasContainer() {
		return nil, err
	} else if err := w.Container().TakeAgentHome(ctx); err != nil {
		return nil, err
	}
	return saved.RestoreConversations(w.AgentHomes())
}

func find(ctx context.Context, operator repo.Operator, request Request) (rescue.Rescue, error) {
	listing, err := rescue.List(operator.Home)
	if err != nil {
		return rescue.Rescue{}, err
	} else if request.ID != nil {
		return listing.Find(*request.ID)
	}
	p, err := operator.Open(ctx, request.Dir)
	if err != nil {
		return rescue.Rescue{}, err
	}
	here, _ := p.Home.Enclosing(p.Dir)
	name := cmp.Or(request.Branch, here.Branch)
	if name == "" {
		return rescue.Rescue{}, refusal.New(refusal.Usage, "can't tell which rescue to restore").
			Then("give --branch, or an id from `fr isolation rescue list`")
	}
	// `down --delete-branch` may make two: one of the worktree, and then one of the branch.
	if all := listing.OfBranch(p.Git, name); len(all) > 1 {
		var older []string
		for _, saved := range all[1:] {
			older = append(older, saved.ID+" ("+ui.Count(saved.Files, "file")+")")
		}
		operator.Log.Noticef("%s has older rescues too, which `fr isolation rescue restore ID` brings back: %s", name, ui.ShortList(older))
	}
	return listing.Newest(p.Git, name)
}

// originalCheckout returns the checkout that a rescue came from. If the branch no longer has a workspace, it creates
// one.
func originalCheckout(ctx context.Context, operator repo.Operator, saved rescue.Rescue) (gitops.Checkout, error) {
	if saved.Branch == "" {
		dir, err := repo.RealDir(saved.Worktree)
		if err != nil {
			return gitops.Checkout{}, refusal.New(refusal.NoWorktree, "rescue %s is from a recovery worktree that is gone", saved.ID).
				Then("name a folder: fr isolation rescue restore %s --to DIR", saved.ID)
		}
		return gitops.Checkout{Dir: dir}, nil
	}
	p, err := operator.Open(ctx, saved.RepoRoot)
	if err != nil || p.Git.CommonDir != saved.GitCommonDir {
		return gitops.Checkout{}, refusal.New(refusal.NoRepository,
			"the repository of rescue %s is no longer at %s", saved.ID, saved.RepoRoot).
			Then("name a folder: fr isolation rescue restore %s --to DIR", saved.ID)
	}
	w, err := workspace.ForBranch(p, saved.Branch)
	if workspace.IsAbsent(err) {
		operator.Log.Noticef("%s has no workspace to restore into, so one is brought up", saved.Branch)
		request := workspace.Request{Request: branch.Request{Branch: saved.Branch}, Session: session.Current()}
		mode, _ := workspace.ModeForNew(p)                      // Up reports a failure
		if saved.Conversations() != "" && mode.HasContainer() { // as it was
			request.CloseNetwork, request.Profile = true, saved.Profile
		}
		settings, _ := config.LoadSettings(p.Home) // likewise
		if _, known := settings.Clusters[saved.Cluster]; known && mode.HasContainer() {
			request.Cluster = saved.Cluster
		}
		w, err = workspace.Up(ctx, p, request)
	}
	if err == nil {
		err = w.CheckReady()
	}
	if err != nil {
		return gitops.Checkout{}, err
	}
	return p.Checkout(ctx, w.Record)
}

// checkoutAt returns the checkout for --to, and creates the folder if it is missing. The result has a GitDir only if
// dir is the root of a checkout other than a recovery's.
func checkoutAt(ctx context.Context, operator repo.Operator, dir string) (gitops.Checkout, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return gitops.Checkout{}, refusal.New(refusal.BadPath, "can't create the folder %s", dir).
			Because(err).Then("name another folder with --to")
	}
	dir, err := repo.RealDir(dir)
	if _, inRecovery := recovery.Enclosing(operator.Home, dir); err != nil || inRecovery {
		return gitops.Checkout{Dir: dir}, err
	}
	p, err := operator.Open(ctx, dir)
	if err != nil || p.Git.Here.Dir != dir {
		return gitops.Checkout{Dir: dir}, nil //nolint:nilerr // it is treated as a plain folder, in which a restore replaces nothing
	}
	if _, inWorkspace := operator.Home.Enclosing(dir); inWorkspace {
		return p.Git.Harden(ctx, p.Git.Here)
	}
	return p.Git.Here, nil
}
