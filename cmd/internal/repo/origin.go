package repo

import (
	"context"
	"slices"

	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/repo/branch"
	"fr/forge"
	"fr/gitops"
)

// Remotes returns the repository's remotes.
func (p *Project) Remotes(ctx context.Context) (gitops.Remotes, error) {
	return p.withCache().remotes.get(func() (gitops.Remotes, error) { return p.Git.Remotes(ctx, p.AtTerminal) })
}

// Origin returns the remote named origin, or nil if there is none.
func (p *Project) Origin(ctx context.Context) (*gitops.Origin, error) {
	remotes, err := p.Remotes(ctx)
	return remotes.Named[gitops.OriginName], err
}

// Remote returns origin with a fresh listing of the repository's branches, or nil if there is no origin.
func (p *Project) Remote(ctx context.Context) (*branch.Remote, error) {
	origin, err := p.Origin(ctx)
	if err != nil || origin == nil {
		return nil, err
	}
	known, err := p.Branches(ctx)
	return &branch.Remote{Repo: p.Git, Origin: origin, Fetched: known}, err
}

// Forge returns the forge that hosts the upstream, for the PRs of origin's branches, or nil if there is none. An error means that it is
// unknown.
func (p *Project) Forge(ctx context.Context) (forge.Forge, error) {
	return p.withCache().forge.get(func() (forge.Forge, error) {
		upstream, err := p.Upstream(ctx)
		if err != nil || upstream == nil {
			return nil, err
		}
		server, err := p.forgeOf(ctx, upstream)
		if err != nil || server == nil || upstream.IsOrigin() {
			return server, err
		}
		origin, _ := p.Origin(ctx) // Upstream has looked it up
		fork, err := p.forgeOf(ctx, origin)
		if err != nil {
			return nil, err
		} else if fork == nil || fork.Repository().Host != server.Repository().Host { // the upstream can't have PRs from there
			return nil, nil
		}
		return forge.FromFork(server, fork)
	})
}

func (p *Project) forgeOf(ctx context.Context, remote *gitops.Remote) (forge.Forge, error) {
	settings, err := p.settings(ctx)
	if err != nil {
		return nil, err
	}
	rewritten, err := remote.URLs(ctx)
	if err != nil {
		return nil, err
	}
	return forge.DetectAmong(ctx, slices.Concat([]string{remote.URL}, rewritten.Fetch, rewritten.Push), settings.Forge)
}

// SecretsOwner returns the identity under which the repository's secrets are stored.
func (p *Project) SecretsOwner(ctx context.Context) (secrets.Owner, error) {
	root, err := p.Root(ctx)
	if err != nil {
		return secrets.Owner{}, err
	}
	origin, err := p.Origin(ctx)
	if origin == nil {
		origin = &gitops.Origin{}
	}
	return secrets.NewOwner(Name(root), origin.URL, root), err
}
