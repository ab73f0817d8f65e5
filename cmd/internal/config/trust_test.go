package config_test

import (
	"errors"
	"os"
	"testing"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/integration/testrepo"
	"fr/state"
	"fr/state/safefs"
)

func trusted(t *testing.T, home state.Home, dir testrepo.Dir, ask config.TrustAsker) bool {
	t.Helper()
	err := config.RequireTrust(t.Context(), home, dir.Repo(t), ask)
	if refused, ok := errors.AsType[*refusal.Error](err); err != nil && (!ok || refused.Code != refusal.Untrusted) {
		t.Fatal(err)
	}
	return err == nil
}

func TestOnlyAYesIsRemembered(t *testing.T) {
	home, repo := testrepo.Home(t), testrepo.New(t)
	answer := func(yes bool) config.TrustAsker { return func(string) (bool, error) { return yes, nil } }
	if trusted(t, home, repo, nil) || trusted(t, home, repo, answer(false)) || trusted(t, home, repo, nil) {
		t.Fatal("trusted without a yes")
	}
	if !trusted(t, home, repo, answer(true)) || !trusted(t, home, repo, answer(false)) {
		t.Fatal("the yes did not last")
	}
	if was, err := config.RevokeTrust(t.Context(), home, string(repo)); !was || err != nil || trusted(t, home, repo, nil) {
		t.Fatalf("revoking gave %v, %v", was, err)
	}
}

func TestTrustCoversOneRepositoryByItsRealPath(t *testing.T) {
	home, repo := testrepo.Home(t), testrepo.New(t)
	_, err := config.Trust(t.Context(), home, string(repo))
	testrepo.Must(t, err)
	other := testrepo.Dir(safefs.RealPath(t.TempDir()))
	testrepo.Must(t, os.Symlink(string(repo), other.Path("alias")))
	repo.Sh(t, `git worktree add -q --detach "$1/linked"; git init -q nested; mkdir sub "$1/copied" "$1/pointer"
		cp "$1/linked/.git" "$1/copied/"; echo "gitdir: $PWD/.git" >"$1/pointer/.git"`, string(other))
	for dir, want := range map[string]bool{
		repo.Path("sub"): true, other.Path("alias"): true, other.Path("linked"): true,
		repo.Path("nested"): false, other.Path("copied"): false, other.Path("pointer"): false,
	} {
		if got := trusted(t, home, testrepo.Dir(dir), nil); got != want {
			t.Errorf("%s: trusted is %v", dir, got)
		}
	}
}
