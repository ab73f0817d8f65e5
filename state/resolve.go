package state

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks and maxPath are the system's own limits: past them nothing can be written.
const (
	maxLinks = 40
	maxPath  = 4096
)

// Resolve is Follow for a caller to whom a loop of links is a path like any
// other. It looks at no more of the path than a write could.
func Resolve(dir, path string) string {
	resolved, _ := Follow(dir, path[:min(len(path), maxPath)])
	return resolved
}

// Follow returns the real path that a write to path, from the absolute folder
// dir, would reach, and false for a loop of links. Unlike RealPath it follows a
// link whose target is missing, and applies ".." to where a link leads.
func Follow(dir, path string) (resolved string, ends bool) {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // not Join, which would take ".." before the link that precedes it
	}
	resolved, rest, ends := "/", path, true
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved, ends = next, ends && err != nil
			continue
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		links, rest = links+1, target+"/"+rest
	}
	return resolved, ends
}

// ExpandHome replaces a leading ~ with the home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}
