package workspace

import (
	"context"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/forge"
)

// PROptions says how to open a PR.
type PROptions struct {
	PRText
	// Base is the branch that the PR goes into, perhaps after a remote's name. If it is "", that is the workspace's own base.
	Base  string
	Draft bool
	Push  PushOptions
}

// OpenPR pushes the branch and returns its open PR, creating one if there is none. An open PR gets a new base if one is given, or if
// its own has landed.
func (w Workspace) OpenPR(ctx context.Context, options PROptions) (forge.PR, error) {
	server, err := w.Project.Forge(ctx)
	if err != nil {
		return forge.PR{}, err
	} else if server == nil {
		return forge.PR{}, w.noForge(ctx)
	}
	if err := w.CheckReady(); err != nil {
		return forge.PR{}, err
	}
	if err := w.SyncGit(ctx); err != nil {
		return forge.PR{}, err
	}
	target, err := w.findTarget(ctx, server, options.Base)
	if err != nil {
		return forge.PR{}, err
	}
	var pr forge.PR
	if target.open == nil {
		pr, err = w.createPR(ctx, target, options)
	} else {
		pr, err = w.updatePR(ctx, target, options)
	}
	if err != nil {
		return forge.PR{}, err
	}
	w.warnOfInherited(ctx, target)
	if files := w.uncommittedFiles(ctx); len(files) > 0 {
		w.Project.Log.Warnf("the PR does not have the uncommitted changes to %s", ui.ShortList(files))
		w.Project.Log.Detailf("next: to add them, commit them and run `%s`", w.CommandLine("push"))
	}
	return pr, nil
}

func (w Workspace) createPR(ctx context.Context, target prTarget, options PROptions) (forge.PR, error) {
	git := w.Project.Git
	tip, err := git.BranchTip(ctx, w.Record.Branch)
	if err != nil {
		return forge.PR{}, err
	} else if tip == "" {
		return forge.PR{}, refusal.New(refusal.NoBranch, "the branch %s no longer exists", w.Record.Branch).
			Then("run `%s`", w.CommandLine("up"))
	}
	notOwn := append(slices.Clone(target.parent.Inherited), target.base.Tip)
	commits, err := git.CommitsOnlyIn(ctx, tip, notOwn...)
	if err != nil {
		return forge.PR{}, err
	} else if len(commits) == 0 {
		return forge.PR{}, w.noCommits(ctx, target)
	}
	request := forge.Request{Branch: w.Record.Branch, Base: target.base.Name, Draft: options.Draft}
	if request.Title, request.Body, err = w.describe(ctx, options.PRText, tip, notOwn); err != nil {
		return forge.PR{}, err
	}
	if err := w.push(ctx, nil, options.Push); err != nil {
		return forge.PR{}, err
	}
	pr, err := target.server.Create(ctx, request)
	if err != nil {
		return forge.PR{}, refusal.New(refusal.ToolFailed, "%s was pushed, but its PR could not be opened", w.Record.Branch).
			Because(err).Then("run the command again; it finds the PR if the server did open it")
	}
	w.Project.Log.Noticef("opened PR %d into %s", pr.Number, target.base)
	return pr, nil
}

// updatePR pushes before it changes the base, so that the PR never shows a landed parent's commits that a rebase has dropped.
func (w Workspace) updatePR(ctx context.Context, target prTarget, options PROptions) (forge.PR, error) {
	if err := w.push(ctx, target.open, options.Push); err != nil {
		return forge.PR{}, err
	}
	if options.PRText == (PRText{}) {
		w.Project.Log.Noticef("%s has an open PR already", w.Record.Branch)
	} else {
		w.Project.Log.Noticef("%s has an open PR already; its title and description stay", w.Record.Branch)
	}
	if target.base.Name == "" || target.base.Name == target.open.Base {
		return *target.open, nil
	}
	pr, err := forge.Retarget(ctx, target.server, target.open.Number, target.base.Name)
	if err != nil {
		return forge.PR{}, refusal.New(refusal.ToolFailed, "%s was pushed, but its PR keeps its old base", w.Record.Branch).
			Because(err).Then("run the command again, or change the base at %s", target.open.URL)
	}
	w.Project.Log.Noticef("changed the base of PR %d from %s to %s", pr.Number, target.open.Base, pr.Base)
	return pr, nil
}

func (w Workspace) noForge(ctx context.Context) error {
	refused := refusal.New(refusal.NoForge, "origin is not on a forge that fr knows, so it has no PRs")
	if remote, _ := w.Project.Upstream(ctx); remote != nil && !remote.IsOrigin() {
		refused = refusal.New(refusal.NoForge, "origin and %s are not on one forge that fr knows, so there can be no PR", remote.Name())
	}
	return refused.Then("log in to the server with gh, glab or tea; or only push, with `%s`", w.CommandLine("push"))
}

func (w Workspace) noCommits(ctx context.Context, target prTarget) error {
	refused := refusal.New(refusal.NoCommits, "%s has no commits beyond %s, so there is nothing for a PR", w.Record.Branch, target.base)
	if files := w.uncommittedFiles(ctx); len(files) > 0 {
		return refused.Listing("uncommitted: " + ui.ShortList(files)).Then("commit those changes, then run the command again")
	}
	return refused.Then("commit some work in the workspace, then run the command again")
}

// uncommittedFiles lists the files that `down` would count as uncommitted. It warns if they are unknown.
func (w Workspace) uncommittedFiles(ctx context.Context) (files []string) {
	checkout, err := w.Project.Checkout(ctx, w.Record)
	var loss rescue.Loss
	if err == nil {
		loss, err = w.Assess(ctx, checkout, rescue.Options{Glance: true})
	}
	if err != nil {
		w.Project.Log.Warnf("can't tell whether %s has uncommitted changes: %s", w.Record.Branch, ui.OneLine(err))
	}
	for _, repository := range append([]rescue.Nested{{Work: loss.Work}}, loss.Nested...) {
		for _, change := range repository.Changes {
			if !repository.SaveOnly {
				files = append(files, change.Path)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// warnOfInherited warns if the PR shows a parent's commits as well as the branch's own.
func (w Workspace) warnOfInherited(ctx context.Context, target prTarget) {
	if target.parent.Start == "" {
		return
	}
	log := w.Project.Log
	extra, err := w.Project.Git.CommitsOnlyIn(ctx, target.parent.Start, target.base.Tip)
	if err != nil || len(extra) == 0 { // the warning is only advice
		return
	}
	log.Warnf("the PR also shows %s that %s got from a parent branch", ui.Count(len(extra), "commit"), w.Record.Branch)
	if current, _ := w.Project.Git.Descends(ctx, target.parent.Tip, target.parent.Start); current {
		log.Detailf("next: %s", w.pushCommand(target.parent))
	} else {
		log.Detailf("next: %s && %s", w.CommandLine("sync"), w.CommandLine("push", "--force-with-lease"))
	}
}
