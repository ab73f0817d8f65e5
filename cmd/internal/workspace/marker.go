package workspace

import (
	"context"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/state"
)

func writeMarker(ctx context.Context, p *repo.Project, marker state.Marker) error {
	lock, err := p.Store.LockGit(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := p.Git.Exclude(state.MarkerName); err != nil {
		return err
	}
	if old, err := state.ReadMarker(marker.Toplevel); err == nil && old == marker {
		return nil
	}
	return marker.Write()
}

// externalMarker returns the valid external marker of the checkout that p was opened in.
func externalMarker(p *repo.Project) (state.Marker, bool) {
	dir := p.Git.Here.Dir
	if _, ours := p.Home.Enclosing(dir); dir == "" || ours { // there, a container could have written it
		return state.Marker{}, false
	}
	marker, err := state.ReadMarker(dir)
	place := state.Place{Toplevel: dir, Linked: p.Git.InLinkedWorktree(), InContainer: state.InContainer()}
	return marker, err == nil && marker.Mode == state.ModeExternal && marker.ValidIn(place)
}

// MarkExternal declares that the surrounding container isolates the current checkout, and returns its folder.
func MarkExternal(ctx context.Context, p *repo.Project) (string, error) {
	dir := p.Git.Here.Dir
	if dir == "" {
		return "", refusal.New(refusal.NoRepository, "%s is not in a checkout", p.Dir).Then("run the command in the folder that holds the files")
	}
	if locator, ours := p.Home.Enclosing(dir); ours {
		return "", refusal.New(refusal.WrongMode, "%s is the workspace of %s, and is isolated already", dir, locator.Branch).
			Then("run the command in the checkout that the container was given")
	}
	if !state.InContainer() {
		p.Log.Warnf("this is not a container, so the marker counts only once the checkout is in one, at the same path")
	}
	marker, marked := externalMarker(p)
	if !marked {
		marker = state.NewMarker(dir, "", state.ModeExternal, state.Now())
	}
	return dir, writeMarker(ctx, p, marker)
}
