package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// History reads and merges a repository's objects through a throwaway bare
// repository that borrows them. That one has no config, attributes, grafts,
// replacements or remotes, so nothing can steer a result, run a driver or fetch
// a missing object, and whatever a merge writes goes with it.
type History struct {
	git git
	// Shallow is set when a commit without parents may only seem to have none.
	Shallow bool
}

// IsFull reports whether the text is the whole name of an object, in either hash.
func (id OID) IsFull() bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(string(id), "0123456789abcdef") == ""
}

// OpenHistory returns a History in which to work on the given commits. Close it after use.
func (r *Repo) OpenHistory(commit OID, others ...OID) (*History, error) {
	for _, id := range append([]OID{commit}, others...) {
		if !id.IsFull() {
			return nil, fmt.Errorf("%q is not the full name of a commit", id)
		}
	}
	format := "sha1"
	if len(commit) == 64 {
		format = "sha256"
	}
	shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string]string{
		"HEAD": "ref: refs/heads/unborn\n",
		"config": "[core]\nrepositoryFormatVersion = 1\nbare = true\nattributesFile = /dev/null\ncompression = 0\nfsync = none\n" +
			"[extensions]\nobjectFormat = " + format + "\n[fastimport]\nunpackLimit = 0\n",
		"objects/info/alternates": filepath.Join(r.CommonDir, "objects") + "\n",
	}
	if len(shallow) > 0 {
		files["shallow"] = string(shallow)
	}

	dir, err := os.MkdirTemp("", "fr-history-")
	if err != nil {
		return nil, err
	}
	h := &History{Shallow: len(shallow) > 0, git: git{dir: dir, flags: []string{"--git-dir", ".", "--literal-pathspecs"}, env: []string{
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=", "GIT_ATTR_NOSYSTEM=1",
	}}}
	err = errors.Join(os.Mkdir(filepath.Join(dir, "refs"), 0o700), os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Close discards everything that was written through h.
func (h *History) Close() { _ = os.RemoveAll(h.git.dir) }
