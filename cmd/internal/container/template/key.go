package template

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"fr/cmd/internal/worktree/snapshot"
	"fr/state"
)

// Key is all that a setup's result depends on. It maps the name of each part, as a message gives it, to a digest.
type Key map[string]string

// Add adds a part that consists of some texts.
func (k Key) Add(part string, texts ...string) { k[part] = state.Digest(fmt.Sprintf("%q", texts))[:24] }

// Digest identifies the key.
func (k Key) Digest() string {
	var parts []string
	for _, part := range slices.Sorted(maps.Keys(k)) {
		parts = append(parts, part, k[part])
	}
	return state.Digest(fmt.Sprintf("%q", parts))[:16]
}

// Differences names the parts in which two keys differ.
func (k Key) Differences(other Key) []string { return snapshot.Differing(k, other) }

// AddFiles adds a part for the files of a checkout that a pattern matches, and reports whether there are any. A folder stands for all that
// is in it. A link counts by its target and, unless that is outside the checkout, by its content.
func (k Key) AddFiles(checkout, pattern string) (bool, error) {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return false, err
	}
	defer root.Close()
	matches, err := fs.Glob(root.FS(), strings.TrimSuffix(pattern, "/"))
	described, readErr := describeAll(root, matches)
	k.Add(pattern, described...)
	return len(described) > 0, errors.Join(err, readErr)
}

// AddNamed adds one part for the files of a checkout that have exactly these names.
func (k Key) AddNamed(part, checkout string, names []string) error {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	defer root.Close()
	described, err := describeAll(root, names)
	k.Add(part, described...)
	return err
}

func describeAll(root *os.Root, names []string) (described []string, err error) {
	describe := func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			target, _ := root.Readlink(name) // most are not links
			described = append(described, name, target, digestIn(root, name))
		}
		return err
	}
	for _, match := range names {
		match = path.Clean(match)
		info, statErr := root.Lstat(match)
		if err == nil && statErr == nil && info.IsDir() {
			err = fs.WalkDir(root.FS(), match, describe)
		} else if err == nil && statErr == nil {
			err = describe(match, fs.FileInfoToDirEntry(info), nil)
		}
	}
	return described, err
}

// digestIn returns "" for anything but a regular file that can be read.
func digestIn(root *os.Root, name string) string {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	} else if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
