package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// History reads and merges a repository's objects through a temporary bare repository that has them as
// alternates. The temporary repository has none of the user's settings, attributes, grafts, replacements or
// remotes, so nothing can change a result, run a merge driver or fetch a missing object. The objects that a
// merge writes are deleted with it.
type History struct {
	git git
	// Shallow is set for a shallow clone, where a commit that seems to have no parents may have some.
	Shallow bool
}

// OpenHistory returns a History in which to work on the given commits. Close it after use.
func (r *Repo) OpenHistory(commit OID, others ...OID) (*History, error) {
	for _, id := range append([]OID{commit}, others...) {
		if !id.IsFull() {
			return nil, fmt.Errorf("%q is not the full name of a commit", id)
		}
	}
	shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string]string{
		"HEAD": "ref: refs/heads/unborn\n",
		"config": "[core]\nrepositoryFormatVersion = 1\nbare = true\nattributesFile = /dev/null\ncompression = 0\nfsync = none\n" +
			"[extensions]\nobjectFormat = " + string(commit.Format()) + "\n[fastimport]\nunpackLimit = 0\n",
		"objects/info/alternates": filepath.Join(r.CommonDir, "objects") + "\n",
	}
	if len(shallow) > 0 {
		files["shallow"] = string(shallow)
	}

	dir, err := os.MkdirTemp("", "fr-history-")
	if err != nil {
		return nil, fmt.Errorf("create a temporary repository: %w", err)
	}
	h := &History{Shallow: len(shallow) > 0, git: git{dir: dir, flags: []string{"--git-dir", ".", "--literal-pathspecs"}, env: []string{
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=", "GIT_ATTR_NOSYSTEM=1",
	}}}
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700),
		writeFiles(dir, files),
	)
	if err != nil {
		h.Close()
		return nil, fmt.Errorf("create a temporary repository: %w", err)
	}
	return h, nil
}

// Close discards everything that was written through h.
func (h *History) Close() { _ = os.RemoveAll(h.git.dir) }

// Store returns the temporary repository as a Checkout, for the methods that need no working tree.
func (h *History) Store() Checkout { return Checkout{GitDir: h.git.dir} }
