// Package safefs works with files that someone else may have changed, such as a
// container: it resolves paths, bounds reads, and makes writes atomic.
package safefs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// These are the system's own limits. It refuses a path that goes past either.
const (
	maxLinks = 40
	maxPath  = 4096
)

// RealPath resolves the links in a path, so that two spellings of one place compare equal
// even before it exists. A link whose target is missing, as on an unmounted disk, keeps its own name.
func RealPath(path string) string {
	resolved, _ := resolve(filepath.Clean(path), keepDangling)
	return resolved
}

// Destination returns the real path that a write to path, from the absolute folder dir,
// would reach. Unlike RealPath, it follows a link whose target is missing.
func Destination(dir, path string) string {
	resolved, _ := Follow(dir, path)
	return resolved
}

// Follow is Destination that also reports whether the path ends, rather than leading into a loop of links.
func Follow(dir, path string) (resolved string, ends bool) {
	if len(path) > maxPath { // only a tool that cleans the path first can write to it
		path = filepath.Clean(path)
		path = path[:min(len(path), maxPath)]
	}
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // Join would apply ".." before the link that precedes it
	}
	return resolve(path, followDangling)
}

// dangling says what to do at a link whose target is missing.
type dangling int

const (
	followDangling dangling = iota
	keepDangling
)

// resolve walks a path one name at a time, as the system does.
func resolve(path string, policy dangling) (resolved string, ends bool) {
	resolved, ends = ".", true
	for links := 0; path != ""; {
		if filepath.IsAbs(path) {
			resolved = "/"
		}
		name, rest, _ := strings.Cut(strings.TrimLeft(path, "/"), "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err == nil && policy == keepDangling {
			_, err = os.Stat(next)
		}
		if err != nil || links == maxLinks {
			resolved, path, ends = next, strings.TrimLeft(rest, "/"), ends && err != nil
			continue
		}
		links, path = links+1, target+"/"+rest
	}
	return resolved, ends
}

// Within returns path relative to root, and whether it is root or lies under it.
func Within(root, path string) (string, bool) {
	relative, err := filepath.Rel(root, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// ExpandHome replaces a leading ~ with the home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}

// Exists reports whether something is at path. An error means that it is unknown.
func Exists(path string) (bool, error) {
	_, err := os.Lstat(path)
	if IsAbsent(err) {
		return false, nil
	}
	return err == nil, err
}

// IsAbsent reports whether an error of the file system means that nothing is at the path.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

// ModTime returns the modification time of a file, or zero if that is unknown.
func ModTime(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// IsVacant reports whether a folder is missing or empty.
func IsVacant(dir string) (bool, error) {
	folder, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	defer folder.Close()
	if info, err := folder.Stat(); err != nil || !info.IsDir() {
		return false, err
	}
	if _, err = folder.Readdirnames(1); errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}
