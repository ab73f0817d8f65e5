package recovery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
)

// includedFiles names the ignored files that a worktree got because ignored.IncludeFile lists them. They are in neither snapshot.
type includedFiles struct {
	Names []snapshot.Name `json:"names"`
}

// addIncluded copies those files from the source to the worktree. The list is the source's, or else the base checkout's.
func (r *recovery) addIncluded(ctx context.Context, source gitops.Checkout) error {
	base, err := r.Base(ctx)
	if err != nil {
		return err
	}
	names, err := ignored.Included(ctx, source, base)
	if err != nil || len(names) == 0 {
		return err
	}
	_, inWorkspace := r.Home.Enclosing(r.Source)
	_, inRecovery := Enclosing(r.Home, r.Source)
	include := ignored.Include{From: r.Source, To: r.Worktree, FromName: "your checkout", ToName: "recovery", Log: r.Log,
		StayInside: inWorkspace || inRecovery}
	copied, err := include.Copy(ctx, names)
	if err != nil {
		return err
	}
	return state.WriteDocument(r.files.included(), includedFiles{Names: snapshot.Names(copied)}, 0o600)
}

// included returns the names that addIncluded copied.
func (r *recovery) included() (map[string]bool, error) {
	stored, err := state.ReadDocument[includedFiles](r.files.included())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read which ignored files recovery %s was given: %w", r.ID, err)
	}
	names := make(map[string]bool, len(stored.Names))
	for _, name := range stored.Names {
		names[string(name)] = true
	}
	return names, nil
}

// withoutCopies drops from a list of the worktree's ignored files and folders those that hold only unchanged copies.
func (r *recovery) withoutCopies(names []string, included map[string]bool) []string {
	if len(included) == 0 {
		return slices.Clone(names)
	}
	errOwnFile := errors.New("not a copy")
	return slices.DeleteFunc(slices.Clone(names), func(top string) bool {
		return filepath.WalkDir(filepath.Join(r.Worktree, top), func(path string, entry fs.DirEntry, err error) error {
			name := strings.TrimPrefix(path, r.Worktree+"/")
			if err == nil && !entry.IsDir() && (!included[name] || !ignored.Unchanged(r.Source, r.Worktree, name)) {
				return errOwnFile
			}
			return err
		}) == nil
	})
}
