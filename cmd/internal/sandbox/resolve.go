package sandbox

import (
	"os"
	"path/filepath"
	"strings"
)

// maxLinks is more than any system follows in one path.
const maxLinks = 64

// resolve returns where a write to an absolute path would land, and false for a
// loop of links. Unlike state.RealPath, it follows a link whose target is
// missing, and applies ".." to where a link leads.
func resolve(path string) (string, bool) {
	resolved, pending := "/", strings.Split(path, "/")
	for links := 0; len(pending) > 0; {
		next := filepath.Join(resolved, pending[0])
		pending = pending[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		if links++; links > maxLinks {
			return next, false
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return resolved, true
}

// from puts a relative path under dir, without the cleaning that would drop "link/..".
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}
