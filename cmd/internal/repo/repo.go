// Package repo finds the repository that a command acts on. Its base checkout, remotes and forge are each looked
// up on first use and then cached.
package repo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/forge"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Operator describes the person who runs the command: their fr home, their container engine, and where to report to them.
type Operator struct {
	Home state.Home
	Log  *ui.Reporter
	// Engine is the one for new containers. A container that exists has its own.
	Engine devc.Engine
	// AtTerminal means that someone is at a terminal, and can type a password.
	AtTerminal bool
}

// Project is a repository with fr's records of it. It is safe for concurrent use.
type Project struct {
	Operator
	Git   *gitops.Repo
	Store state.Store
	// Dir is the real path of the folder from which the project was opened, or "".
	Dir string

	base     cached[string]
	remotes  cached[gitops.Remotes]
	upstream cached[upstreamChoice]
	forge    cached[forge.Forge]
	// original is the project that On made this one from, or nil.
	original *Project
}

// Open finds the project that contains dir. Inside a workspace it uses fr's own records, so it starts no process
// and ignores any .git there, which a container could have written.
func (o Operator) Open(ctx context.Context, dir string) (*Project, error) {
	dir, err := RealDir(dir)
	if err != nil {
		return nil, err
	}
	return o.openReal(ctx, dir)
}

func (o Operator) openReal(ctx context.Context, dir string) (_ *Project, err error) {
	var repo *gitops.Repo
	if locator, found := o.Home.Enclosing(dir); found && locator.GitDir != "" {
		repo = &gitops.Repo{CommonDir: locator.GitCommonDir, Here: gitops.Checkout{Dir: locator.Worktree, GitDir: locator.GitDir}}
	} else if repo, err = gitops.Discover(ctx, dir); errors.Is(err, gitops.ErrNotRepository) {
		return nil, refusal.New(refusal.NoRepository, "%s is not in a git repository", dir).
			Then("change to a repository, or name one with --repo")
	} else if err != nil {
		return nil, err
	}
	return &Project{Operator: o, Git: repo, Store: state.StoreIn(repo.CommonDir), Dir: dir}, nil
}

// OpenRecords is like Open, for a command that needs only the workspace records. It also avoids starting git
// when dir is the top of a base checkout in which the user has already created a workspace.
func (o Operator) OpenRecords(ctx context.Context, dir string) (*Project, error) {
	dir, err := RealDir(dir)
	if err != nil {
		return nil, err
	}
	if repo, isTop := gitops.RootedAt(dir); isTop && repo.CommonDir == filepath.Join(dir, ".git") {
		_, inWorkspace := o.Home.Enclosing(dir)
		if store := state.StoreIn(repo.CommonDir); !inWorkspace && store.IsUsersOwn() {
			return &Project{Operator: o, Git: repo, Store: store, Dir: dir}, nil
		}
	}
	return o.openReal(ctx, dir)
}

// ProjectAt returns the project with that common git folder.
func (o Operator) ProjectAt(commonDir string) *Project {
	return &Project{Operator: o, Git: gitops.At(commonDir), Store: state.StoreIn(commonDir)}
}

// RealDir returns the real path of a folder that the user named.
func RealDir(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", refusal.New(refusal.NoFolder, "the current folder no longer exists").
			Then("change to the repository, or name it with --repo and an absolute path")
	}
	if info, err := os.Stat(absolute); errors.Is(err, fs.ErrNotExist) || (err == nil && !info.IsDir()) {
		return "", refusal.New(refusal.NoFolder, "%s is not a folder", absolute).Then("check the path")
	}
	return filepath.EvalSymlinks(absolute)
}

// Base returns the folder of the base checkout, or "" if there is none.
func (p *Project) Base(ctx context.Context) (string, error) {
	return p.withCache().base.get(func() (string, error) {
		dir, err := p.Git.MainCheckout(ctx)
		if dir != "" || err != nil {
			return safefs.RealPath(dir), err
		}
		// Git does not record where a checkout made with --separate-git-dir is, but a workspace's record may.
		listing, err := p.Store.List()
		for _, record := range listing.Records {
			if isCheckout, _ := safefs.Exists(filepath.Join(record.RepoRoot, ".git")); isCheckout && record.Mode().OwnsWorktree() {
				return record.RepoRoot, nil
			}
		}
		return "", err
	})
}

// Root returns the folder of the base checkout, or the common git folder if there is no base checkout.
func (p *Project) Root(ctx context.Context) (string, error) {
	base, err := p.Base(ctx)
	if base == "" {
		return p.Git.CommonDir, err
	}
	return base, err
}

// Name returns the name of a repository's folders in the fr home, given the result of Root.
func Name(root string) string {
	name := filepath.Base(root)
	if name == ".bare" || name == ".git" {
		name = filepath.Base(filepath.Dir(root))
	}
	if name = strings.TrimSuffix(name, ".git"); name == "" || name == string(filepath.Separator) {
		return "repository"
	}
	return name
}

// cached holds a value, or the error from computing it, from its first use on.
type cached[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (c *cached[T]) get(compute func() (T, error)) (T, error) {
	c.once.Do(func() { c.value, c.err = compute() })
	return c.value, c.err
}
