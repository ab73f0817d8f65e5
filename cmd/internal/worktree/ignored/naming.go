package ignored

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"fr/state/safefs"
)

// NamingBase returns the top folders of those copied files that have the base checkout's path in them, and so would run its code. It reads
// only the kinds of file in which tools keep such a path: scripts in a bin folder, and Python's files for finding packages.
func NamingBase(base, worktree string, copied []string) (tops []string) {
	const largestScript = 64 << 10
	for _, name := range copied {
		folder := path.Base(path.Dir(name))
		keepsPaths := folder == "bin" || folder == ".bin" || path.Ext(name) == ".pth" || path.Ext(name) == ".egg-link" ||
			strings.HasPrefix(path.Base(name), "__editable__")
		if !keepsPaths || slices.Contains(tops, Top(name)) {
			continue
		}
		text, _ := safefs.ReadFileIn(worktree, name, largestScript) // a larger file is a program, not a script
		if bytes.Contains(text, []byte(base+"/")) || slices.Contains(strings.Split(string(text), "\n"), base) {
			tops = append(tops, Top(name))
		}
	}
	return tops
}
