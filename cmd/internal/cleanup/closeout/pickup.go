package closeout

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
)

// Pickup returns the commands that close a branch out. It fetches from origin, and changes nothing else. elsewhere
// means that the commands will be run from outside the repository.
func Pickup(ctx context.Context, p *repo.Project, name string, elsewhere bool) (Brief, error) {
	w, err := findArchiveWork(ctx, p, name)
	if err != nil {
		return Brief{}, err
	}
	plan := briefFacts{
		branch: name, defaultBranch: w.defaultBranch.String(), records: w.paths(), archiveBranch: w.archiveBranch, committed: w.committed,
	}
	// The commands may remove a linked worktree, so they can't rely on a current folder that is inside one.
	if elsewhere || p.Git.InLinkedWorktree() {
		if plan.repo, err = p.Root(ctx); err != nil {
			return Brief{}, err
		}
	}
	if len(w.records) > 0 {
		server, err := p.Forge(ctx) // this reads files, and contacts nobody
		plan.hasForge = server != nil || err != nil
		if plan.host, plan.profile, err = archiveUpOptions(ctx, p, w); err != nil {
			return Brief{}, err
		}
	}
	return plan.brief(), nil
}

// archiveUpOptions returns what `up` needs in order to create the archive branch's workspace from any shell: host mode,
// a profile's name, or neither.
func archiveUpOptions(ctx context.Context, p *repo.Project, w archiveWork) (host bool, profileName string, err error) {
	if _, err := p.Store.Find(w.archiveBranch); !errors.Is(err, fs.ErrNotExist) { // an existing workspace keeps its mode and profile
		return false, "", err
	}
	mode, err := workspace.ModeForNew(p)
	if err != nil || !mode.OwnsWorktree() {
		return false, "", err
	}
	record, err := p.Store.Find(w.name)
	if err == nil {
		mode = record.Mode()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return false, "", err
	}
	if mode.RunsOnHost() {
		return true, "", nil
	}
	baseDir, err := p.Base(ctx)
	if err != nil {
		return false, "", err
	}
	_, err = profile.Resolve(ctx, profile.InCommit(p.Git, w.defaultBranch.Tip), profile.InFolder(baseDir), "")
	// When Resolve can't choose a profile, its refusal lists the ones that exist.
	refused, ok := errors.AsType[*refusal.Error](err)
	switch {
	case !ok || (refused.Code != refusal.NoProfile && refused.Code != refusal.AmbiguousProfile):
		return false, "", err
	case len(refused.Details) == 0: // there are no profiles, so the merged branch must have used host mode too
		return true, "", nil
	case refused.Code == refusal.NoProfile: // the default names none of them
		return false, "", err
	case slices.Contains(refused.Details, record.Profile):
		return false, record.Profile, nil
	}
	return false, refused.Details[0], nil
}
