package repo

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/repo/branch"
	"fr/gitops"
)

// upstreamChoice says on which remote work lands.
type upstreamChoice struct {
	// remote is nil if there is no origin.
	remote *gitops.Remote
	// tracked is the remote's branch that the local default branch tracks, or "".
	tracked string
	// named is what the settings call the upstream, or "". The repository may have no such remote.
	named string
}

// Upstream returns the remote whose default branch new branches start from, PRs go to, and work lands on. That is origin, unless
// origin is a fork. It is nil if there is no origin.
func (p *Project) Upstream(ctx context.Context) (*gitops.Remote, error) {
	choice, err := p.upstreamChoice(ctx)
	return choice.remote, err
}

// Branches lists the local branches, and those that were last fetched from origin and from the upstream.
func (p *Project) Branches(ctx context.Context) (gitops.Branches, error) {
	choice, err := p.upstreamChoice(ctx)
	if err != nil {
		return gitops.Branches{}, err
	} else if choice.remote == nil || choice.remote.IsOrigin() {
		return p.Git.Branches(ctx)
	}
	known, err := p.Git.BranchesWithUpstream(ctx, choice.remote.Name())
	known.Upstream.Likely = slices.Insert(known.Upstream.Likely, 0, choice.tracked)
	return known, err
}

// UpstreamRemote returns the upstream with a fresh listing of the repository's branches, or nil if there is no origin.
func (p *Project) UpstreamRemote(ctx context.Context) (*branch.Remote, error) {
	upstream, err := p.Upstream(ctx)
	if err != nil || upstream == nil {
		return nil, err
	}
	known, err := p.Branches(ctx)
	return &branch.Remote{Repo: p.Git, Origin: upstream, Fetched: known}, err
}

// Sources returns where a branch can come from.
func (p *Project) Sources(ctx context.Context) (branch.Sources, error) {
	known, err := p.Branches(ctx)
	if err != nil {
		return branch.Sources{}, err
	}
	// Branches has looked both up.
	remotes, _ := p.Remotes(ctx)
	upstream, _ := p.Upstream(ctx)
	return branch.Sources{
		Repo: p.Git, Known: known, Origin: remotes.Named[gitops.OriginName], Upstream: upstream,
		Remotes: slices.Collect(maps.Keys(remotes.Named)),
	}, nil
}

// MirrorsUpstream reports whether a local branch tracks a fork's upstream, as the default branch or under the name that it has there.
func (p *Project) MirrorsUpstream(ctx context.Context, name string) (bool, error) {
	upstream, err := p.Upstream(ctx)
	remotes, _ := p.Remotes(ctx) // Upstream has looked them up
	tracked := remotes.Tracked[name]
	if err != nil || upstream == nil || upstream.IsOrigin() || tracked.Remote != upstream.Name() {
		return false, err
	}
	known, err := p.Branches(ctx)
	return tracked.Name == name || slices.Contains(known.LikelyDefaults(), name), err
}

// UnusedUpstream returns the name of a remote that looks like the upstream of a fork, although work lands on origin. It returns "" if
// there is none, or if the settings choose origin.
func (p *Project) UnusedUpstream(ctx context.Context) string {
	choice, err := p.upstreamChoice(ctx)
	remotes, _ := p.Remotes(ctx)
	if err != nil || choice.remote == nil || !choice.remote.IsOrigin() || choice.named == gitops.OriginName ||
		remotes.Named[branch.UsualUpstream] == nil {
		return ""
	}
	return branch.UsualUpstream
}

func (p *Project) upstreamChoice(ctx context.Context) (upstreamChoice, error) {
	return p.withCache().upstream.get(func() (choice upstreamChoice, err error) {
		remotes, err := p.Remotes(ctx)
		origin := remotes.Named[gitops.OriginName]
		if err != nil || origin == nil || len(remotes.Named) == 1 {
			return upstreamChoice{remote: origin}, err
		}
		if choice.named, err = p.namedUpstream(ctx, remotes); err != nil {
			return upstreamChoice{}, err
		}
		tracked, err := p.trackedByDefaultBranch(ctx, remotes)
		if err != nil {
			return upstreamChoice{}, err
		}
		choice.remote = cmp.Or(remotes.Named[choice.named], remotes.Named[tracked.Remote], origin)
		if choice.remote.Name() == tracked.Remote {
			choice.tracked = tracked.Name
		}
		return choice, nil
	})
}

// namedUpstream returns the remote that the operator's settings name, or else the repository's. A name counts only if there is such a
// remote, because one file serves many clones.
func (p *Project) namedUpstream(ctx context.Context, remotes gitops.Remotes) (string, error) {
	root, err := p.Root(ctx)
	if err != nil {
		return "", err
	}
	operator, err := config.LoadSettings(p.Home)
	if err != nil {
		return "", err
	}
	if name := operator.UpstreamFor(root); remotes.Named[name] != nil {
		return name, nil
	}
	settings, err := p.settings(ctx)
	if err != nil || remotes.Named[settings.Upstream] == nil {
		return "", err
	}
	return settings.Upstream, nil
}

// settings reads the profiles file of the base checkout.
func (p *Project) settings(ctx context.Context) (profile.Settings, error) {
	base, err := p.Base(ctx)
	if err != nil {
		return profile.Settings{}, err
	}
	return profile.InFolder(base).Settings(ctx)
}

// trackedByDefaultBranch returns what the local default branch tracks. That branch is the one that origin/HEAD names, or one that tracks
// what another remote's HEAD names, or main or master.
func (p *Project) trackedByDefaultBranch(ctx context.Context, remotes gitops.Remotes) (gitops.RemoteBranch, error) {
	originDefault, err := p.Git.OriginDefault(ctx)
	if tracked, found := remotes.Tracked[originDefault]; found || err != nil {
		return tracked, err
	}
	for _, name := range slices.Sorted(maps.Keys(remotes.Named)) {
		head, err := p.Git.RemoteDefault(ctx, name)
		if tracked := remotes.Tracked[head]; tracked.Remote == name || err != nil {
			return tracked, err
		}
	}
	for _, name := range (gitops.Branches{}).LikelyDefaults() {
		if tracked, found := remotes.Tracked[name]; found {
			return tracked, nil
		}
	}
	return gitops.RemoteBranch{}, nil
}
