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

// accountPaths names the operator's files and folders that run code or grant
// rights. It leaves out what a harness rewrites by itself, such as ~/.claude.json.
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

// digests maps each file at or under the paths to a digest of its content.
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

// differing lists the names that were added, removed or changed.
func differing(before, now map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, before)
	maps.Copy(all, now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		old, was := before[name]
		current, is := now[name]
		return was == is && old == current
	})
}
