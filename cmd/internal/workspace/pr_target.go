package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/forge"
	"fr/gitops"
	"fr/runner"
	"fr/state"
)

// prTarget says where a branch's PR goes.
type prTarget struct {
	server forge.Forge
	// open is the branch's open PR there, or nil.
	open *forge.PR
	// base is freshly fetched. It is zero if the open PR keeps its base.
	base gitops.RemoteBranch
	// parent is the workspace's own base. It is zero if the branch was never stacked, or if the user chose the PR's base.
	parent upstream.Base
}

// findTarget decides where the PR goes. named is the base that the user gave, or "".
func (w Workspace) findTarget(ctx context.Context, server forge.Forge, named string) (target prTarget, err error) {
	p := w.Project
	parents, err := upstream.Of(ctx, p).Parents(ctx, w.Record)
	if err != nil {
		return prTarget{}, err
	}
	lookup := upstream.Of(ctx, p, append(parents, w.Record.Branch)...)
	target.server = server
	if target.open, err = lookup.PR(ctx, w.Record); err != nil {
		return prTarget{}, w.unknownPR(err)
	} else if target.open != nil && target.open.State != forge.Open {
		return prTarget{}, EndedPR(w.Record.Branch, *target.open)
	}
	wasStacked := w.Record.Parent != "" || w.Record.ParentSHA != "" || w.goesIntoLandedParent(target.open)
	switch {
	case named != "":
		return w.namedTarget(ctx, target, named)
	case target.open != nil && !wasStacked:
		return target, nil
	}
	defaultBranch, err := lookup.DefaultBranch()
	if err != nil {
		return prTarget{}, err
	}
	if w.Record.Branch == defaultBranch.Name && forge.ForkOf(server) == nil {
		return prTarget{}, w.intoItself()
	}
	target.base = gitops.RemoteBranch(defaultBranch)
	if !wasStacked {
		return target, nil
	}
	return w.stackedTarget(ctx, target, parents)
}

// stackedTarget finishes the target of a branch that is or was stacked. target.base is the default branch.
func (w Workspace) stackedTarget(ctx context.Context, target prTarget, parents []string) (prTarget, error) {
	remote, err := w.Project.UpstreamRemote(ctx)
	if err != nil {
		return prTarget{}, err
	}
	published, err := fetchExisting(ctx, remote, parents...)
	if err != nil {
		return prTarget{}, err
	}
	// A new Lookup sees what was just fetched, in which a parent may have landed.
	if target.parent, err = upstream.Of(ctx, w.Project, parents...).ConfirmedBase(ctx, w.Record); err != nil {
		return prTarget{}, err
	}
	if open := target.open; open != nil && open.Base != target.parent.Branch && !w.baseHasLanded(ctx, *open, target.parent) {
		return prTarget{server: target.server, open: open}, nil // someone chose that base
	}
	if !target.parent.Stacked {
		return target, nil
	}
	if base, found := published[target.parent.Branch]; found {
		target.base = base
		return target, nil
	} else if target.open != nil {
		return prTarget{server: target.server, open: target.open}, nil
	}
	return w.unpublishedParent(ctx, target)
}

// unpublishedParent refuses a PR into a parent that the upstream does not have, unless there is one within the user's fork already.
func (w Workspace) unpublishedParent(ctx context.Context, target prTarget) (prTarget, error) {
	refused := refusal.New(refusal.BadBase, "%s is stacked on %s, which is not on %s",
		w.Record.Branch, target.parent.Branch, target.base.Remote)
	whole := "one PR for both: " + w.CommandLine("pr", "--base", target.base.Name)
	if forge.ForkOf(target.server) == nil {
		return prTarget{}, refused.Listing(whole).Then("run `%s`, then this command again", w.pushCommand(target.parent))
	}
	if within, err := w.withinFork(ctx, target.server); err != nil || within.open != nil {
		return within, err
	}
	return prTarget{}, refused.Listing(
		whole,
		"a PR within your fork: "+w.CommandLine("pr", "--base", gitops.OriginName+"/"+target.parent.Branch),
	).Then("run one of those, or wait until %s has landed", target.parent.Branch)
}

func (w Workspace) goesIntoLandedParent(pr *forge.PR) bool {
	return pr != nil && slices.Contains(w.Record.LandedParents, pr.Base)
}

