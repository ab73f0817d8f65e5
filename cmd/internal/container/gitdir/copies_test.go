package gitdir

import (
	"slices"
	"strings"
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

func FuzzSharedRefs(f *testing.F) {
	const packed = "# pack-refs with: peeled sorted \n1 refs/heads/own\n2 refs/heads/z\n3 refs/stash\n^4\n5 refs/tags/v1\n^6\n"
	const want = "# pack-refs with: peeled sorted \nf refs/heads/own\n2 refs/heads/z\n5 refs/tags/v1\n^6\n"
	if got := sharedRefs(packed, "refs/heads/own", "f"); got != want {
		f.Errorf("got %q", got)
	}
	f.Add(packed)
	f.Add("^1\n\n")
	f.Fuzz(func(t *testing.T, packed string) {
		if got := sharedRefs(packed, "refs/heads/own", "f"); !strings.Contains(got, "f refs/heads/own\n") {
			t.Errorf("no tripwire in %q", got)
		}
	})
}
