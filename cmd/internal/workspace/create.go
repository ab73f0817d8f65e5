package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// create makes a workspace for a branch that has no record.
func (w *Workspace) create(ctx context.Context, request Request) error {
	chosen, err := ModeForNew(w.Project)
	if err != nil {
		return err
	} else if request.Fork != nil {
		chosen = request.Fork.Source.Record.Mode()
	}
	if request.Profile != "" && !chosen.HasContainer() {
		w.Project.Log.Warnf("--profile had no effect: the %s mode has no profiles", chosen)
	}
	if request.Cluster != "" {
		return podMode{containerMode{ownedWorktree{w}}}.create(ctx, request)
	}
	return w.inMode(chosen).create(ctx, request)
}

// createWorktree makes the record and the worktree of a new workspace, and undoes both if the checkout fails. It calls
// chooseProfile after every other check, and before it writes anything.
func (w *Workspace) createWorktree(
	ctx context.Context, request Request, m state.Mode, chooseProfile func(branch.Plan) (string, error),
) error {
	p := w.Project
	plan, err := w.planBranch(ctx, request)
	if err != nil {
		return err
	}
	leftover, err := w.checkBranchFree(ctx, request, plan)
	if err != nil {
		return err
	}
	draft := state.Record{Target: m, Home: p.Home.Cache, Worktree: leftover, BaseSHA: string(plan.Commit), Pending: leftover == ""}
	if draft.Cluster = w.Record.Cluster; leftover != "" && m.HasContainer() { // its pod may have work
		draft.Cluster = cmp.Or(container.PlaceOf(p.Home, leftover), draft.Cluster)
	}
	if err := w.noteParent(ctx, request, plan, &draft); err != nil {
		return err
	}
	if request.fetched != nil || plan.Kind == branch.Reused {
		if err := w.notePR(ctx, request, &draft); err != nil {
			return err
		}
	}
	if request.Fork != nil {
		request.Fork.draft(&draft)
	} else if draft.Profile, err = chooseProfile(plan); err != nil {
		return err
	}
	if err := w.createRecord(ctx, request, draft); err != nil {
		return err
	}
	if leftover != "" {
		p.Log.Noticef("reusing the worktree at %s, whose record was missing", leftover)
		return w.repair(ctx, request)
	}
	w.reportBase(plan)
	hadFolder, _ := safefs.Exists(w.Record.Worktree)
	if err := w.checkOut(ctx, plan); err != nil {
		return errors.Join(err, w.rollBack(context.WithoutCancel(ctx), plan, hadFolder))
	}
	w.madeWorktree = true
	return w.finishCheckout(ctx)
}

// planBranch decides whether the branch is reused or created, and at which commit.
func (w *Workspace) planBranch(ctx context.Context, request Request) (branch.Plan, error) {
	p := w.Project
	sources, err := p.Sources(ctx)
	if err != nil {
		return branch.Plan{}, err
	}
	if plan, isFork, err := w.planFork(request, sources.Known); isFork || err != nil {
		return plan, err
	}
	if request.fetched == nil && w.Record.PR != 0 && sources.Known.Local[request.Branch] == "" { // `up --pr` was interrupted
		request.PR.Number = w.Record.PR
		if err := request.fetchPR(ctx, p); err != nil {
			return branch.Plan{}, err
		} else if request.fetched == nil {
			return branch.Plan{}, refusal.New(refusal.Usage, "PR %d has to be fetched", w.Record.PR).Then("leave out --no-fetch")
		}
	}
	if request.fetched != nil {
		return sources.PlanFor(ctx, *request.fetched, request.Branch)
	}
	plan, err := sources.Resolve(ctx, request.Request, p.Log)
	if unused := p.UnusedUpstream(ctx); unused != "" && err == nil {
		p.Log.Noticef("the remote %s is not used: branches start from origin, and PRs go there", unused)
		p.Log.Detailf("to use it, %s", useUpstream(ctx, p, unused))
	}
	return plan, err
}

// useUpstream says how to make a remote the upstream.
func useUpstream(ctx context.Context, p *repo.Project, remote string) string {
	known, _ := p.Branches(ctx) // without them, the advice is the one that needs no branch
	if name, _ := known.DefaultAmong(known.Local); name != "" {
		return fmt.Sprintf("run `git fetch %s && %s`", remote, runner.Join("git", "branch", "-u", remote+"/"+name, name))
	}
	return fmt.Sprintf("add `upstream: %s` to %s", remote, config.SettingsPath(p.Home))
}

func (w *Workspace) reportBase(plan branch.Plan) {
	w.Project.Log.Noticef("base of %s: %s at %s", w.Record.Branch, plan.From, plan.Commit.Short())
}

// createRecord stores draft as the workspace's record. It chooses a folder for the worktree if draft has none.
func (w *Workspace) createRecord(ctx context.Context, request Request, draft state.Record) (err error) {
	if draft.RepoRoot, err = w.Project.Root(ctx); err != nil {
		return err
	}
	draft.CreatedAt = state.Now()
	w.Record, err = w.Project.Store.Create(ctx, request.Branch, func(slug string, others []state.Record) (_ state.Record, err error) {
		if draft.Worktree == "" {
			draft.Worktree, err = w.chooseFolder(ctx, request, draft.RepoRoot, slug, others)
		}
		if draft.Branch = request.Branch; err == nil && request.Fork != nil {
			err = Workspace{Project: w.Project, Record: draft}.inherit(ctx, request.Fork.Template)
		}
		return draft, err
	})
	return err
}

// rollBack undoes the creation of a workspace whose checkout failed. With keepFolder it leaves an empty folder in place
// of the worktree, because the folder existed before.
func (w *Workspace) rollBack(ctx context.Context, plan branch.Plan, keepFolder bool) error {
	p, dir := w.Project, w.Record.Worktree
	owned, err := w.Worktree().IsOwned()
	if owned {
		err = w.Worktree().Remove(ctx)
	}
	if err != nil {
		return err
	}
	if keepFolder {
		err = os.MkdirAll(dir, 0o777)
	} else if filepath.Dir(filepath.Dir(dir)) == p.Home.Worktrees() {
		_ = os.Remove(filepath.Dir(dir)) // this removes the repository's folder of worktrees only if it is empty
	}
	undo := func() error { return branch.Undo(ctx, p.Git, w.Record.Branch, plan) }
	if err := errors.Join(err, p.Store.WithGitLock(ctx, undo)); err != nil {
		return err
	}
	return w.forget(ctx)
}
