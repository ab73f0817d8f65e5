package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fr/state/safefs"
)

// claim says which repository a folder of worktrees belongs to.
type claim struct {
	GitCommonDir string `json:"git_common_dir"`
}

// WorktreeFolder reserves and returns the folder for one repository's worktrees.
// It is named after the repository, with a hash added if another repository
// has that name. records are the repository's existing workspaces.
func (h Home) WorktreeFolder(ctx context.Context, name, gitCommonDir string, records []Record) (string, error) {
	hashed := WithHash(name, gitCommonDir)
	if len(name) > maxName {
		name = hashed
	}
	lock, err := LockFile(ctx, filepath.Join(h.Cache, "locks", "repos"), "another fr command to reserve a folder for worktrees")
	if err != nil {
		return "", err
	}
	defer lock.Release()
	for _, candidate := range []string{hashed, name} {
		if owner, err := ReadDocument[claim](h.claimPath(candidate)); err == nil && owner.GitCommonDir == gitCommonDir {
			return filepath.Join(h.Worktrees(), candidate), nil
		}
	}
	if !h.canClaim(name, records) {
		name = hashed
	}
	return filepath.Join(h.Worktrees(), name), WriteDocument(h.claimPath(name), claim{GitCommonDir: gitCommonDir}, 0o600)
}

// canClaim reports whether the folder is free: no repository that still exists has claimed it,
// and it is empty or holds one of these workspaces.
func (h Home) canClaim(name string, records []Record) bool {
	owner, err := ReadDocument[claim](h.claimPath(name))
	if err == nil {
		if alive, err := safefs.Exists(owner.GitCommonDir); alive || err != nil {
			return false
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	folder := filepath.Join(h.Worktrees(), name)
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(entries) == 0) {
		return true
	}
	return slices.ContainsFunc(records, func(r Record) bool { return filepath.Dir(r.Worktree) == folder })
}

// Claimants lists the common git folders of the repositories that have reserved a folder.
func (h Home) Claimants() ([]string, error) {
	dir := filepath.Dir(h.claimPath("any"))
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var claimants []string
	for _, entry := range entries {
		if owner, err := ReadDocument[claim](filepath.Join(dir, entry.Name())); err == nil {
			claimants = append(claimants, owner.GitCommonDir)
		}
	}
	return claimants, err
}

// WorktreeFolders maps each repository's folder under Worktrees to the paths in it.
func (h Home) WorktreeFolders() (map[string][]string, error) {
	root := h.Worktrees()
	entries, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	folders := map[string][]string{}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		folder := filepath.Join(root, entry.Name())
		children, err := os.ReadDir(folder)
		if err != nil {
			continue // it was removed meanwhile, or belongs to another user
		}
		folders[folder] = nil
		for _, child := range children {
			folders[folder] = append(folders[folder], filepath.Join(folder, child.Name()))
		}
	}
	return folders, err
}

func (h Home) claimPath(name string) string { return filepath.Join(h.Cache, "repos", name+".json") }