// baseHasLanded reports whether an open PR goes into a branch that has landed. Unless that was a parent, only the forge knows. If that
// can't be asked, the PR keeps its base.
func (w Workspace) baseHasLanded(ctx context.Context, pr forge.PR, base upstream.Base) bool {
	if slices.Contains(base.Left, upstream.FormerParent{Branch: pr.Base, Landed: true}) || w.goesIntoLandedParent(&pr) {
		return true
	}
	parentPR, err := upstream.Of(ctx, w.Project, pr.Base).PR(ctx, state.Record{Branch: pr.Base})
	if err != nil {
		w.Project.Log.Warnf("can't tell whether the PR's base, %s, has landed: %s", pr.Base, ui.OneLine(err))
	}
	return parentPR != nil && parentPR.State == forge.Merged && !parentPR.EndedAt.Before(pr.CreatedAt)
}

// namedTarget finishes the target for a base that the user gave. In a fork, origin/NAME means a PR within that fork.
func (w Workspace) namedTarget(ctx context.Context, target prTarget, named string) (prTarget, error) {
	remote, err := w.Project.UpstreamRemote(ctx)
	if err != nil {
		return prTarget{}, err
	}
	if strings.HasPrefix(named, gitops.OriginName+"/") && forge.ForkOf(target.server) != nil {
		if target, err = w.withinFork(ctx, target.server); err != nil {
			return prTarget{}, err
		}
		if remote, err = w.Project.Remote(ctx); err != nil {
			return prTarget{}, err
		}
	}
	name := strings.TrimPrefix(named, remote.Origin.Name()+"/")
	if name == w.Record.Branch && forge.ForkOf(target.server) == nil {
		return prTarget{}, w.intoItself()
	}
	published, err := fetchExisting(ctx, remote, name, named)
	target.base = cmp.Or(published[name], published[named])
	if err != nil || target.base.Name != "" {
		return target, err
	}
	return prTarget{}, refusal.New(refusal.BadBase, "%s has no branch %s for the PR to go into", remote.Origin.Name(), name).
		Then("give --base one of the branches that `%s` lists", runner.Join("git", "ls-remote", "--heads", remote.Origin.Name()))
}

// withinFork returns the target, without a base, for a PR from one branch of the user's fork into another.
func (w Workspace) withinFork(ctx context.Context, server forge.Forge) (prTarget, error) {
	target := prTarget{server: forge.ForkOf(server)}
	found, err := target.server.Lookup(ctx, []string{w.Record.Branch})
	if err != nil {
		return prTarget{}, w.unknownPR(err)
	}
	prs := found[w.Record.Branch]
	if i := slices.IndexFunc(prs, func(pr forge.PR) bool { return pr.State == forge.Open }); i >= 0 {
		target.open = &prs[i]
	}
	return target, nil
}

// fetchExisting fetches those of the branches that the remote has, and returns them by name.
func fetchExisting(ctx context.Context, remote *branch.Remote, names ...string) (map[string]gitops.RemoteBranch, error) {
	if len(names) == 0 {
		return nil, nil
	}
	answer, err := remote.Ask(ctx, names...)
	if err != nil {
		return nil, err
	}
	existing := map[string]gitops.RemoteBranch{}
	for _, name := range slices.Compact(slices.Clone(names)) {
		if answer.Tips[name] == "" {
			continue
		}
		found := remote.Origin.Branch(name)
		if found.Tip, err = remote.Update(ctx, answer, name); err != nil {
			return nil, fmt.Errorf("fetch %s: %w", found, err)
		}
		existing[name] = found
	}
	return existing, nil
}

// pushCommand returns the command that pushes a parent branch, which need not have a workspace.
func (w Workspace) pushCommand(parent upstream.Base) string {
	if own, err := ForBranch(w.Project, parent.Branch); err == nil {
		return own.CommandLine("push")
	}
	return runner.Join("git", "push", gitops.OriginName, parent.Branch)
}

func (w Workspace) unknownPR(cause error) error {
	return refusal.New(refusal.ToolFailed, "can't tell whether %s has a PR already", w.Record.Branch).
		Because(cause).Then("run `fr doctor` to check the forge login")
}

func (w Workspace) intoItself() error {
	return refusal.New(refusal.BadBase, "a PR can't merge %s into itself", w.Record.Branch).Then("name another branch with --base")
}
