package state_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"

	"fr/state"
)

func create(ctx context.Context, store state.Store, branch string) (state.Record, error) {
	return store.Create(ctx, branch, func(slug string, _ []state.Record) (state.Record, error) {
		return state.Record{Worktree: "/w/" + slug, Target: state.ModeHost}, nil
	})
}

func TestBranchesNeverShareASlug(t *testing.T) {
	store, slugs := state.StoreIn(t.TempDir()), map[string]bool{}
	long := strings.Repeat("日", 80)
	branches := []string{"feat/a__b", "feat__a/b", "Feat/a__b", long + "/1", long + "/2"}
	for _, branch := range branches {
		record, err := create(t.Context(), store, branch)
		must(t, err)
		slugs[strings.ToLower(record.Slug)] = true
	}
	if len(slugs) != len(branches) || !slugs["feat__a__b"] {
		t.Fatalf("slugs: %v", slugs)
	}
	for _, branch := range branches { // each is still found once those before it have gone
		record, err := store.Find(branch)
		if err != nil || record.Branch != branch {
			t.Fatalf("%s: %+v, %v", branch, record, err)
		}
		must(t, store.Remove(t.Context(), record))
		if _, err := store.Find(branch); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s after its removal: %v", branch, err)
		}
	}
}

func TestUpdatesAtOnceLoseNothing(t *testing.T) {
	store := state.StoreIn(t.TempDir())
	_, err := create(t.Context(), store, "b")
	must(t, err)
	var all sync.WaitGroup
	for i := range 10 {
		all.Go(func() {
			bind := func(r *state.Record) { r.Sessions = append(r.Sessions, state.Session{ID: fmt.Sprint(i)}) }
			if _, err := store.Update(t.Context(), "b", bind); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if record, err := store.Find("b"); err != nil || len(record.Sessions) != 10 {
		t.Errorf("got %+v, %v", record.Sessions, err)
	}
}

const olderRecord = `{"branch": "b", "worktree": "/w", "profile": "%s", "created_at": "2026-01-02T03:04:05.678901",
"sessions": [{"session_id": "s", "theirs": 1}]}`

func TestOlderRecords(t *testing.T) {
	modes := map[string]state.Mode{"host": state.ModeHost, "external": state.ModeExternal, "dev": state.ModeDevcontainer}
	for profile, want := range modes {
		store := state.StoreIn(t.TempDir())
		write(t, store.Path("b"), fmt.Sprintf(olderRecord, profile))
		record, err := store.Update(t.Context(), "b", func(*state.Record) {})
		if err != nil || record.Target != want || !record.Holds("s") || record.CreatedAt.Time().Hour() != 3 {
			t.Errorf("%s: %+v, %v", profile, record, err)
		}
		if text := read(t, store.Path("b")); !strings.Contains(text, `"theirs": 1`) || !strings.Contains(text, `05.678901"`) {
			t.Errorf("the rewrite lost something:\n%s", text)
		}
	}
}

func TestAnUnreadableRecordIsNeverAbsent(t *testing.T) {
	for _, text := range []string{
		"{", `{"worktree": "/w"}`, `{"branch": "b", "worktree": "w"}`, `{"branch": "b", "worktree": "/w", "target": "vm"}`,
	} {
		store := state.StoreIn(t.TempDir())
		_, err := create(t.Context(), store, "other")
		must(t, err)
		write(t, store.Path("b"), text)
		if _, err := store.Find("b"); !is[*state.CorruptError](err) {
			t.Errorf("%s: found with %v", text, err)
		}
		if listing, err := store.List(); err != nil || len(listing.Records) != 1 || len(listing.Unreadable) != 1 {
			t.Errorf("%s: listed as %+v, %v", text, listing, err)
		}
		if _, err := create(t.Context(), store, "b"); err == nil || read(t, store.Path("b")) != text {
			t.Errorf("%s: it was written over", text)
		}
	}
}

func TestAWorkspaceLockHasOneHolder(t *testing.T) {
	store := state.StoreIn(t.TempDir())
	free := func(branch string) bool {
		lock, err := store.TryLockWorkspace(branch)
		must(t, err)
		if lock != nil {
			lock.Release()
		}
		return lock != nil
	}
	lock, err := store.LockWorkspace(t.Context(), "a/b", nil)
	must(t, err)
	if free("a/b") || !free("a__b") {
		t.Error("the lock does not cover just its branch")
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := store.LockWorkspace(ctx, "a/b", cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("a wait that was given up: %v", err)
	}
	lock.Release()
	if !free("a/b") {
		t.Error("it is still locked")
	}
}

// FuzzRecord checks that whatever is read as a record can be written and read again.
func FuzzRecord(f *testing.F) {
	f.Add(fmt.Sprintf(olderRecord, "host"))
	f.Add(`{"version": 1, "branch": "b", "worktree": "/w/../x", "sessions": [null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		store := state.StoreIn(t.TempDir())
		write(t, store.Path("b"), text)
		before, err := store.Find("b")
		if err != nil {
			return
		}
		_, err = store.Update(t.Context(), "b", func(*state.Record) {})
		must(t, err)
		after, err := store.Find("b")
		if err != nil || after.Worktree != before.Worktree || after.Target != before.Target || len(after.Sessions) != len(before.Sessions) {
			t.Errorf("%+v became %+v, %v", before, after, err)
		}
	})
}
