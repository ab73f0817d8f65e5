// Package session binds the sessions of coding agents to workspaces.
//
// The workspace's record is the authority on which sessions are bound to it. The index, a file for each session in fr's
// home, is derived from the records, and lets a session be looked up without knowing its repository. A session may also
// have a Sentinel, which says that it must work in a workspace and not in the base checkout.
package session

import (
	"context"
	"errors"
	"fmt"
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

// maxIDLength keeps an id short enough for a file name.
const maxIDLength = 200

// UnknownHarness is recorded when the caller does not say which harness runs the session.
const UnknownHarness = "unknown"

// Session identifies an agent's session in its harness. The zero value means no session.
type Session struct{ ID, Harness string }

// Current returns the session that is running fr, if its harness has put a valid id in the environment.
func Current() Session {
	for _, h := range harness.All {
		if id := os.Getenv(h.SessionVariable); id != "" && CheckID(id) == nil {
			return Session{ID: id, Harness: string(h.Name)}
		}
	}
	return Session{}
}

// CheckID refuses an id that can't be used as a file name.
func CheckID(id string) error {
	if id == "" || id == "." || id == ".." || len(id) > maxIDLength ||
		strings.ContainsAny(id, `/\`) || strings.ContainsFunc(id, unicode.IsControl) {
		return refusal.New(refusal.BadSession, "%q can't be a session id", id).
			Then("use an id of 1 to %d bytes, other than . and .., without slashes or control characters", maxIDLength)
	}
	return nil
}

// Entry is one session's file in the index.
type Entry struct {
	ID         string          `json:"session_id"`
	Harness    string          `json:"harness"`
	RepoRoot   string          `json:"repo_root"`
	Branch     string          `json:"branch"`
	Worktree   string          `json:"worktree"`
	Profile    string          `json:"profile"`
	AttachedAt state.Timestamp `json:"attached_at"`
	// GitCommonDir locates the record, so that the session can be unbound from it when it moves to another repository.
	GitCommonDir string `json:"git_common_dir"`
}

// Bind binds a session to a branch's workspace, unbinds it from any other, and returns the updated record. It also arms
// the session's sentinel, and adds the workspace to it.
func Bind(ctx context.Context, home state.Home, gitCommonDir, branch string, session Session) (state.Record, error) {
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return state.Record{}, err
	}
	defer lock.Release()
	binding := state.Session{ID: session.ID, Harness: session.Harness, AttachedAt: state.Now()}
	record, err := state.StoreIn(gitCommonDir).Update(ctx, branch, func(record *state.Record) {
		if i := slices.IndexFunc(record.Sessions, hasID(session.ID)); i >= 0 {
			if session.Harness != UnknownHarness {
				record.Sessions[i].Harness = session.Harness
			}
			binding = record.Sessions[i]
		} else {
			record.Sessions = append(record.Sessions, binding)
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return state.Record{}, refusal.New(refusal.NoWorkspace, "the branch %s has no workspace any more", branch).
			Then("see `fr ls`")
	} else if err != nil {
		return state.Record{}, err
	}
	// The old binding ends only now, so that a session keeps it if the new workspace is gone.
	path := indexPath(home, session.ID)
	if previous, err := state.ReadDocument[Entry](path); err == nil && previous.GitCommonDir != gitCommonDir {
		if _, err := unbind(ctx, previous.CommonDir(), session.ID, ""); err != nil {
			return state.Record{}, err
		}
	}
	if _, err := unbind(ctx, gitCommonDir, session.ID, branch); err != nil {
		return state.Record{}, err
	}
	if err := addToSentinel(home, session.ID, record); err != nil {
		return state.Record{}, fmt.Errorf("update the sentinel of session %s: %w", session.ID, err)
	}
	return record, writeEntry(home, gitCommonDir, record, binding)
}

// Reindex points the index at a workspace's record for each of its sessions, after its branch was renamed.
func Reindex(ctx context.Context, home state.Home, gitCommonDir string, record state.Record) error {
	return withIndexLock(ctx, home, func() (err error) {
		for _, bound := range record.Sessions {
			if CheckID(bound.ID) == nil {
				err = errors.Join(err, writeEntry(home, gitCommonDir, record, bound))
			}
		}
		return err
	})
}

func writeEntry(home state.Home, gitCommonDir string, record state.Record, binding state.Session) error {
	return state.WriteDocument(indexPath(home, binding.ID), Entry{
		ID: binding.ID, Harness: binding.Harness, AttachedAt: binding.AttachedAt, GitCommonDir: gitCommonDir,
		RepoRoot: record.RepoRoot, Branch: record.Branch, Worktree: record.Worktree, Profile: record.Profile,
	}, 0o600)
}

// Bound returns the record of the workspace that a session is bound to. It reports false unless both the index and the
// record have the binding, and the worktree exists.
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

// Detach unbinds a session, and returns the branches that it was bound to. Unless gitCommonDir is "", it searches that
// repository as well as the one in the index, in case the index entry was lost. A sentinel that only a binding had armed goes too.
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
		branches, err := unbind(ctx, dir, id, "")
		if err != nil {
			return nil, err
		}
		held = append(held, branches...)
	}
	return held, removeEntry(home, id)
}

// removeEntry removes a session's index entry, with its sentinel if only a binding had armed that. The caller holds the index lock.
func removeEntry(home state.Home, id string) error {
	if sentinel, err := readSentinel(home, id); err == nil && sentinel.Skill == armedByBinding {
		if err := Disarm(home, id); err != nil {
			return err
		}
	}
	return safefs.RemoveFile(indexPath(home, id))
}

// Forget removes the index entries that point to a workspace that is being removed.
func Forget(ctx context.Context, home state.Home, record state.Record) error {
	if len(record.Sessions) == 0 {
		return nil
	}
	return withIndexLock(ctx, home, func() error {
		safefs.ClearUnfinished(home.Sessions())
		for _, bound := range record.Sessions {
			if CheckID(bound.ID) != nil {
				continue
			}
			indexed, err := state.ReadDocument[Entry](indexPath(home, bound.ID))
			if err == nil && indexed.Branch == record.Branch && safefs.RealPath(indexed.Worktree) == record.Worktree {
				if err := removeEntry(home, bound.ID); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// unbind removes a session from the records of a repository, except that of exceptBranch, and returns the branches that
// it was removed from.
func unbind(ctx context.Context, gitCommonDir, id, exceptBranch string) (branches []string, err error) {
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
			record.Sessions = slices.DeleteFunc(record.Sessions, hasID(id))
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		branches = append(branches, record.Branch)
	}
	return branches, nil
}

// CommonDir returns the git folder of the entry's repository. For an old entry without GitCommonDir, it assumes .git in
// the repository's root.
func (e Entry) CommonDir() string {
	if e.GitCommonDir != "" {
		return e.GitCommonDir
	}
	return safefs.RealPath(filepath.Join(e.RepoRoot, ".git"))
}

func hasID(id string) func(state.Session) bool {
	return func(s state.Session) bool { return s.ID == id }
}

func indexPath(home state.Home, id string) string { return filepath.Join(home.Sessions(), id+".json") }

// lockIndex takes the lock that covers both the index and the sentinels.
func lockIndex(ctx context.Context, home state.Home) (*state.Lock, error) {
	return state.LockFile(ctx, filepath.Join(home.Cache, "locks", "sessions"), "another fr command to change the agents' sessions")
}

// withIndexLock calls change while it holds lockIndex.
func withIndexLock(ctx context.Context, home state.Home, change func() error) error {
	lock, err := lockIndex(ctx, home)
	if err != nil {
		return err
	}
	defer lock.Release()
	return change()
}
