package workspace

import (
	"context"
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/state"
)

// writeMarker has git ignore the marker file, then writes it unless it is already up to date.
func writeMarker(ctx context.Context, p *repo.Project, marker state.Marker) error {
	return p.Store.WithGitLock(ctx, func() error {
		if err := p.Git.Exclude(state.MarkerName); err != nil {
			return fmt.Errorf("add %s to git's exclude file: %w", state.MarkerName, err)
		}
		if old, err := state.ReadMarker(marker.Toplevel); err == nil && old == marker {
			return nil
		}
		return marker.Write()
	})
}

// externalMarker returns the marker of the checkout that p was opened in, and whether it is a valid external marker.
func externalMarker(p *repo.Project) (state.Marker, bool) {
	dir := p.Git.Here.Dir
	// A marker in one of fr's own worktrees is not trusted, because the workspace's container could have written it.
	if _, inWorkspace := p.Home.Enclosing(dir); dir == "" || inWorkspace {
		return state.Marker{}, false
	}
	return readExternalMarker(p, dir)
}

// readExternalMarker returns the marker in dir, and whether it is an external marker that is valid where fr is running.
func readExternalMarker(p *repo.Project, dir string) (state.Marker, bool) {
	marker, err := state.ReadMarker(dir)
	place := state.Place{Toplevel: dir, Linked: p.Git.InLinkedWorktree(), InContainer: state.InContainer()}
	return marker, err == nil && marker.IsExternal() && marker.ValidIn(place)
}

// MarkExternal declares that the surrounding container isolates the current checkout, and returns its folder.
func MarkExternal(ctx context.Context, p *repo.Project) (string, error) {
	dir := p.Git.Here.Dir
	if dir == "" {
		return "", refusal.New(refusal.NoRepository, "%s is not in a checkout", p.Dir).
			Then("run the command in the folder where the repository's files are checked out")
	}
	if locator, inWorkspace := p.Home.Enclosing(dir); inWorkspace {
		return "", refusal.New(refusal.WrongMode, "%s is the workspace of %s, and is isolated already", dir, locator.Branch).
			Then("run the command in the external container's own checkout, not in a worktree that fr created")
	}
	if !state.InContainer() {
		p.Log.Warnf("this is not a container, so the marker has no effect until the checkout is in a container, at the same path")
	}
	marker, marked := externalMarker(p)
	if !marked {
		marker = state.NewMarker(dir, "", state.ModeExternal, state.Now())
	}
	return dir, writeMarker(ctx, p, marker)
}
