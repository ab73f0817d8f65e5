package ignored

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/state/safefs"
)

// NamingBase returns the top folders of those copied files that have the base checkout's path in them, and so would run its code. It reads
// only the kinds of file in which tools keep such a path: scripts in a bin folder, and Python's files for finding packages.
func NamingBase(base, worktree string, copied []string) (tops []string) {
	for _, name := range copied {
		if !keepsPaths(name) || slices.Contains(tops, Top(name)) {
			continue
		}
		text, _ := safefs.ReadFileIn(worktree, name, largestScript) // a larger file is a program, not a script
		if bytes.Contains(text, []byte(base+"/")) || slices.Contains(strings.Split(string(text), "\n"), base) {
			tops = append(tops, Top(name))
		}
	}
	return tops
}

const largestScript = 64 << 10

func keepsPaths(name string) bool {
	folder, base := path.Base(path.Dir(name)), path.Base(name)
	return folder == "bin" || folder == ".bin" || path.Ext(name) == ".pth" || path.Ext(name) == ".egg-link" || base == "pyvenv.cfg" ||
		strings.HasPrefix(base, "__editable__")
}

// Relocate makes a copy of a worktree name itself, where those kinds of file and its links name the original's path. A Python environment
// would otherwise run the original's code, and install into it.
func Relocate(dir, original string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// A longer name that begins in the same way is another folder.
	path := regexp.MustCompile(`(?m)` + regexp.QuoteMeta(original) + `([/"'\s]|$)`)
	moved := func(text string) string {
		return path.ReplaceAllString(text, strings.ReplaceAll(dir, "$", "$$")+"${1}")
	}
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		name, _ := safefs.Within(dir, file)
		if err != nil {
			return err
		} else if target, _ := os.Readlink(file); entry.Type() == fs.ModeSymlink && moved(target) != target {
			return safefs.Replace(root, name+".fr-new", name, func() error { return root.Symlink(moved(target), name+".fr-new") })
		} else if !entry.Type().IsRegular() || !keepsPaths(name) {
			return nil
		}
		text, _ := safefs.ReadFileIn(dir, name, largestScript)
		info, err := entry.Info()
		if err != nil || bytes.IndexByte(text, 0) >= 0 || !path.Match(text) {
			return err
		}
		return safefs.File{Data: []byte(moved(string(text))), Mode: info.Mode().Perm(), SkipSync: true}.WriteIn(root, name)
	})
}
