package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/state"
)

// facts holds what several checkers need. Where a fact could not be determined, the error beside it says why.
type facts struct {
	repo.Operator
	// project is nil if no repository could be opened. repoGiven means that the user named one with --repo.
	project   *repo.Project
	openErr   error
	repoGiven bool

	// mode is the mode of a new workspace.
	mode    state.Mode
	modeErr error

	// clusters are those of the operator's settings.
	clusters map[string]config.Cluster

	listing    state.Listing
	listingErr error

	// defaultProfile is the name of the profile that `up` uses without --profile.
	defaultProfile string
	defaultErr     error
	profiles       []loadedProfile
	// orphanEntries are the names in the profiles file for which no profile exists.
	orphanEntries []string
}

// loadedProfile is the result of reading a profile. If err is set, only the name is valid.
type loadedProfile struct {
	profile.Profile
	err error
}

func gatherFacts(ctx context.Context, operator repo.Operator, dir string) facts {
	f := facts{Operator: operator, repoGiven: dir != ""}
	f.project, f.openErr = operator.Open(ctx, cmp.Or(dir, "."))
	f.mode, f.modeErr = workspace.ModeForNew(f.project)
	if settings, err := config.LoadSettings(f.Home); err == nil { // checkSettings reports the error
		f.clusters = settings.Clusters
	}
	if f.project != nil {
		f.listing, f.listingErr = f.project.Store.List()
		f.defaultErr = f.readProfiles(ctx)
	}
	return f
}

// readProfiles reads the profiles as `up` would from the current checkout.
// The error is the reason why there is no default profile, unless a profile in f.profiles already reports it.
func (f *facts) readProfiles(ctx context.Context) error {
	baseDir, err := f.project.Base(ctx)
	if err != nil {
		return err
	}
	here, base := profile.InFolder(f.project.Git.Here.Dir), profile.InFolder(baseDir)
	if here.Root == "" && base.Root == "" { // a bare repository
		head, err := f.project.Git.Resolve(ctx, "HEAD")
		if err != nil {
			return err
		} else if head != "" {
			here = profile.InCommit(f.project.Git, head)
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
	chosen, defaultErr := profile.Resolve(ctx, here, base, "")
	f.defaultProfile = chosen.Name
	if f.defaultProfile != "" && !slices.Contains(names, f.defaultProfile) {
		names = append(names, f.defaultProfile)
	}
	slices.Sort(described)
	f.orphanEntries = slices.DeleteFunc(slices.Compact(described), func(name string) bool {
		return slices.Contains(names, name) || name == profile.Plain
	})
	for _, name := range slices.Compact(names) {
		found, err := profile.Resolve(ctx, here, base, name)
		found.Name = name
		f.profiles = append(f.profiles, loadedProfile{Profile: found, err: err})
	}
	sameError := func(p loadedProfile) bool { return p.err != nil && p.err.Error() == defaultErr.Error() }
	if defaultErr != nil && slices.ContainsFunc(f.profiles, sameError) {
		return nil
	}
	return defaultErr
}

// needsContainers reports whether a new or an existing workspace runs in a container. An unknown mode counts as yes.
func (f facts) needsContainers() bool {
	return f.mode.HasContainer() || f.modeErr != nil ||
		slices.ContainsFunc(f.listing.Records, func(r state.Record) bool { return r.Mode().HasContainer() })
}

// mayUseOnlyPods reports whether the operator has a cluster, and no workspace with a container on this machine.
func (f facts) mayUseOnlyPods() bool {
	return len(f.clusters) > 0 &&
		!slices.ContainsFunc(f.listing.Records, func(r state.Record) bool { return r.Mode().HasContainer() && r.Cluster == nil })
}

// containerSeverity returns the status of a problem that affects only containers.
func (f facts) containerSeverity() Status {
	if f.needsContainers() {
		return Failed
	}
	return Warning
}
