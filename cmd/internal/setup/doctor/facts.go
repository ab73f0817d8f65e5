package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/state"
)

// facts is the facts that several examinations share, each with the error that kept it unknown.
type facts struct {
	repo.Operator
	// project is nil when there is none to examine; named means that the user asked for one.
	project *repo.Project
	openErr error
	named   bool

	// mode is the mode of a new workspace.
	mode    state.Mode
	modeErr error

	listing    state.Listing
	listingErr error

	// chosen is the name of the profile that `up` picks.
	chosen    string
	choiceErr error
	profiles  []surveyed
	// strays are in the profiles file, and nowhere else.
	strays []string
}

// surveyed is a profile, of which only the name counts when err is set.
type surveyed struct {
	profile.Profile
	err error
}

func survey(ctx context.Context, operator repo.Operator, dir string) facts {
	s := facts{Operator: operator, named: dir != ""}
	s.project, s.openErr = operator.Open(ctx, cmp.Or(dir, "."))
	s.mode, s.modeErr = workspace.ModeForNew(s.project)
	if s.project != nil {
		s.listing, s.listingErr = s.project.Store.List()
		s.choiceErr = s.readProfiles(ctx)
	}
	return s
}

// readProfiles reads them as `up` would for the checkout at hand.
func (s *facts) readProfiles(ctx context.Context) error {
	baseDir, err := s.project.Base(ctx)
	if err != nil {
		return err
	}
	here, base := profile.InFolder(s.project.Git.Here.Dir), profile.InFolder(baseDir)
	if here.Root == "" && base.Root == "" { // a bare repository
		head, err := s.project.Git.Resolve(ctx, "HEAD")
		if err != nil {
			return err
		} else if head != "" {
			here = profile.InCommit(s.project.Git, head)
		}
	}
	var names, described []string
	for _, source := range []profile.Source{here, base} {
		settings, err := source.Settings(ctx)
		if err != nil {
			return err
		}
		described = slices.AppendSeq(described, maps.Keys(settings.Secrets))
		found, err := source.Names(ctx)
		if err != nil {
			return err
		}
		names = append(names, found...)
	}
	slices.Sort(names)
	chosen, choiceErr := profile.Resolve(ctx, here, base, "")
	if s.chosen = chosen.Name; s.chosen != "" && !slices.Contains(names, s.chosen) {
		names = append(names, s.chosen)
	}
	slices.Sort(described)
	s.strays = slices.DeleteFunc(slices.Compact(described), func(name string) bool { return slices.Contains(names, name) || name == profile.Plain })
	for _, name := range slices.Compact(names) {
		found, err := profile.Resolve(ctx, here, base, name)
		found.Name = name
		s.profiles = append(s.profiles, surveyed{Profile: found, err: err})
	}
	sameFault := func(p surveyed) bool { return p.err != nil && p.err.Error() == choiceErr.Error() }
	if choiceErr != nil && slices.ContainsFunc(s.profiles, sameFault) { // that profile's own check says so
		return nil
	}
	return choiceErr
}

// needsContainers reports whether a new or an existing workspace runs in one.
func (s facts) needsContainers() bool {
	return s.mode.HasContainer() || s.modeErr != nil ||
		slices.ContainsFunc(s.listing.Records, func(r state.Record) bool { return r.Mode().HasContainer() })
}

// forContainers is the status of a miss that matters to containers only.
func (s facts) forContainers() Status {
	if s.needsContainers() {
		return Failed
	}
	return Warning
}
