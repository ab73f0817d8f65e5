// Package session binds coding agents' sessions to workspaces. A workspace's
// record is the truth; the index under fr's cache is derived from it, and lets
// a session be looked up without knowing its repository. A session's sentinel
// says that it is meant to work in isolation.
package session

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/state"
	"fr/state/safefs"
)

// maxID keeps an id usable as a file name.
const maxID = 200

// UnknownHarness is recorded for a session whose harness nobody named.
const UnknownHarness = "unknown"

// Session is an agent's session in its harness. The zero value is none.
type Session struct{ ID, Harness string }

// Current is the session that fr is being run from, if its harness tells.
func Current() Session {
	for _, h := range harness.All {
		if id := os.Getenv(h.SessionVariable); id != "" && CheckID(id) == nil {
			return Session{ID: id, Harness: string(h.Name)}
		}
	}
	return Session{}
}

// CheckID refuses an id that can't name a file.
func CheckID(id string) error {
	if id == "" || id == "." || id == ".." || len(id) > maxID || strings.ContainsAny(id, `/\`) || strings.ContainsFunc(id, unicode.IsControl) {
		return refusal.New(refusal.BadSession, "%q can't be a session id", id).
			Then("use an id of 1 to %d bytes, other than . and .., without slashes or control characters", maxID)
	}
	return nil
}

// Entry is a file of the index.
type Entry struct {
	ID         string          `json:"session_id"`
	Harness    string          `json:"harness"`
	RepoRoot   string          `json:"repo_root"`
	Branch     string          `json:"branch"`
	Worktree   string          `json:"worktree"`
	Profile    string          `json:"profile"`
	AttachedAt state.Timestamp `json:"attached_at"`
	// GitCommonDir finds the record again when the session moves to another repository.
	GitCommonDir string `json:"git_common_dir"`
}

// Bind makes a workspace the session's only one, and returns its record.
func Bind(ctx context.Context, home state.Home, gitCommonDir, branch string, session Session) (state.Record, error) {
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return state.Record{}, err
	}
	defer lock.Release()
	path := indexPath(home, session.ID)
	if previous, err := state.ReadDocument[Entry](path); err == nil && previous.GitCommonDir != gitCommonDir {
		if _, err := release(ctx, previous.CommonDir(), session.ID, ""); err != nil {
			return state.Record{}, err
		}
	}
	if _, err := release(ctx, gitCommonDir, session.ID, branch); err != nil {
		return state.Record{}, err
	}

	binding := state.Session{ID: session.ID, Harness: session.Harness, AttachedAt: state.Now()}
	record, err := state.StoreIn(gitCommonDir).Update(ctx, branch, func(record *state.Record) {
		if i := slices.IndexFunc(record.Sessions, is(session.ID)); i >= 0 {
			if session.Harness != UnknownHarness {
				record.Sessions[i].Harness = session.Harness
			}
			binding = record.Sessions[i]
		} else {
			record.Sessions = append(record.Sessions, binding)
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return state.Record{}, refusal.New(refusal.NoWorkspace, "the branch %s has no workspace any more", branch).Then("see `fr isolation status`")
	} else if err != nil {
		return state.Record{}, err
	}
	if err := watch(home, session.ID, record.Worktree); err != nil {
		return state.Record{}, err
	}
	return record, state.WriteDocument(path, Entry{
		ID: binding.ID, Harness: binding.Harness, AttachedAt: binding.AttachedAt, GitCommonDir: gitCommonDir,
		RepoRoot: record.RepoRoot, Branch: record.Branch, Worktree: record.Worktree, Profile: record.Profile,
	}, 0o600)
}

// Bound returns the workspace of a session, if its record agrees and its folder is there.
func Bound(home state.Home, id string) (state.Record, bool) {
	if CheckID(id) != nil {
		return state.Record{}, false
	}
	entry, err := state.ReadDocument[Entry](indexPath(home, id))
	if err != nil {
		return state.Record{}, false
	}
	record, err := state.StoreIn(entry.CommonDir()).Find(entry.Branch)
	if err != nil || !record.Holds(id) {
		return state.Record{}, false
	}
	present, _ := safefs.Exists(record.Worktree)
	return record, present
}

// Detach unbinds a session, and returns the branches that it held. The
// repository at gitCommonDir, unless that is "", is searched too, in case the index was lost.
func Detach(ctx context.Context, home state.Home, gitCommonDir, id string) ([]string, error) {
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	safefs.ClearUnfinished(home.Sessions())
	repositories := []string{gitCommonDir}
	entry, err := state.ReadDocument[Entry](indexPath(home, id))
	if _, newer := errors.AsType[*state.NewerError](err); newer {
		return nil, err
	} else if err == nil {
		repositories = append(repositories, entry.CommonDir())
	}
	var held []string
	for _, dir := range slices.Compact(repositories) {
		if dir == "" {
			continue
		}
		branches, err := release(ctx, dir, id, "")
		if err != nil {
			return nil, err
		}
		held = append(held, branches...)
	}
	return held, safefs.RemoveFile(indexPath(home, id))
}

// Forget drops the index entries of a workspace that is gone.
func Forget(ctx context.Context, home state.Home, record state.Record) error {
	if len(record.Sessions) == 0 {
		return nil
	}
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return err
	}
	defer lock.Release()
	safefs.ClearUnfinished(home.Sessions())
	for _, bound := range record.Sessions {
		if CheckID(bound.ID) != nil {
			continue
		}
		path := indexPath(home, bound.ID)
		indexed, err := state.ReadDocument[Entry](path)
		if err == nil && indexed.Branch == record.Branch && safefs.RealPath(indexed.Worktree) == record.Worktree {
			if err := safefs.RemoveFile(path); err != nil {
				return err
			}
		}
	}
	return nil
}

// release unbinds a session from each workspace of a repository but one, and returns their branches.
func release(ctx context.Context, gitCommonDir, id, exceptBranch string) (branches []string, err error) {
	store := state.StoreIn(gitCommonDir)
	listing, err := store.List()
	if err != nil {
		return nil, err
	}
	for _, record := range listing.Records {
		if record.Branch == exceptBranch || !record.Holds(id) {
			continue
		}
		_, err := store.Update(ctx, record.Branch, func(record *state.Record) {
			record.Sessions = slices.DeleteFunc(record.Sessions, is(id))
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		branches = append(branches, record.Branch)
	}
	return branches, nil
}

// CommonDir falls back on the usual layout for an entry that predates the field.
func (e Entry) CommonDir() string {
	if e.GitCommonDir != "" {
		return e.GitCommonDir
	}
	return safefs.RealPath(filepath.Join(e.RepoRoot, ".git"))
}

func is(id string) func(state.Session) bool { return func(s state.Session) bool { return s.ID == id } }

func indexPath(home state.Home, id string) string { return filepath.Join(home.Sessions(), id+".json") }

func lockIndex(ctx context.Context, home state.Home) (*state.Lock, error) {
	return state.Acquire(ctx, filepath.Join(home.Cache, "locks", "sessions"), nil)
}
