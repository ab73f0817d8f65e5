package gitdir

import (
	"slices"
	"testing"

	"fr/gitops"
)

func TestSafeSettings(t *testing.T) {
	got := safeSettings([]gitops.Setting{
		{Key: "user.name", Value: "Ada"},
		{Key: "diff.tool", Value: "personal"},
		{Key: "core.hookspath", Value: "/host/hooks", Local: true},
		{Key: "core.hookspath", Value: ".husky", Local: true},
		{Key: "http.extraheader", Value: "token", Local: true},
		{Key: "some.newkey", Value: "token", Local: true},
		{Key: "remote.https://token@example.com/a.url", Value: "x", Local: true},
		{Key: "remote.origin.url", Value: "https://ada:to@ken@example.com/a?token=1", Local: true},
	})
	want := []gitops.Setting{
		{Key: "user.name", Value: "Ada"},
		{Key: "core.hookspath", Value: ".husky", Local: true},
		{Key: "remote.origin.url", Value: "https://example.com/a", Local: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
