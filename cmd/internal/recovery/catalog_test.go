package recovery

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"fr/cmd/internal/refusal"
	"fr/integration/testrepo"
	"fr/state"
	"fr/state/safefs"
)

func TestPrefixNamesOneRecoveryOrIsRefused(t *testing.T) {
	home := testrepo.Home(t)
	for _, id := range []string{"ab01", "ab02"} {
		testrepo.Must(t, safefs.Touch(recordFolderOf(home, id).record()))
	}
	testrepo.Must(t, safefs.Touch(recordFolderOf(home, "ab013").changeLock()))
	if id, err := resolveID(home, "ab01"); id != "ab01" || err != nil {
		t.Errorf("got %q, %v", id, err)
	}
	_, err := resolveID(home, "ab")
	if candidates := expectRefusal(t, err, refusal.AmbiguousID); !slices.Equal(candidates, []string{"ab01", "ab02"}) {
		t.Errorf("the candidates are %q", candidates)
	}
	for _, prefix := range []string{"", "c", "..", "../recoveries/ab01"} {
		_, err := resolveID(home, prefix)
		expectRefusal(t, err, refusal.NoRecovery)
	}
}

func TestEnclosingKnowsOnlyRecordedWorktrees(t *testing.T) {
	f := newFixture(t)
	record := f.record(t, f.run(t, "true"))
	for path, want := range map[string]bool{
		record.Worktree:                   true,
		record.Worktree + "/not/yet/made": true,
		string(f.source):                  false,
		worktreesFolder(f.Home):           false,
		filepath.Join(worktreesFolder(f.Home), "other-"+record.ID): false,
	} {
		if found, got := Enclosing(f.Home, path); got != want || (got && found.ID != record.ID) {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}

func TestRecordThatNamesAnotherFolderRemovesNothing(t *testing.T) {
	f := newFixture(t)
	record := f.record(t, f.run(t, "true"))
	record.Worktree = string(f.source)
	testrepo.Must(t, state.WriteDocument(recordFolderOf(f.Home, record.ID).record(), record, 0o600))
	if _, err := f.Discard(t.Context(), record.ID); err == nil {
		t.Error("the damaged record was accepted")
	}
	f.source.Expect(t, "cat a", "one")
}

func TestOnlyClosedRecoveriesExpire(t *testing.T) {
	f := newFixture(t)
	open, closed := f.run(t, "echo two >a"), f.run(t, "echo three >a; git commit -qam three")
	_, err := f.Discard(t.Context(), closed)
	testrepo.Must(t, err)
	expect := func(after time.Duration, dryRun bool, want int) {
		t.Helper()
		expired, err := f.Expire(t.Context(), time.Now().Add(after), dryRun)
		if err != nil || len(expired) != want || (want > 0 && expired[0].ID != closed) {
			t.Fatalf("after %v: got %+v, %v", after, expired, err)
		}
	}
	expect(Lifetime-time.Hour, false, 0)
	expect(Lifetime+time.Hour, true, 1)
	expect(Lifetime+time.Hour, false, 1)
	expect(10*Lifetime, false, 0)

	f.source.Expect(t, "git for-each-ref --format='%(refname)' refs/fr | cut -d/ -f4 | uniq", open)
	if _, err := os.Stat(string(recordFolderOf(f.Home, closed))); err == nil {
		t.Error("the record's folder is still there")
	}
}
