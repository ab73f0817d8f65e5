package config

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Grant is one trusted repository.
type Grant struct {
	// Path is the real path of its base checkout, or of a bare repository.
	Path      string          `json:"path"`
	TrustedAt state.Timestamp `json:"trusted_at"`
}

type trustFile struct {
	Repositories []Grant `json:"repositories"`
}

func trustFilePath(home state.Home) string { return filepath.Join(home.Config, "trust.json") }

// TrustPath returns the path under which a repository is trusted. The repository's worktrees share that path. A folder
// whose .git file points to the repository, but which the repository does not list as a worktree, gets its own path.
// TrustPath runs no git filter, hook or file monitor.
func TrustPath(ctx context.Context, repo *gitops.Repo) (string, error) {
	if repo.InLinkedWorktree() && repo.Here.Dir != "" {
		linked, err := repo.LinkedWorktrees()
		if err != nil || linked[repo.Here.Dir].GitDir != repo.Here.GitDir {
			return repo.Here.Dir, err
		}
	}
	base, err := repo.MainCheckout(ctx)
	if base == "" {
		base = repo.CommonDir
	}
	return safefs.RealPath(base), err
}

// TrustAsker asks the operator whether to trust a path. It is nil when nobody is there to answer.
type TrustAsker func(path string) (bool, error)

// RequireTrust returns nil if a repository is trusted. Otherwise it asks the operator, and either stores the trust or
// returns a refusal.
func RequireTrust(ctx context.Context, home state.Home, repo *gitops.Repo, ask TrustAsker) error {
	path, err := TrustPath(ctx, repo)
	if err != nil {
		return err
	}
	return RequireTrustedPath(ctx, home, path, ask)
}

// RequireTrustedPath is RequireTrust for a path that TrustPath returned.
func RequireTrustedPath(ctx context.Context, home state.Home, path string, ask TrustAsker) error {
	grants, err := ListTrusted(home)
	if err != nil || isTrusted(grants, path) {
		return err
	}
	if ask != nil {
		if yes, err := ask(path); err != nil {
			return err
		} else if yes {
			_, err := Trust(ctx, home, path)
			return err
		}
	}
	return refusal.New(refusal.Untrusted, "%s is not trusted, and this command could run its code on the host", path).
		Then("if you trust it, run `fr trust` in %s (an agent must ask the operator)", runner.Quote(path))
}

// ListTrusted returns the trusted repositories, sorted by path. The slice is never nil.
func ListTrusted(home state.Home) ([]Grant, error) {
	stored, err := state.ReadDocument[trustFile](trustFilePath(home))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	slices.SortFunc(stored.Repositories, func(a, b Grant) int { return strings.Compare(a.Path, b.Path) })
	return append([]Grant{}, stored.Repositories...), err
}

// FindGrant returns the real path of a folder that the user typed, and whether exactly that path is trusted.
func FindGrant(home state.Home, typed string) (path string, trusted bool, err error) {
	path, _ = filepath.Abs(typed) // without a current folder, no grant matches
	path = safefs.RealPath(path)
	grants, err := ListTrusted(home)
	return path, isTrusted(grants, path), err
}

func isTrusted(grants []Grant, path string) bool {
	return slices.ContainsFunc(grants, func(g Grant) bool { return g.Path == path })
}

// Trust adds a path that TrustPath returned to the trusted repositories. It reports false if the path was there already.
func Trust(ctx context.Context, home state.Home, path string) (bool, error) {
	return updateGrants(ctx, home, func(grants []Grant) []Grant {
		if isTrusted(grants, path) {
			return grants
		}
		return append(grants, Grant{Path: path, TrustedAt: state.Now()})
	})
}

// RevokeTrust removes a path from the trusted repositories, and reports whether it was there.
func RevokeTrust(ctx context.Context, home state.Home, path string) (bool, error) {
	return updateGrants(ctx, home, func(grants []Grant) []Grant {
		return slices.DeleteFunc(grants, func(g Grant) bool { return g.Path == path })
	})
}

// updateGrants applies change to the stored grants, under a lock. It writes them and reports true only if their number
// changed.
func updateGrants(ctx context.Context, home state.Home, change func([]Grant) []Grant) (bool, error) {
	lock, err := state.LockFile(ctx, filepath.Join(home.Cache, "locks", "trust"), "another fr command to change the trusted repositories")
	if err != nil {
		return false, err
	}
	defer lock.Release()
	grants, err := ListTrusted(home)
	if err != nil {
		return false, err
	}
	before := len(grants)
	grants = change(grants)
	if len(grants) == before {
		return false, nil
	}
	return true, state.WriteDocument(trustFilePath(home), trustFile{Repositories: grants}, 0o600)
}
