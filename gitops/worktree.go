package gitops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

// Worktree is an entry in git's list of a repository's checkouts.
type Worktree struct {
	Path string
	// Branch is "" when HEAD is detached.
	Branch     string
	LockReason string
}

// Worktrees lists the checkouts, the base checkout first unless the repository is bare.
func (r *Repo) Worktrees(ctx context.Context) ([]Worktree, error) {
	out, err := r.git().run(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return nil, err
	}
	var list []Worktree
	for _, entry := range splitOutput(out, "\x00\x00") {
		attributes := map[string]string{}
		for attribute := range strings.SplitSeq(entry, "\x00") {
			key, value, _ := strings.Cut(attribute, " ")
			attributes[key] = value
		}
		if _, bare := attributes["bare"]; !bare {
			list = append(list, Worktree{
				Path:       attributes["worktree"],
				Branch:     strings.TrimPrefix(attributes["branch"], localPrefix),
				LockReason: attributes["locked"],
			})
		}
	}
	return list, nil
}

// LinkedWorktrees returns the registered worktrees, keyed by folder, whether or not the folder exists. It reads
// only the repository's git folder, because anything that runs in a worktree can rewrite the worktree's .git
// file.
func (r *Repo) LinkedWorktrees() (map[string]Checkout, error) {
	registry := filepath.Join(r.CommonDir, "worktrees")
	entries, err := os.ReadDir(registry)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	checkouts := make(map[string]Checkout, len(entries))
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		checkout, err := Linked(filepath.Join(registry, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) { // it is being added or removed
			continue
		} else if err != nil {
			return nil, err
		}
		checkouts[checkout.Dir] = checkout
	}
	return checkouts, nil
}

// Linked returns the worktree that has that git folder.
func Linked(gitDir string) (Checkout, error) {
	link, err := readPathFile(filepath.Join(gitDir, "gitdir"), "", gitDir)
	return Checkout{Dir: safefs.RealPath(filepath.Dir(link)), GitDir: gitDir}, err
}

// IsLinkedFromFolder reports whether the .git file in a linked worktree's folder names its git folder.
func (c Checkout) IsLinkedFromFolder() bool {
	gitDir, err := readPathFile(filepath.Join(c.Dir, ".git"), "gitdir: ", c.Dir)
	return err == nil && c.GitDir != "" && safefs.RealPath(gitDir) == safefs.RealPath(c.GitDir)
}

// Lock returns the reason of a linked worktree's `git worktree lock`, which may be "", and reports whether it has one.
func (c Checkout) Lock() (reason string, locked bool, err error) {
	reason, err = readSmallFile(filepath.Join(c.GitDir, "locked"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	return strings.TrimSpace(reason), err == nil, err
}

// Unlock removes that lock.
func (c Checkout) Unlock() error { return safefs.RemoveFile(filepath.Join(c.GitDir, "locked")) }

// Registrar returns the common git folder of the repository in which dir is a linked worktree, or "". Anything
// that runs in dir can rewrite its .git file, so the repository that the file names must be outside dir, and
// must itself list dir as a worktree.
func Registrar(dir string) string {
	gitDir, err := readPathFile(filepath.Join(dir, ".git"), "gitdir: ", dir)
	if err == nil {
		gitDir, err = filepath.EvalSymlinks(gitDir)
	}
	if err != nil || strings.HasPrefix(gitDir, dir+"/") || filepath.Base(filepath.Dir(gitDir)) != "worktrees" {
		return ""
	}
	if checkout, err := Linked(gitDir); err != nil || checkout.Dir != dir {
		return ""
	}
	return filepath.Dir(filepath.Dir(gitDir))
}

// AddWorktree registers a locked worktree on an existing branch, without
// writing its files: see Checkout.Populate.
func (r *Repo) AddWorktree(ctx context.Context, path, branch, lockReason string) error {
	// A container sees the worktree at another path, where a relative link breaks.
	return r.git().with("-c", "worktree.useRelativePaths=false").do(ctx,
		"worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", lockReason, "--", path, branch)
}

// UnregisterWorktree makes git forget one worktree whose folder is gone.
func (r *Repo) UnregisterWorktree(ctx context.Context, path string) error {
	return r.git().do(ctx, "worktree", "remove", "--force", "--force", "--", path)
}

// ClearRemains removes the incomplete entries that git leaves in its worktrees folder if it is killed while
// adding or removing a worktree at path. Git's own remedy, `git worktree prune`, would affect every worktree.
func (r *Repo) ClearRemains(path string) error {
	registry := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(registry) // the folder may not exist
	var err error
	for _, entry := range entries {
		dir := filepath.Join(registry, entry.Name())
		counter, sameName := strings.CutPrefix(entry.Name(), filepath.Base(path))
		if sameName && strings.Trim(counter, "0123456789") == "" && entry.IsDir() && isLeftoverEntry(dir) {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}

// ClearRemainsAt is for the git folder of a worktree that the caller knows to be gone. It removes what a killed git left of
// it, however much that is.
func (r *Repo) ClearRemainsAt(gitDir string) error {
	if filepath.Dir(gitDir) != filepath.Join(r.CommonDir, "worktrees") || !isUnclaimedEntry(gitDir) {
		return nil
	}
	return os.RemoveAll(gitDir)
}

// isLeftoverEntry reports whether a folder under worktrees is unclaimed, and too incomplete to be used.
func isLeftoverEntry(gitDir string) bool {
	return isUnclaimedEntry(gitDir) && (lacks(gitDir, "HEAD") || lacks(gitDir, "commondir"))
}

// isUnclaimedEntry reports whether a folder under worktrees names no worktree, and is not locked by another program that
// may still be creating it.
func isUnclaimedEntry(gitDir string) bool {
	reason, _ := readSmallFile(filepath.Join(gitDir, "locked"))
	return lacks(gitDir, "gitdir") && (lacks(gitDir, "locked") || strings.HasPrefix(reason, "fr "))
}

func lacks(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return errors.Is(err, fs.ErrNotExist)
}
