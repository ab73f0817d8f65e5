package forge_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fr/forge"
	"fr/integration/forgebed"
)

// fixture is a fresh test server that the client is logged in to. Its repository does not exist until addRepo is called,
// because creating one is slow on Gitea.
type fixture struct {
	*testing.T
	bed   *forgebed.Bed
	site  *forgebed.Site
	repo  *forgebed.Repo
	forge forge.Forge
	home  string
}

func newFixture(t *testing.T, bed *forgebed.Bed, kind forge.Kind) *fixture {
	f := &fixture{T: t, bed: bed, site: bed.Site(t, kind), home: privateHome(t)}
	_, err := f.site.Login(f.home)
	f.check(err)
	f.repo = &forgebed.Repo{Path: "dev/absent", URL: "http://" + f.site.Host + "/dev/absent.git"}
	f.forge = f.detect(f.repo.URL, forge.Hint{})
	return f
}

func (f *fixture) addRepo() {
	f.Helper()
	repo, err := f.site.NewRepo()
	f.check(err)
	f.repo, f.forge = repo, f.detect(repo.URL, forge.Hint{})
}

// privateHome hides the logins and tokens of whoever runs the tests.
func privateHome(t *testing.T) string {
	home := t.TempDir()
	setenv(t, forgebed.Env(home)...)
	return home
}

func setenv(t *testing.T, entries ...string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func writeFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q:\n%v", part, err)
		}
	}
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) detect(url string, hint forge.Hint) forge.Forge {
	f.Helper()
	found, err := forge.Detect(f.Context(), url, hint)
	if err != nil || found == nil {
		f.Fatalf("Detect(%s) = %v, %v", url, found, err)
	}
	return found
}

// push adds a commit to a branch and returns it.
func (f *fixture) push(branch, file string) string {
	f.Helper()
	commit, err := f.repo.Commit(branch, file, branch+"\n")
	f.check(err)
	return commit
}

func (f *fixture) open(branch string) int {
	f.Helper()
	number, err := f.repo.Open(branch)
	f.check(err)
	return number
}

func (f *fixture) lookup(branches ...string) map[string][]forge.PR {
	f.Helper()
	found, err := f.forge.Lookup(f.Context(), branches)
	f.check(err)
	return found
}

// callAll makes each call once, and returns their errors by name.
func (f *fixture) callAll() map[string]error {
	f.Helper()
	found, lookupErr := f.forge.Lookup(f.Context(), []string{"topic"})
	if lookupErr != nil && found != nil {
		f.Errorf("Lookup returned %v beside an error", found)
	}
	_, createErr := f.forge.Create(f.Context(), forge.Request{Branch: "topic", Base: "main", Title: "Topic"})
	return map[string]error{"Login": f.forge.Login(f.Context()), "Lookup": lookupErr, "Create": createErr}
}

// wantAllFail checks that every call returns an error that contains the parts.
func (f *fixture) wantAllFail(parts ...string) {
	f.Helper()
	for call, err := range f.callAll() {
		f.Run(call, func(t *testing.T) { wantError(t, err, parts...) })
	}
}

func (f *fixture) wantRequests(want int) {
	f.Helper()
	if got := f.site.Requests(); len(got) != want {
		f.Errorf("got %d requests, want %d: %v", len(got), want, got)
	}
}
