package approval

import (
	"context"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/network"
	"fr/cmd/internal/profile"
)

// NetworkHistory is what bears on a profile's network policy besides the versions of that profile.
type NetworkHistory struct {
	// ClosedByOperator means that the network is closed even if the profile has no policy.
	ClosedByOperator bool
	// Container is the policy that the workspace's present container was made with.
	Container config.Network
}

// CheckNetwork refuses a profile that lets out more than an approved version does, unless the operator approves. Once any version has a
// policy, to have none counts as more. So does a changed image, because the engine pulls and builds with its own, open network.
func (a Approval) CheckNetwork(ctx context.Context, p profile.Profile, reach Reach, before NetworkHistory) error {
	approved := before.Container.With(config.Network{Closed: before.ClosedByOperator})
	approved = approved.With(a.policyIn(ctx, a.baseVersion(ctx))).With(a.policyIn(ctx, a.sparseBaseVersion(ctx)))
	// The base checkout may be behind. A fetched ref is no approval, but it may call for one.
	if approved.Closed = approved.Closed || a.policyIn(ctx, a.fetchedVersion(ctx)).Closed; !approved.Closed {
		return nil
	}
	never := func(Reach) bool { return false }
	here := []string{p.Source.Root} // one workspace's approval is not another's
	if !p.Network.Closed && !before.ClosedByOperator {
		return a.check(ctx, networkPolicy, Reach{Lines: []string{"an open network, in place of a closed one"}, scope: here}, never)
	}
	added := slices.DeleteFunc(slices.Clone(p.Network.Allow), approved.Allow.Covers)
	if len(added) > 0 {
		added = slices.DeleteFunc(added, a.policyIn(ctx, a.upstreamVersion(ctx)).Allow.Covers)
	}
	if err := a.check(ctx, networkPolicy, Reach{Lines: allowLines(added), scope: here}, never); err != nil {
		return err
	}
	changed := "another image, Dockerfile or feature, fetched and built with an open network (" + digestOf(reach.imageInputs)[:12] + ")"
	return a.check(ctx, imageSource, Reach{Lines: []string{changed}}, func(version Reach) bool {
		return slices.Equal(version.imageInputs, reach.imageInputs)
	})
}

func allowLines(list network.List) (lines []string) {
	for _, host := range list.Strings() {
		lines = append(lines, "network.allow = "+host)
	}
	return lines
}

// policyIn returns the profile's policy in one version of the repository. If that lacks the profile but closes the network of another, it
// counts as closed, since a branch could otherwise get out under a new name.
func (a Approval) policyIn(ctx context.Context, version profile.Source) config.Network {
	settings, _ := version.Settings(ctx) // a version that is missing or broken approves nothing
	policy := settings.NetworkOf(a.Profile)
	for _, other := range settings.ProfileNetworks {
		if other.Closed && !policy.Closed {
			_, err := profile.Resolve(ctx, version, profile.Source{}, a.Profile)
			return config.Network{Closed: err != nil}
		}
	}
	return policy
}

// fetchedVersion returns the upstream's default branch as it was last fetched, or an empty source.
func (a Approval) fetchedVersion(ctx context.Context) profile.Source {
	known, err := a.Project.Branches(ctx)
	if tip := known.Default().Tip; err == nil && tip != "" {
		return profile.InCommit(a.Project.Git, tip)
	}
	return profile.Source{}
}
