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

// Sentinel is a file that says that a session has begun isolated work on a repository. While it exists ("is armed"),
// the guards deny the session's commands in the base checkout.
type Sentinel struct {
	RepoRoot  string          `json:"repo_root"`
	Skill     string          `json:"skill"`
	StartedAt state.Timestamp `json:"started_at"`
	// Workspaces are the worktrees that the session has bound, relative to fr's cache.
	Workspaces []string `json:"workspaces"`
}

// armedByBinding is the Skill of a sentinel that no skill has armed.
const armedByBinding = "(binding)"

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

// allWorkspacesGone reports whether the session's work is over. It is false for a sentinel that lists no workspace,
// because that session may be about to create one.
func (s Sentinel) allWorkspacesGone(home state.Home) bool {
	return len(s.Workspaces) > 0 && len(s.Live(home)) == 0
}

// add lists a worktree in the sentinel, and reports false if it was listed already.
func (s *Sentinel) add(home state.Home, worktree string) (added bool) {
	if relative, err := filepath.Rel(home.Cache, worktree); err == nil {
		worktree = relative
	}
	added = !slices.Contains(s.Workspaces, worktree)
	if added {
		s.Workspaces = append(s.Workspaces, worktree)
	}
	return added
}

// Arm creates a session's sentinel for the base checkout at repoRoot. If the session already has one for that checkout,
// its start time and its remaining workspaces are kept, unless all the workspaces that it lists are gone.
func Arm(ctx context.Context, home state.Home, id, repoRoot, skill string) error {
	return withIndexLock(ctx, home, func() error {
		sentinel := Sentinel{RepoRoot: repoRoot, Skill: skill, StartedAt: state.Now(), Workspaces: []string{}}
		if old, err := readSentinel(home, id); err == nil && old.RepoRoot == repoRoot && !old.allWorkspacesGone(home) {
			sentinel.StartedAt = old.StartedAt
			for _, worktree := range old.Live(home) {
				sentinel.add(home, worktree)
			}
		}
		if record, bound := Bound(home, id); bound {
			sentinel.add(home, record.Worktree)
		}
		return writeSentinel(home, id, sentinel)
	})
}

// Armed returns a session's sentinel, or nil if it has none. If all of the sentinel's workspaces are gone, Armed
// removes it and returns nil.
func Armed(ctx context.Context, home state.Home, id string) (*Sentinel, error) {
	sentinel, err := readSentinel(home, id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case sentinel.allWorkspacesGone(home):
		return nil, disarmIf(ctx, home, id, func(s Sentinel) bool { return s.allWorkspacesGone(home) })
	}
	return &sentinel, nil
}

// DisarmIfDone removes the session's sentinel, unless one of its workspaces still exists. It is called after a
// successful down.
func DisarmIfDone(ctx context.Context, home state.Home, id string) error {
	return disarmIf(ctx, home, id, func(s Sentinel) bool { return len(s.Live(home)) == 0 })
}

// Disarm removes the sentinel of a session that has ended. id must be valid.
func Disarm(home state.Home, id string) error { return safefs.RemoveFile(sentinelPath(home, id)) }

// disarmIf removes a session's sentinel if due reports true. The first check avoids the lock in the common case. The
// second is made under the lock, because another hook may be binding a new workspace.
func disarmIf(ctx context.Context, home state.Home, id string, due func(Sentinel) bool) error {
	isDue := func() bool {
		sentinel, err := readSentinel(home, id)
		return err == nil && due(sentinel)
	}
	if !isDue() {
		return nil
	}
	return withIndexLock(ctx, home, func() error {
		if !isDue() {
			return nil
		}
		return Disarm(home, id)
	})
}

// addToSentinel adds a workspace to the session's sentinel, which it arms if there is none. The caller holds the index lock.
func addToSentinel(home state.Home, id string, record state.Record) error {
	sentinel, err := readSentinel(home, id)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && sentinel.Skill == armedByBinding && sentinel.allWorkspacesGone(home)) {
		sentinel, err = Sentinel{RepoRoot: record.RepoRoot, Skill: armedByBinding, StartedAt: state.Now()}, nil
	}
	if err == nil && sentinel.add(home, record.Worktree) {
		return writeSentinel(home, id, sentinel)
	}
	return nil
}

// readSentinel returns fs.ErrNotExist if the session has no sentinel or its id is invalid.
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
