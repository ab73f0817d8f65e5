package profile

import (
	"context"
	"path"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/state"
)

// Reserved reports whether a name stands for a mode, and so can't be a profile's.
func Reserved(name string) bool { return name == state.ProfileHost || name == state.ProfileExternal }

// Profile is a chosen profile.
type Profile struct {
	Name string
	// File is the path of its devcontainer.json within Source.
	File   string
	Source Source
	// FromBase means that the branch lacks it, so Source is the base checkout.
	FromBase bool
	Config   Config
	// Secrets are the names that the profiles file declares for it.
	Secrets []string
}

// Beside turns a path that the profile names into one within Source, unless it is absolute.
func (p Profile) Beside(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(path.Dir(p.File), name)
}

// Path is where a path that the profile names lies on the host. Source must be a folder.
func (p Profile) Path(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return p.Source.locate(p.Beside(name))
}

// Resolve picks a profile: the requested one, else the default, else the only
// one. The branch's copy wins over that of the base checkout.
func Resolve(ctx context.Context, branch, base Source, requested string) (Profile, error) {
	if Reserved(requested) {
		return Profile{}, refusal.New(refusal.BadProfile, "%q is the name of a mode, not of a profile", requested).
			Then("leave out --profile; FR_ISOLATION_TARGET=worktree selects host mode")
	}
	var offers []offer
	for _, source := range []Source{branch, base} {
		found, err := survey(ctx, source)
		if err != nil {
			return Profile{}, err
		}
		offers = append(offers, found)
		// The base checkout is not even read when the branch settles the matter,
		// so a half-made edit there stops nobody.
		if name, err := choose(offers, requested); err == nil && slices.Contains(found.names, name) {
			break
		}
	}
	name, err := choose(offers, requested)
	if err != nil {
		return Profile{}, err
	}
	return load(ctx, offers, name)
}

// offer is the profiles of one source.
type offer struct {
	source   Source
	settings Settings
	names    []string
	// plain is the path of an ordinary devcontainer.json, or "".
	plain string
}

func survey(ctx context.Context, source Source) (found offer, err error) {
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

// file is where the source has a profile, or "".
func (o offer) file(name string) string {
	if slices.Contains(o.names, name) {
		return File(name)
	}
	if name == Plain {
		return o.plain
	}
	return ""
}

func choose(offers []offer, requested string) (string, error) {
	var all, nearest []string
	wanted, wantedBy := requested, "--profile"
	for _, o := range offers {
		all = append(all, o.names...)
		if nearest == nil {
			nearest = o.names
		}
		if wanted == "" {
			wanted, wantedBy = o.settings.Default, o.source.locate(o.settings.File)
		}
	}
	offered := func(name string) bool {
		return slices.ContainsFunc(offers, func(o offer) bool { return o.file(name) != "" })
	}
	if len(all) == 0 && offered(Plain) {
		all, nearest = []string{Plain}, []string{Plain}
	}
	slices.Sort(all)
	all = slices.Compact(all)

	switch {
	case len(all) == 0:
		return "", refusal.New(refusal.NoProfile, "this repository has no devcontainer profile (%s)", File("<name>")).
			Then("run `fr init` to make one")
	case wanted != "" && !offered(wanted):
		return "", refusal.New(refusal.NoProfile, "there is no profile %q, which %s asks for; there are:", wanted, wantedBy).
			Listing(all...).Then("choose one with --profile, or run `fr init` to add it")
	case wanted != "":
		return wanted, nil
	case len(nearest) > 1:
		return "", refusal.New(refusal.AmbiguousProfile, "there are several profiles, and none is the default:").
			Listing(all...).Then("choose one with --profile, or set `default:` in %s", SettingsFile)
	}
	return nearest[0], nil
}

func load(ctx context.Context, offers []offer, name string) (Profile, error) {
	index := slices.IndexFunc(offers, func(o offer) bool { return o.file(name) != "" })
	from := offers[index]
	profile := Profile{Name: name, File: from.file(name), Source: from.source, FromBase: index > 0}
	for _, o := range offers[index:] {
		if profile.Secrets == nil {
			profile.Secrets = o.settings.Secrets[name]
		}
	}
	text, err := from.source.Read(ctx, profile.File)
	if err != nil {
		return Profile{}, err
	}
	profile.Config, err = ParseConfig(from.source.locate(profile.File), text)
	return profile, err
}
