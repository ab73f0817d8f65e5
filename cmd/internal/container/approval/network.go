package approval

import (
	"context"
	"maps"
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
	policyIn := func(version profile.Source) config.Network { return a.policyIn(ctx, version, p.Source) }
	approved = approved.With(policyIn(a.baseVersion(ctx))).With(policyIn(a.sparseBaseVersion(ctx)))
	// The base checkout may be behind. A fetched ref is no approval, but it may call for one.
	if approved.Closed = approved.Closed || policyIn(a.fetchedVersion(ctx)).Closed; !approved.Closed {
		return nil
	}
	never := func(Reach) bool { return false }
	here := []string{p.Source.Root} // one workspace's approval is not another's
	if !p.Network.Closed && !before.ClosedByOperator {
		return a.check(ctx, networkPolicy, Reach{Lines: []string{"an open network, in place of a closed one"}, scope: here}, never)
	}
	added := slices.DeleteFunc(slices.Clone(p.Network.Allow), approved.Allow.Covers)
	if len(added) > 0 {
		added = slices.DeleteFunc(added, policyIn(a.upstreamVersion(ctx)).Allow.Covers)
	}
	if err := a.check(ctx, networkPolicy, Reach{Lines: allowLines(added), scope: here}, never); err != nil {
		return err
	}
	inputs := reach.buildInputs(ctx)
	changed := "another image, Dockerfile or feature, fetched and built with an open network (" + digestOf(inputs)[:12] + ")"
	return a.check(ctx, imageSource, Reach{Lines: []string{changed}}, func(version Reach) bool {
		return slices.Equal(version.buildInputs(ctx), inputs)
	})
}

// buildInputs adds all files of the local features to imageInputs.
func (r Reach) buildInputs(ctx context.Context) []string {
	inputs := slices.Clone(r.imageInputs)
	for _, folder := range r.featureFolders {
		for _, name := range r.source.FilesIn(ctx, folder) {
			digest, _ := r.source.Digest(ctx, name)
			inputs = append(inputs, name, digest)
		}
	}
	return inputs
}

func allowLines(list network.List) (lines []string) {
	for _, host := range list.Strings() {
		lines = append(lines, "network.allow = "+host)
	}
	return lines
}

// policyIn returns the profile's policy in one version of the repository. A branch could get out by adding a profile, or by making an open
// one the default. So if it has done either, and that version closes the network of any profile, this one counts as closed too.
func (a Approval) policyIn(ctx context.Context, version, branch profile.Source) config.Network {
	settings, _ := version.Settings(ctx) // a version that is missing or broken approves nothing
	policy := settings.NetworkOf(a.Profile)
	if policy.Closed ||
		!slices.ContainsFunc(slices.Collect(maps.Values(settings.ProfileNetworks)), func(n config.Network) bool { return n.Closed }) {
		return policy
	}
	chosen := func(source profile.Source, name string) string {
		found, _ := profile.Resolve(ctx, source, profile.Source{}, name)
		return found.Name
	}
	return config.Network{Closed: chosen(version, a.Profile) == "" || (chosen(branch, "") == a.Profile && chosen(version, "") != a.Profile)}
}

// fetchedVersion returns the upstream's default branch as it was last fetched, or an empty source.
func (a Approval) fetchedVersion(ctx context.Context) profile.Source {
	known, err := a.Project.Branches(ctx)
	if tip := known.Default().Tip; err == nil && tip != "" {
		return profile.InCommit(a.Project.Git, tip)
	}
	return profile.Source{}
}
