package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/container"
	"fr/cmd/internal/container/template"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/worktree/clone"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// This file has both ends of a fork: the copy of its source, and the checkout that is made from that.

// Fork is what a new workspace is a copy of.
type Fork struct {
	Source   Workspace
	Template template.Template
	// Base is a record with the base that the source had when it was copied.
	Base state.Record
}

func (w Workspace) templates() template.Store { return template.Store{Home: w.Project.Home} }

// Capture copies the workspace into a template with that id, whose lock the caller holds. Its containers are paused meanwhile.
func (w Workspace) Capture(ctx context.Context, id string) (t template.Template, _ error) {
	_, err := w.locked(ctx, func(w Workspace) (_ Outcome, err error) {
		if err := w.checkForkable(ctx); err != nil {
			return "", err
		}
		t = template.Template{
			ID: id, Use: template.Fork, RepoRoot: w.Record.RepoRoot, GitCommonDir: w.Project.Git.CommonDir, Profile: w.Record.Profile,
			Worktree: w.Record.Worktree,
		}
		checkout, err := w.Project.Checkout(ctx, w.Record)
		if err != nil {
			return "", err
		}
		var head gitops.OID
		copyFiles := func(t template.Template) (size int64, err error) {
			if head, err = w.saveIndex(ctx, t, checkout); err != nil {
				return 0, err
			}
			return w.saveFiles(ctx, t, checkout)
		}
		if w.hasContainer() {
			t, err = w.container().Capture(ctx, t, copyFiles)
		} else if t, err = w.templates().Begin(t); err == nil {
			_, err = copyFiles(t)
		}
		if t.Commit = head; err == nil {
			t.Unreviewed, _, err = w.Unreviewed(ctx)
			err = errors.Join(err, w.container().SaveNetwork(&t))
		}
		return "", t.Settle(ctx, err)
	})
	return t, err
}

func (w Workspace) checkForkable(ctx context.Context) error {
	if !w.Record.Mode().OwnsWorktree() {
		return refusal.New(refusal.WrongMode, "the workspace of %s is in a container that is not fr's, and can't be forked",
			w.Record.Branch).
			Then("start another job from its branch")
	}
	if w.isOnCluster() {
		return refusal.New(refusal.NotOnCluster, "the workspace of %s is on a cluster, and can't be forked", w.Record.Branch).
			Then("commit its work, and run `fr up NEW --base %s --cluster %s`", w.Record.Branch, w.Record.Cluster.Name)
	}
	number, err := w.Project.CopiedPR(ctx, w.Record)
	if err == nil && number != 0 { // a fork would lack the limits on what a PR's code can reach
		return refusal.New(refusal.Untrusted, "%s is a copy of someone's PR, and can't be forked", w.Record.Branch).
			Then("once you have read it, start from its commits with `fr up NEW --base %s`", w.Record.Branch)
	}
	return errors.Join(err, w.CheckReady())
}

// belongsToOneWorkspace reports whether a name in a worktree is left out of its forks.
func belongsToOneWorkspace(name string) bool {
	return name == ".git" || name == state.MarkerName || name == harness.Claude.WorktreesDir ||
		(path.Dir(path.Dir(name)) == "." && ignored.IsEvidence(name))
}

// saveIndex copies the index and the sparse checkout as the container's git sees them, and returns HEAD.
func (w Workspace) saveIndex(ctx context.Context, t template.Template, checkout gitops.Checkout) (gitops.OID, error) {
	if err := w.SyncGit(ctx); err != nil {
		return "", err
	} else if checkout.GitDir == "" {
		return "", errUnregistered
	}
	if operation, err := checkout.Unfinished(); err != nil {
		return "", err
	} else if operation != gitops.NoOperation {
		return "",
			refusal.New(refusal.NotFinished, "%s is in the middle of a git %s, which a fork can't go on with", w.Record.Branch, operation).
				Then("finish or abort that, and run the command again")
	}
	head, err := checkout.StoredHead(ctx)
	if err == nil && head == "" {
		return "", refusal.New(refusal.NoCommits, "what is checked out in %s has no commit", w.Record.Branch).Then("make one")
	}
	if err := errors.Join(err, os.MkdirAll(t.Index(), 0o700), copySparse(ctx, checkout.GitDir, t.Index())); err != nil {
		return "", err
	}
	return head, gitops.Checkout{GitDir: t.Index()}.CopyIndex(ctx, checkout, nil)
}

// draft gives the record of a fork the base of its source, so that the two show the same change.
func (f Fork) draft(record *state.Record) {
	source := f.Base
	record.ForkedFrom, record.Template = f.Source.Record.Branch, f.Template.ID
	record.BaseSHA, record.Profile = source.BaseSHA, source.Profile
	record.Parent, record.Grandparents, record.ParentSHA = source.Parent, source.Grandparents, source.ParentSHA
	record.ParentLasts, record.ParentOnUpstream = source.ParentLasts, source.ParentOnUpstream
}

