package session

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fr/state"
	"fr/state/safefs"
)

// Sentinel says that a session has begun isolated work on a repository, and so
// has no business running commands in its base clone.
type Sentinel struct {
	RepoRoot  string          `json:"repo_root"`
	Skill     string          `json:"skill"`
	StartedAt state.Timestamp `json:"started_at"`
	// Workspaces are the worktrees that the session has bound, relative to fr's cache.
	Workspaces []string `json:"workspaces"`
}

// Live returns the listed worktrees that are not known to be gone, as absolute paths.
func (s Sentinel) Live(home state.Home) (worktrees []string) {
	for _, path := range s.Workspaces {
		if !filepath.IsAbs(path) {
			path = filepath.Join(home.Cache, path)
		}
		if present, err := safefs.Exists(path); present || err != nil {
			worktrees = append(worktrees, path)
		}
	}
	return worktrees
}

// spent tells work that is over from work that has no workspace yet.
func (s Sentinel) spent(home state.Home) bool { return len(s.Workspaces) > 0 && len(s.Live(home)) == 0 }

func (s *Sentinel) add(home state.Home, worktree string) (added bool) {
	if relative, err := filepath.Rel(home.Cache, worktree); err == nil {
		worktree = relative
	}
	if added = !slices.Contains(s.Workspaces, worktree); added {
		s.Workspaces = append(s.Workspaces, worktree)
	}
	return added
}

// Arm gives a session a sentinel for the base clone at repoRoot. One that is
// armed there already keeps its start and its live workspaces.
func Arm(ctx context.Context, home state.Home, id, repoRoot, skill string) error {
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return err
	}
	defer lock.Release()
	sentinel := Sentinel{RepoRoot: repoRoot, Skill: skill, StartedAt: state.Now(), Workspaces: []string{}}
	if old, err := readSentinel(home, id); err == nil && old.RepoRoot == repoRoot && !old.spent(home) {
		sentinel.StartedAt = old.StartedAt
		for _, worktree := range old.Live(home) {
			sentinel.add(home, worktree)
		}
	}
	if record, bound := Bound(home, id); bound {
		sentinel.add(home, record.Worktree)
	}
	return writeSentinel(home, id, sentinel)
}

// Armed returns a session's sentinel, or nil. One whose workspaces are all gone is retired instead.
func Armed(ctx context.Context, home state.Home, id string) (*Sentinel, error) {
	sentinel, err := readSentinel(home, id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case sentinel.spent(home):
		return nil, retire(ctx, home, id, func(s Sentinel) bool { return s.spent(home) })
	}
	return &sentinel, nil
}

// DisarmIfDone follows a successful down. It retires the session's sentinel, unless a workspace of it is left.
func DisarmIfDone(ctx context.Context, home state.Home, id string) error {
	return retire(ctx, home, id, func(s Sentinel) bool { return len(s.Live(home)) == 0 })
}

// Disarm removes the sentinel of a session that has ended. id must be valid.
func Disarm(home state.Home, id string) error { return safefs.RemoveFile(sentinelPath(home, id)) }

// retire decides under the lock, since another hook may be binding a new workspace.
func retire(ctx context.Context, home state.Home, id string, due func(Sentinel) bool) error {
	isDue := func() bool {
		sentinel, err := readSentinel(home, id)
		return err == nil && due(sentinel)
	}
	if !isDue() {
		return nil
	}
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return err
	}
	defer lock.Release()
	if !isDue() {
		return nil
	}
	return Disarm(home, id)
}

// watch adds a worktree to the session's sentinel. The caller holds the lock.
func watch(home state.Home, id, worktree string) error {
	sentinel, err := readSentinel(home, id)
	if readable := err == nil; readable && sentinel.add(home, worktree) {
		return writeSentinel(home, id, sentinel)
	}
	return nil
}

func readSentinel(home state.Home, id string) (Sentinel, error) {
	if CheckID(id) != nil {
		return Sentinel{}, fs.ErrNotExist
	}
	path := sentinelPath(home, id)
	sentinel, err := state.ReadDocument[Sentinel](path)
	if err != nil {
		return Sentinel{}, err
	} else if !filepath.IsAbs(sentinel.RepoRoot) {
		return Sentinel{}, &state.CorruptError{Path: path, Cause: errors.New("its repo_root is not an absolute path")}
	}
	sentinel.RepoRoot = safefs.RealPath(sentinel.RepoRoot)
	return sentinel, nil
}

func writeSentinel(home state.Home, id string, sentinel Sentinel) error {
	return state.WriteDocument(sentinelPath(home, id), sentinel, 0o600)
}

func sentinelPath(home state.Home, id string) string {
	return filepath.Join(cmp.Or(os.Getenv("FR_SENTINEL_DIR"), filepath.Join(home.Cache, "sentinels")), id+".json")
}
