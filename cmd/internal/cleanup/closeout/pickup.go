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

// Pickup returns the commands that close a branch out. It changes nothing but
// what a fetch does. elsewhere means that they will run outside the repository.
func Pickup(ctx context.Context, p *repo.Project, name string, elsewhere bool) (Brief, error) {
	w, err := findWork(ctx, p, name)
	if err != nil {
		return Brief{}, err
	}
	plan := outline{branch: name, trunk: w.trunk.Name, records: w.paths(), chore: w.chore, committed: w.committed}
	// A worktree may be removed while they run, and the current folder with it.
	if elsewhere || p.Git.InLinkedWorktree() {
		if plan.repo, err = p.Root(ctx); err != nil {
			return Brief{}, err
		}
	}
	if len(w.records) > 0 {
		server, err := p.Forge(ctx) // this reads files, and contacts nobody
		plan.hasForge = server != nil || err != nil
		if plan.host, plan.profile, err = choreMode(ctx, p, w); err != nil {
			return Brief{}, err
		}
	}
	return plan.brief(), nil
}

// choreMode says what `up` must be told for the close-out workspace to come up
// in any shell: that it is a host worktree, or which profile it has.
func choreMode(ctx context.Context, p *repo.Project, w work) (host bool, profileName string, err error) {
	if _, err := p.Store.Find(w.chore); !errors.Is(err, fs.ErrNotExist) { // its record decides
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
	trunk, base := profile.InCommit(p.Git, w.trunk.Tip), profile.InFolder(baseDir)
	_, err = profile.Resolve(ctx, trunk, base, "")
	refused, ok := errors.AsType[*refusal.Error](err)
	switch {
	case !ok || (refused.Code != refusal.NoProfile && refused.Code != refusal.AmbiguousProfile):
		return false, "", err
	case len(refused.Details) == 0: // without any profile, the branch itself can only have had a host worktree
		return true, "", nil
	case slices.Contains(refused.Details, record.Profile):
		return false, record.Profile, nil
	}
	return false, refused.Details[0], nil
}
