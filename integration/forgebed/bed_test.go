package forgebed

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestPlainGit follows a branch as a scenario would, with the API down throughout.
func TestPlainGit(t *testing.T) {
	bed := New(t)
	for _, kind := range Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			site := bed.Site(t, kind)
			site.SetFault(Down)
			repo, err := site.NewRepo()
			check(t, err)
			clone := t.TempDir()
			git := func(args ...string) string {
				t.Helper()
				out, err := gitDir(clone).git(args...)
				check(t, err)
				return out
			}

			git("clone", repo.URL, ".")
			large := make([]byte, 2<<20) // past the size at which git sends chunks
			_, _ = rand.Read(large)
			check(t, os.WriteFile(filepath.Join(clone, "large"), large, 0o600))
			git("add", "large")
			git("commit", "--message", "Add a large file")
			git("push", "origin", "HEAD:topic")
			number, err := repo.Open("topic")
			check(t, err)
			head, err := repo.Commit("topic", "review", "after review\n")
			check(t, err)
			check(t, repo.Merge(number, Squash))
			if repo.Merge(number, Squash) == nil {
				t.Error("the PR was merged twice")
			}

			git("fetch", "origin")
			if diff := git("diff", "--stat", "origin/main", head); diff != "" {
				t.Errorf("the default branch differs from the PR's head:\n%s", diff)
			}
			if count := git("rev-list", "--count", "origin/main"); count != "2" {
				t.Errorf("the default branch has %s commits, want the first and the squash", count)
			}
			if ref := git("ls-remote", "origin", fmt.Sprintf("refs/*/%d/head", number)); !strings.HasPrefix(ref, head) {
				t.Errorf("the PR's ref is %q, want %s", ref, head)
			}
			if requests := site.Requests(); len(requests) > 0 {
				t.Errorf("counted as API requests: %v", requests)
			}
		})
	}
}

func TestMissingTool(t *testing.T) {
	if os.Getenv("FORGEBED_CHILD") != "" {
		New(t).Site(t, Kinds[0])
		return
	}
	for ci, want := range map[string]string{"": "--- SKIP", "true": "--- FAIL"} {
		child := exec.Command(os.Args[0], "-test.v", "-test.run=^TestMissingTool$")
		child.Env = []string{"FORGEBED_CHILD=1", "CI=" + ci, "PATH=" + t.TempDir()}
		if out, _ := child.Output(); !strings.Contains(string(out), want) || !strings.Contains(string(out), "is not on PATH") {
			t.Errorf("with CI=%s, want %s:\n%s", ci, want, out)
		}
	}
}
