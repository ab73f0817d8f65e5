package workspace

import (
	"strings"
	"testing"

	"fr/state"
)

func TestSimilarTo(t *testing.T) {
	records := []state.Record{
		{Branch: "feat/cart"}, {Branch: "feat/login"}, {Branch: "fix/login"}, {Branch: "a"}, {Branch: "search", Worktree: "/w/old__name"},
	}
	for typed, want := range map[string]string{
		"feat/lgoin": "feat/login", "Feat/Cart": "feat/cart", "cart": "feat/cart", "crat": "", "login": "feat/login fix/login",
		"origin/feat/cart": "feat/cart", "old/name": "search", "sea": "search", "b": "", "docs": "", "feat/checkout": "",
	} {
		if got := strings.Join(similarTo(typed, records), " "); got != want {
			t.Errorf("similarTo(%q) = %q, want %q", typed, got, want)
		}
	}
}
