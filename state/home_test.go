package state_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"fr/state"
	"fr/state/safefs"
)

func TestHomeIsARealPath(t *testing.T) {
	dir := safefs.RealPath(t.TempDir())
	must(t, os.Symlink(".", filepath.Join(dir, "link")))
	t.Setenv("HOME", filepath.Join(dir, "link"))
	if home, err := state.FindHome(); err != nil || home.Cache != filepath.Join(dir, ".cache/fr") {
		t.Errorf("got %+v, %v", home, err)
	}
	t.Setenv("HOME", "relative")
	if _, err := state.FindHome(); !errors.Is(err, state.ErrNoHome) {
		t.Errorf("got %v", err)
	}
}

func TestRepositoriesOfOneNameGetOwnFolders(t *testing.T) {
	home, first, second := state.Home{Cache: t.TempDir()}, t.TempDir(), t.TempDir()
	folder := func(commonDir string) string {
		dir, err := home.WorktreeFolder(t.Context(), "api", commonDir, nil)
		must(t, err)
		return filepath.Base(dir)
	}
	hashed := state.WithHash("api", second)
	if a, b := folder(first), folder(second); a != "api" || b != hashed {
		t.Errorf("got %s and %s", a, b)
	}
	must(t, os.Remove(first))
	if kept, heir := folder(second), folder(t.TempDir()); kept != hashed || heir != "api" {
		t.Errorf("after the first was deleted, got %s and %s", kept, heir)
	}
}

func TestMarkerValidity(t *testing.T) {
	for _, c := range []struct {
		toplevel                   string
		mode                       state.MarkerMode
		linked, inContainer, valid bool
	}{
		{"/no/w", state.MarkerWorktree, true, false, true},
		{"/no/w/", state.ModeExternal, false, true, true},
		{"/no/w", state.MarkerWorktree, false, true, false},
		{"/no/w", state.ModeExternal, false, false, false},
		{"/no/copied", state.MarkerWorktree, true, true, false},
		{".", state.MarkerWorktree, true, true, false},
	} {
		place := state.Place{Toplevel: "/no/w", Linked: c.linked, InContainer: c.inContainer}
		if (state.Marker{Toplevel: c.toplevel, Mode: c.mode}).ValidIn(place) != c.valid {
			t.Errorf("%+v", c)
		}
	}
}

func FuzzSlug(f *testing.F) {
	f.Add("feat/x")
	f.Add(strings.Repeat("日/", 90))
	f.Fuzz(func(t *testing.T, branch string) {
		for _, slug := range []string{state.Slug(branch), state.HashedSlug(branch)} {
			if strings.Contains(slug, "/") || len(slug) > 128 || (utf8.ValidString(branch) && !utf8.ValidString(slug)) {
				t.Errorf("%q has the slug %q", branch, slug)
			}
		}
	})
}
