// Package warm builds a profile's template ahead of the workspaces that will start from it.
package warm

import (
	"context"
	"errors"

	"fr/cmd/internal/cleanup/down"
	"fr/cmd/internal/container"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/gitops"
	"fr/state"
)

// Request says which template to build.
type Request struct {
	// Profile is "" for the default one.
	Profile string
	// Again builds it even if it exists. Yes approves what the profile asks for.
	Again, Yes bool
}

// Result says what Run did.
type Result struct {
	Profile string     `json:"profile"`
	Commit  gitops.OID `json:"commit"`
	// Built is false if the template existed.
	Built bool `json:"built"`
}

// Run sets a temporary workspace up on the default branch, keeps its template, and removes it.
func Run(ctx context.Context, p *repo.Project, request Request) (Result, error) {
	result, err := find(ctx, p, request)
	if err != nil {
		return result, err
	}
	name := "fr-warm/" + result.Profile
	lock, err := p.Store.LockBranch(ctx, name+"/whole") // the workspace's own lock is let go between its steps
	if err != nil {
		return result, err
	}
	defer lock.Release()
	// Someone may have worked in the workspace of a run that was killed, so only that of this run is removed without a rescue.
	if err := remove(ctx, p, name, down.Options{Force: true}); err != nil {
		return result, err
	}
	up := workspace.Request{
		Request: branch.Request{Branch: name}, Profile: result.Profile, Yes: request.Yes, Warmth: container.OnlyTemplate,
		Retry: "fr warm --profile " + result.Profile,
	}
	if request.Again {
		up.Warmth = container.NewTemplate
	}
	_, err = workspace.Up(ctx, p, up)
	if result.Built = err == nil; errors.Is(err, container.ErrHasTemplate) {
		err = nil
	} else if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Code == refusal.ToolFailed {
		refused.Next = "fix the cause on the default branch, and run `fr warm` again; `fr up BRANCH` leaves a workspace to look at"
	}
	return result, errors.Join(err, remove(context.WithoutCancel(ctx), p, name, down.Options{Force: true, NoPreserve: true}))
}

// find returns the profile and the commit of the default branch, and refuses a profile without warm starts.
func find(ctx context.Context, p *repo.Project, request Request) (result Result, _ error) {
	if mode, err := workspace.ModeForNew(p); err != nil {
		return result, err
	} else if !mode.HasContainer() {
		return result, refusal.New(refusal.WrongMode, "a warm start needs a container of fr's, and new workspaces here get none").
			Then("unset %s, if it is %s", workspace.ModeVariable, state.ModeHost)
	}
	sources, err := p.Sources(ctx)
	if err != nil {
		return result, err
	}
	plan, err := sources.Resolve(ctx, branch.Request{Branch: "fr-warm/of-the-default-branch"}, p.Log)
	base, baseErr := p.Base(ctx)
	if err := errors.Join(err, baseErr); err != nil {
		return result, err
	}
	found, err := profile.Resolve(ctx, profile.InCommit(p.Git, plan.Commit), profile.InFolder(base), request.Profile)
	if err == nil && !found.Warm.IsOn() {
		err = refusal.New(refusal.NoTemplate, "profile %s has no warm starts on %s", found.Name, plan.From).
			Then("give it `warm: {key: [LOCK-FILE]}` in %s, and land that on the default branch", profile.SettingsFile)
	}
	return Result{Profile: found.Name, Commit: plan.Commit}, err
}

// remove removes the temporary workspace, and its branch unless that has commits that the default branch lacks.
func remove(ctx context.Context, p *repo.Project, name string, options down.Options) error {
	w, err := workspace.ForBranch(p, name)
	if err == nil {
		_, err = down.Remove(ctx, w, upstream.Of(ctx, p), options)
	}
	if err != nil && !workspace.IsAbsent(err) {
		return err
	}
	known, err := p.Branches(ctx)
	tip := known.Local[name]
	if err != nil || tip == "" {
		return err
	}
	_, local := known.DefaultAmong(known.Local)
	if own, err := p.Git.CommitsOf(ctx, []string{gitops.LocalRef(name)}, known.Default().Tip, local); err != nil {
		return err
	} else if len(own) > 0 {
		return refusal.New(refusal.BranchExists, "fr warm needs the branch %s, which has commits of its own",
			name).Then("rename that branch")
	}
	return p.Store.WithGitLock(ctx, func() error { return p.Git.RemoveBranch(ctx, name, tip) })
}
