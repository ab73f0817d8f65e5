package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// ErrNotRepository means that a folder is in no git repository.
var ErrNotRepository = errors.New("not a git repository")

// Repo is a repository, as found from one folder. Its paths are real paths.
type Repo struct {
	// CommonDir is the git folder that all its checkouts share.
	CommonDir string
	// Here is the checkout that contains the folder from which the repository was found. Its Dir is empty if
	// that folder is in a bare repository or a git folder.
	Here Checkout

	mu       sync.Mutex
	settings []Setting
}

// Discover finds the repository that holds dir.
func Discover(ctx context.Context, dir string) (*Repo, error) {
	finder := git{dir: dir, env: []string{"LC_ALL=C"}}
	query := []string{"rev-parse", "--path-format=absolute", "--git-common-dir", "--git-dir", "--show-toplevel"}
	out, err := finder.run(ctx, query...)
	if failedWith(err, "must be run in a work tree") {
		out, err = finder.run(ctx, query[:len(query)-1]...)
		out += "\n"
	}
	if failedWith(err, "not a git repository (or any") {
		return nil, ErrNotRepository
	}
	if err != nil {
		return nil, err
	}
	paths := splitOutput(out, "\n")
	if len(paths) != 3 || !filepath.IsAbs(paths[0]) {
		return nil, fmt.Errorf("git described the repository as %q; fr needs git 2.38 or newer, and a path without line breaks", out)
	}
	return &Repo{CommonDir: paths[0], Here: Checkout{GitDir: paths[1], Dir: paths[2]}}, nil
}

// At returns the repository with that common git folder, without asking git.
func At(commonDir string) *Repo {
	return &Repo{CommonDir: commonDir, Here: Checkout{GitDir: commonDir}}
}

// InLinkedWorktree reports whether Here is a linked worktree rather than the base checkout.
func (r *Repo) InLinkedWorktree() bool { return r.Here.GitDir != r.CommonDir }

// git is for commands on the repository as a whole. They start in the base checkout, because git resolves a
// remote's relative path against it.
func (r *Repo) git() git {
	dir := r.CommonDir
	if !r.InLinkedWorktree() && r.Here.Dir != "" {
		dir = r.Here.Dir
	} else if filepath.Base(dir) == ".git" {
		dir = filepath.Dir(dir)
	}
	return git{dir: dir, flags: []string{"--git-dir", r.CommonDir}}
}

// MainCheckout returns the folder of the base checkout, or "" for a bare repository. It also returns "" from a
// linked worktree of a repository made with --separate-git-dir, because git does not record where that
// repository's base checkout is.
func (r *Repo) MainCheckout(ctx context.Context) (string, error) {
	if !r.InLinkedWorktree() && r.Here.Dir != "" {
		return r.Here.Dir, nil
	}
	if bare, err := r.git().optional(ctx, "config", "--type=bool", "--get", "core.bare"); err != nil || bare == "true" {
		return "", err
	}
	dir, err := r.Config(ctx, "core.worktree")
	switch {
	case err != nil:
		return "", err
	case dir == "" && filepath.Base(r.CommonDir) == ".git":
		return filepath.Dir(r.CommonDir), nil
	case dir == "" || filepath.IsAbs(dir):
		return dir, nil
	}
	return filepath.Join(r.CommonDir, dir), nil
}

// Config returns a setting, or "" when it is unset.
func (r *Repo) Config(ctx context.Context, key string) (string, error) {
	return r.git().optional(ctx, "config", "--get", key)
}

// Exclude adds a pattern to info/exclude, which applies to every checkout, unless the pattern is already there.
func (r *Repo) Exclude(pattern string) error {
	path := filepath.Join(r.CommonDir, "info", "exclude")
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if slices.Contains(strings.Split(string(old), "\n"), pattern) {
		return nil
	}
	addition := pattern + "\n"
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		addition = "\n" + addition
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return writeText(path, os.O_APPEND|os.O_CREATE, addition)
}

// Format returns the hash algorithm of the repository's object names.
func (r *Repo) Format(ctx context.Context) (ObjectFormat, error) {
	format, err := r.git().line(ctx, "rev-parse", "--show-object-format")
	return ObjectFormat(format), err
}
