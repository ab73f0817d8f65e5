package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// History reads a repository's objects through a bare repository of fr's own. That repository has none of the
// user's settings, attributes, grafts, replacements or remotes, so nothing can change a result, run a merge driver
// or fetch a missing object.
type History struct {
	git git
	// temporary is set if Close deletes the bare repository.
	temporary bool
	// Shallow is set for a shallow clone, where a commit that seems to have no parents may have some.
	Shallow bool
}

// OpenHistory returns a History in which to work on the given commits. It uses a temporary repository, so the
// objects that a merge writes last only until Close.
func (r *Repo) OpenHistory(commit OID, others ...OID) (*History, error) {
	return r.OpenHistoryIn("", commit, others...)
}

// OpenHistoryIn is like OpenHistory, and makes the temporary repository in the folder parent. "" means the system's temporary folder.
func (r *Repo) OpenHistoryIn(parent string, commit OID, others ...OID) (*History, error) {
	dir, err := os.MkdirTemp(parent, "fr-history-")
	if err != nil {
		return nil, fmt.Errorf("create a temporary repository: %w", err)
	}
	h, err := r.historyIn(dir, append([]OID{commit}, others...))
	if err == nil {
		h.temporary = true
		err = writeOnce(filepath.Join(dir, "objects", "info", "alternates"), filepath.Join(r.CommonDir, "objects")+"\n")
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	return h, nil
}

// ReadHistory is like OpenHistory, for a caller that does not merge or use Store. It makes nothing temporary: its
// bare repository stays empty, and is kept under dir for all repositories and processes to share.
func (r *Repo) ReadHistory(dir string, commit OID, others ...OID) (*History, error) {
	h, err := r.historyIn(filepath.Join(dir, string(commit.Format())+".git"), append([]OID{commit}, others...))
	if err != nil {
		return nil, err
	}
	h.git = h.git.withEnv("GIT_OBJECT_DIRECTORY=" + filepath.Join(r.CommonDir, "objects"))
	return h, nil
}

// historyIn makes dir a bare repository, unless it is one already.
func (r *Repo) historyIn(dir string, commits []OID) (*History, error) {
	for _, id := range commits {
		if !id.IsFull() {
			return nil, fmt.Errorf("%q is not the full name of a commit", id)
		}
	}
	shallowFile := filepath.Join(r.CommonDir, "shallow")
	shallow, err := os.Stat(shallowFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = errors.Join(
		os.MkdirAll(filepath.Join(dir, "refs"), 0o700),
		writeOnce(filepath.Join(dir, "HEAD"), "ref: refs/heads/unborn\n"),
		writeOnce(filepath.Join(dir, "config"),
			"[core]\nrepositoryFormatVersion = 1\nbare = true\nattributesFile = /dev/null\ncompression = 0\nfsync = none\n"+
				"[extensions]\nobjectFormat = "+string(commits[0].Format())+"\n[fastimport]\nunpackLimit = 0\n"),
	)
	if err != nil {
		return nil, fmt.Errorf("create an empty repository: %w", err)
	}
	g := git{dir: dir, flags: []string{"--git-dir", ".", "--literal-pathspecs"}}.withEnv("GIT_SHALLOW_FILE="+shallowFile,
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=", "GIT_ATTR_NOSYSTEM=1")
	return &History{git: g, Shallow: shallow != nil && shallow.Size() > 0}, nil
}

// writeOnce gives a file its fixed content, unless it has that already. It never empties the file first, so it does
// not disturb a process that wrote the same content a moment earlier.
func writeOnce(path, content string) error {
	if old, err := readSmallFile(path); err == nil && old == content {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return errors.Join(writeText(path, os.O_CREATE, content), os.Truncate(path, int64(len(content))))
}

// Close discards everything that was written through h.
func (h *History) Close() {
	if h.temporary {
		_ = os.RemoveAll(h.git.dir)
	}
}

// Store returns the temporary repository as a Checkout, for the methods that need no working tree.
func (h *History) Store() Checkout { return Checkout{GitDir: h.git.dir} }
