package policy

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/config"
	"fr/state"
	"fr/state/safefs"
)

// accountPaths lists the files and folders in the operator's account that run code or grant permissions. It leaves out files
// that a harness rewrites by itself, such as ~/.claude.json.
func accountPaths(home state.Home) []string {
	account := os.Getenv("HOME")
	dir := func(variable, usual string) string { return cmp.Or(os.Getenv(variable), filepath.Join(account, usual)) }
	paths := []string{config.SettingsPath(home)}
	for _, h := range harness.All {
		for _, name := range h.AccountFiles {
			paths = append(paths, filepath.Join(h.Dir(""), name))
		}
	}
	for _, group := range []struct{ dir, names string }{
		{dir("XDG_CONFIG_HOME", ".config"), "git/config fish/config.fish fish/conf.d"},
		{dir("ZDOTDIR", ""), ".zshenv .zprofile .zshrc .zlogin"},
		{account, ".gitconfig .profile .bash_profile .bash_login .bashrc"},
	} {
		for name := range strings.FieldsSeq(group.names) {
			paths = append(paths, filepath.Join(group.dir, name))
		}
	}
	return paths
}

// digests maps each file at or under the paths to a digest of its content. A path that can't be walked maps to its error.
func digests(paths []string) map[string]string {
	found := map[string]string{}
	for _, top := range paths {
		start := safefs.RealPath(top) // dotfiles are often links
		_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			name := top + strings.TrimPrefix(path, start)
			switch {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				found[name] = err.Error()
			case entry.IsDir() && (entry.Name() == "__pycache__" || entry.Name() == "node_modules"):
				return fs.SkipDir
			case !entry.IsDir() && filepath.Ext(path) != ".log":
				found[name] = safefs.DigestFile(path)
			}
			return nil
		})
	}
	return found
}

// changedNames returns the sorted names that were added, removed or changed.
func changedNames(before, now map[string]string) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(now))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool {
		old, was := before[name]
		current, is := now[name]
		return was == is && old == current
	})
}
