package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/state"
)

// Reserved reports whether a name is what a record stores for host or external mode, so that no profile can have it.
func Reserved(name string) bool { return name == state.ProfileHost || name == state.ProfileExternal }

// Profile is the devcontainer configuration that Resolve chose.
type Profile struct {
	Name string
	// File is the path of its devcontainer.json within Source.
	File   string
	Source Source
	// FromBase means that the branch does not have the profile, so Source is the base checkout.
	FromBase bool
	Config   Config
	// Secrets are the names that the profiles file declares for it.
	Secrets []string
	Volumes Volumes
	Network config.Network
	Warm    Warm
	// Setup is the command of `fr prepare` that installs the project's dependencies, or "".
	Setup string
	// Doubts are warnings of what looks like a network policy, but is none.
	Doubts []string
}

// SourcePath converts a path that is relative to the devcontainer.json to one that is relative to Source. An absolute path is
// returned unchanged.
func (p Profile) SourcePath(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(path.Dir(p.File), name)
}

// HostPath converts a path that is relative to the devcontainer.json to a path on the host. Source must be a folder.
func (p Profile) HostPath(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return p.Source.locate(p.SourcePath(name))
}

// Resolve picks a profile: the requested one, else the default, else the only
// one. The branch's copy wins over that of the base checkout.
func Resolve(ctx context.Context, branch, base Source, requested string) (Profile, error) {
	if Reserved(requested) {
		return Profile{}, refusal.New(refusal.BadProfile, "%q is the name of a mode, not of a profile", requested).
			Then("leave out --profile; FR_ISOLATION_TARGET=worktree selects host mode")
	}
	var catalogs []catalog
	for _, source := range []Source{branch, base} {
		found, err := readCatalog(ctx, source)
		if err != nil {
			return Profile{}, err
		}
		catalogs = append(catalogs, found)
		// The base checkout is not read if the branch has the chosen profile, so that an unfinished edit there blocks
		// nobody.
		if name, err := choose(catalogs, requested); err == nil && slices.Contains(found.names, name) {
			break
		}
	}
	name, err := choose(catalogs, requested)
	if err != nil {
		return Profile{}, err
	}
	return load(ctx, catalogs, name)
}

// CheckDefault refuses a default that names neither a profile of the sources nor an entry of the profiles file. An entry is enough
// for a checkout without a container, which needs only its commands.
func (s Settings) CheckDefault(ctx context.Context, sources ...Source) error {
	if _, described := s.Commands[s.Default]; described || s.Default == "" {
		return nil
	}
	existing := slices.Collect(maps.Keys(s.Commands))
	for _, source := range sources {
		found, err := readCatalog(ctx, source)
		if err != nil || found.file(s.Default) != "" {
			return err
		}
		existing = append(existing, found.names...)
	}
	slices.Sort(existing)
	return s.unknownDefault(slices.Compact(existing))
}

// catalog lists the profiles of one source.
type catalog struct {
	source   Source
	settings Settings
	names    []string
	// plain is the path of an ordinary devcontainer.json, or "".
	plain string
}

func readCatalog(ctx context.Context, source Source) (found catalog, err error) {
	found.source = source
	if found.settings, err = source.Settings(ctx); err != nil {
		return found, err
	}
	if found.names, err = source.Names(ctx); err != nil {
		return found, err
	}
	found.plain, _, _ = source.first(ctx, plainFiles...) // load reports one that can't be read
	return found, nil
}

// file returns the path of a profile's devcontainer.json, or "" if the source has no such profile.
func (c catalog) file(name string) string {
	if slices.Contains(c.names, name) {
		return File(name)
	}
	if name == Plain {
		return c.plain
	}
	return ""
}

// choose returns the name of the profile to use. The catalogs are in order of precedence.
func choose(catalogs []catalog, requested string) (string, error) {
	// nearest holds the names of the first catalog that has any.
	var all, nearest []string
	var defaults Settings
	for _, c := range catalogs {
		all = append(all, c.names...)
		if nearest == nil {
			nearest = c.names
		}
		if defaults.Default == "" {
			defaults = c.settings
		}
	}
	wanted := cmp.Or(requested, defaults.Default)
	offered := func(name string) bool {
		return slices.ContainsFunc(catalogs, func(c catalog) bool { return c.file(name) != "" })
	}
	if len(all) == 0 && offered(Plain) {
		all, nearest = []string{Plain}, []string{Plain}
	}
	slices.Sort(all)
	all = slices.Compact(all)

	switch {
	case requested == "" && wanted != "" && !offered(wanted):
		return "", defaults.unknownDefault(all)
	case len(all) == 0:
		return "", refusal.New(refusal.NoProfile, "this repository has no devcontainer profile (%s)", File("<name>")).
			Then("run `fr init` to make one")
	case wanted != "" && !offered(wanted):
		return "", refusal.New(refusal.NoProfile, "there is no profile %q, which --profile asks for; there are:", wanted).
			Listing(all...).Then("choose one with --profile, or run `fr init` to add it")
	case wanted != "":
		return wanted, nil
	case len(nearest) > 1:
		return "", refusal.New(refusal.AmbiguousProfile, "there are several profiles, and none is the default:").
			Listing(all...).Then("choose one with --profile, or set `default:` in %s", SettingsFile)
	}
	return nearest[0], nil
}

// load reads a profile from the first catalog that has it. Its secrets come from the first catalog, from that one on, that
// declares any.
func load(ctx context.Context, catalogs []catalog, name string) (Profile, error) {
	index := slices.IndexFunc(catalogs, func(c catalog) bool { return c.file(name) != "" })
	from := catalogs[index]
	profile := Profile{Name: name, File: from.file(name), Source: from.source, FromBase: index > 0, Volumes: Volumes{}}
	profile.Warm, profile.Setup = from.settings.Warm[name], from.settings.Commands[name].Setup
	profile.Network, profile.Doubts = from.settings.NetworkOf(name), slices.Clone(from.settings.Doubts)
	for other, policy := range from.settings.ProfileNetworks {
		if policy.Closed && !slices.ContainsFunc(catalogs, func(c catalog) bool { return c.file(other) != "" }) {
			profile.Doubts = append(profile.Doubts,
				fmt.Sprintf("%s has a network policy for %q, which is no profile", from.settings.File, other))
		}
	}
	maps.Copy(profile.Volumes, from.settings.Volumes)
	maps.Copy(profile.Volumes, from.settings.ProfileVolumes[name])
	for _, c := range catalogs[index:] {
		if profile.Secrets == nil {
			profile.Secrets = c.settings.Secrets[name]
		}
	}
	text, err := from.source.Read(ctx, profile.File)
	if err != nil {
		return Profile{}, err
	}
	profile.Config, err = ParseConfig(from.source.locate(profile.File), text)
	return profile, err
}
