// Package forgebed gives tests forges on loopback, for the real gh, glab, tea
// and git to talk to. Gitea is the real server; GitHub and GitLab are stand-ins.
//
//	bed := forgebed.New(t)           // shared by parallel tests
//	site := bed.Site(t, forge.Gitea) // one test's own host, faults and request log
//	env, err := site.Login(home)
//	repo, err := site.NewRepo()      // repo.URL suits git and forge.Detect
//
// Set-up ends the test when it fails. Operations return errors instead, so that
// a testscript command can report them at its own line.
package forgebed

import (
	"net/http"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"

	"fr/forge"
)

// Kinds are the forges that a Bed provides.
var Kinds = []forge.Kind{forge.GitHub, forge.GitLab, forge.Gitea}

// backend is a server: its handler answers the API and git over HTTP.
type backend interface {
	http.Handler
	token() string
	pageSize() int
	// create and fork return the new repository's path.
	create(owner, name string) (string, error)
	fork(path, owner string) (string, error)
	rename(path, name string) error
	deleteBranch(path, branch string) error
	// open asks for a branch of source, which is path itself or a fork of it.
	open(path, source, branch, base string) (int, error)
	merge(path string, number int, method Method) error
	close(path string, number int) error
	pr(path string, number int) (PR, error)
	// head returns a PR's head, once its ref has caught up with its branch.
	head(path string, number int) (string, error)
	setCheck(path, commit, name string, state forge.Checks) error
	review(path string, number int, reviewer string, verdict Verdict) error
}

// Bed holds what sites share: one Gitea server, started when first needed.
type Bed struct {
	gitea func() (*gitea, error)
	repos atomic.Int64
}

// New returns a bed that lasts until t and its subtests have ended.
func New(t testing.TB) *Bed {
	return &Bed{gitea: sync.OnceValues(func() (*gitea, error) { return startGitea(t) })}
}

func (b *Bed) backend(t testing.TB, kind forge.Kind) backend {
	t.Helper()
	Need(t, "git", kind.Client())
	switch kind {
	case forge.GitHub:
		return newGitHub(t.TempDir())
	case forge.GitLab:
		return newGitLab(t.TempDir())
	default:
		Need(t, "gitea")
		server, err := b.gitea()
		if err != nil {
			t.Fatalf("starting Gitea: %v", err)
		}
		return server
	}
}

// Need skips the test when a program is missing, and fails it if CI=true.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			end := t.Skipf
			if os.Getenv("CI") == "true" {
				end = t.Fatalf
			}
			end("%s is not on PATH: run the tests through integration/testbed/run", program)
		}
	}
}

// shortTempDir is for where t.TempDir won't do: that is too long for a socket's
// path, and closed to other users.
func shortTempDir(t testing.TB) (string, error) {
	dir, err := os.MkdirTemp("", "forgebed-") //nolint:usetesting // see above
	if err != nil {
		return "", err
	}
	t.Cleanup(func() {
		// A killed server's children may write for a moment longer.
		if err := retry(func() (bool, error) { return true, os.RemoveAll(dir) }); err != nil {
			t.Error(err)
		}
	})
	return dir, nil
}
