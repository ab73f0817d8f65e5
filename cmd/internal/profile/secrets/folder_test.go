package secrets

import (
	"path/filepath"
	"testing"

	"fr/integration/testrepo"
)

func TestCanonicalOrigin(t *testing.T) {
	for want, urls := range map[string][]string{
		"example.com/team/api": {
			"https://example.com/team/api.git", "https://me:hunter2@EXAMPLE.com/team/api/", "https://me:bad%pass@example.com/team/api",
			"git@example.com:team/api.git", "ssh://git@example.com:2222/team/api",
		},
		"/src/api": {"/src/api.git", "../api", "file:///src/api"},
		"":         {""},
	} {
		for _, url := range urls {
			if got := canonicalOrigin(url, "/src/clone"); got != want {
				t.Errorf("%s: got %q, want %q", url, got, want)
			}
		}
	}
}

func TestRepositoriesWithTheSameNameGetSeparateFolders(t *testing.T) {
	home := testrepo.Home(t)
	claim := func(origin, path string) Folder {
		folder, err := Claim(t.Context(), home, NewOwner("api", origin, path))
		testrepo.Must(t, err)
		return folder
	}
	first := claim("", "/a/api")
	if filepath.Base(string(first)) != "api" {
		t.Errorf("the first got %s", first)
	}
	if claim("git@example.com:a/api", "/a/api") != first || claim("https://example.com/a/api.git", "/clone/api") != first {
		t.Error("gaining an origin, or cloning it, changed the folder")
	}
	other, local := claim("git@example.com:b/api", "/b/api"), claim("", "/c/api")
	if other == first || local == first || local == other {
		t.Errorf("shared folders: %s, %s, %s", first, other, local)
	}
	if claim("git@example.com:b/api", "/b/api") != other {
		t.Error("a hashed folder was not found again")
	}
	if claim("git@example.com:stranger/api", "/a/api") == first {
		t.Error("another repository at the same path got the secrets")
	}
}
