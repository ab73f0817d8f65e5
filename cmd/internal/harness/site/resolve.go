package site

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxLinks and maxPath are the system's own limits: past them nothing can be written.
	maxLinks = 40
	maxPath  = 4096
)

// Resolve returns the real path that a write to path, from the absolute folder
// dir, would reach. Unlike filepath.EvalSymlinks it follows dangling links too.
func Resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path // not Join, which would take ".." before the link that precedes it
	}
	resolved, rest := "/", path[:min(len(path), maxPath)]
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks {
			resolved = next
			continue
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		links, rest = links+1, target+"/"+rest
	}
	return resolved
}