// NeedsTemplate reports whether the workspace is a fork that is not finished.
func (w Workspace) NeedsTemplate() bool {
	_, needed := w.container().Origin()
	return w.Record.Template != "" && (needed || w.Record.Pending)
}

// RemoveUnusedTemplate removes the template of some forks, unless one is still to be finished from it, or `fr fork` is using it.
func RemoveUnusedTemplate(ctx context.Context, p *repo.Project, id string) {
	store := template.Store{Home: p.Home}
	lock, _ := store.TryLock(id) // gc removes what this can't
	if lock == nil {
		return
	}
	defer lock.Release()
	all, err := List(p)
	if err != nil || slices.ContainsFunc(all, func(w Workspace) bool { return w.Record.Template == id && w.NeedsTemplate() }) {
		return
	}
	t, err := store.Get(id)
	if err == nil {
		err = t.Remove(ctx)
	}
	if err != nil {
		p.Log.Tracef("left for gc: %v", err)
	}
}

// isFilledFork reports whether the worktree has got its files from a fork's source.
func (w Workspace) isFilledFork() bool {
	start, _ := w.container().Origin()
	return w.Record.Template != "" && start == container.ForkStart
}

// unfilledFork returns the template of a fork whose worktree is not finished.
func (w Workspace) unfilledFork() (template.Template, bool, error) {
	if w.Record.Template == "" || !w.Record.Pending {
		return template.Template{}, false, nil
	}
	t, err := w.templates().Get(w.Record.Template)
	return t, err == nil && t.Whole, err
}

// planFork starts the branch of a fork at its source's commit. It reports false for any other workspace, or if an earlier run made the
// branch.
func (w Workspace) planFork(request Request, known gitops.Branches) (_ branch.Plan, isFork bool, _ error) {
	t, isFork, err := w.unfilledFork()
	source := w.Record.ForkedFrom
	if request.Fork != nil {
		t, isFork, source = request.Fork.Template, true, request.Fork.Source.Record.Branch
	}
	if known.Local[request.Branch] != "" && request.Fork != nil {
		return branch.Plan{}, true,
			refusal.New(refusal.BranchExists, "the branch %s exists", request.Branch).Then("choose a new name for the fork")
	}
	return branch.Plan{Kind: branch.Fresh, Commit: t.Commit, From: "the workspace of " + source}, isFork &&
		known.Local[request.Branch] == "", err
}

// fillFork gives the worktree of a fork its source's files and index. It reports false for any other worktree.
func (w *Workspace) fillFork(ctx context.Context, checkout gitops.Checkout) (bool, error) {
	t, isFork, err := w.unfilledFork()
	if !isFork {
		if w.NeedsTemplate() && err == nil {
			w.Project.Log.Warnf("the copy of %s that %s was to be made from is gone, so it gets none of the uncommitted files",
				w.Record.ForkedFrom, w.Record.Branch)
			err = clone.ClearUnfinished(checkout.Dir)
		}
		return false, err
	}
	if err := clone.Into(ctx, t.Files(), checkout.Dir); err != nil {
		return true, fmt.Errorf("copy the files of %s: %w", w.Record.ForkedFrom, err)
	}
	if !w.hasContainer() { // a container has the worktree at the same path as its source did
		err = ignored.Relocate(checkout.Dir, t.Worktree)
	}
	err = errors.Join(err, safefs.RemoveFile(path.Join(checkout.GitDir, "index.lock")), copySparse(ctx, t.Index(), checkout.GitDir))
	if err := errors.Join(err, checkout.CopyIndex(ctx, gitops.Checkout{GitDir: t.Index()}, nil), checkout.RefreshIndex(ctx)); err != nil {
		return true, err
	}
	return true, errors.Join(w.container().LeaveNetworkToProfile(ctx, t), w.container().BeginFork(t, w.hasContainer()))
}

// inherit gives a fork the limits that its source had: its closed network, and its need for the operator's review. It is called before
// the record is stored, so that no fork is ever without them.
func (w Workspace) inherit(ctx context.Context, t template.Template) error {
	if w.hasContainer() {
		if err := w.container().CheckNoOldVolumes(ctx); err != nil {
			return err
		}
	}
	err := errors.Join(w.writeLocator(gitops.Checkout{}), w.Runtime().Touch(), w.container().InheritNetwork(t))
	if t.Unreviewed {
		err = errors.Join(err, safefs.Touch(w.Runtime().File(unreviewedFile)))
	}
	return err
}
