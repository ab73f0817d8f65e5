package rebase

import (
	"context"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/gitops"
	"fr/runner"
)

// fetch fetches the default branch, origin's copies of the branches, and a fork's upstream's copies of the parents. It returns the tips of
// origin's copies.
func fetch(ctx context.Context, p *repo.Project, branches, parents []string) (map[string]gitops.OID, error) {
	origin, err := p.Remote(ctx)
	if err != nil {
		return nil, err
	}
	source, err := p.UpstreamRemote(ctx)
	if err != nil {
		return nil, err
	}
	isFork := source != nil && !source.Origin.IsOrigin()
	if isFork {
		if _, err := fetchFrom(ctx, source, parents, true); err != nil {
			return nil, err
		}
	}
	if origin == nil {
		return nil, nil
	}
	return fetchFrom(ctx, origin, slices.Concat(branches, parents), !isFork)
}

// fetchFrom fetches those of the branches that a remote has, and its default branch if asked to.
func fetchFrom(ctx context.Context, remote *branch.Remote, names []string, withDefault bool) (map[string]gitops.OID, error) {
	unfetchable := func(err error) error {
		return refusal.New(refusal.Unfetchable, "could not fetch from %s, so nothing was synced", remote.Origin.Name()).Because(err).
			Then("run `%s` to check the connection and your credentials, then run the command again",
				runner.Join("git", "fetch", remote.Origin.Name()))
	}
	answer, err := remote.Ask(ctx, names...)
	if err != nil {
		return nil, unfetchable(err)
	}
	if withDefault {
		names = slices.Concat(names, []string{answer.Default})
	}
	tips := map[string]gitops.OID{}
	for _, name := range names {
		if answer.Tips[name] == "" || tips[name] != "" {
			continue
		}
		if tips[name], err = remote.Update(ctx, answer, name); err != nil {
			return nil, unfetchable(err)
		}
	}
	return tips, nil
}
