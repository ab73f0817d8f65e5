package launch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fr/state"
	"fr/state/safefs"
)

// An overlay is a home for Gemini that consists of links to the user's own files, so that fr can add an extension there. Gemini saves
// some files by renaming a new one over the old, which replaces the link. returnSaved completes those saves.

const (
	overlayFolder    = "home"
	extensionsFolder = "extensions"
	// originSuffix makes the name of the file, beside an overlay, that has its origin.
	originSuffix = ".json"
)

// origin is the user's folder that an overlay stands for.
type origin struct {
	Dir string `json:"dir"`
	// Logins names those of loginFiles that it had when the overlay was made.
	Logins []string `json:"logins"`
}

// loginFiles are what Gemini deletes when the user signs out. They are the only files whose deletion is passed on, since a link may also
// be missing because something has cleared the cache.
var loginFiles = []string{"oauth_creds.json", "gemini-credentials.json"}

func makeOverlay(overlay, userDir string) error {
	own := filepath.Join(overlay, filepath.Base(userDir))
	logins := slices.DeleteFunc(slices.Clone(loginFiles), func(name string) bool {
		present, _ := safefs.Exists(filepath.Join(userDir, name))
		return !present
	})
	err := errors.Join(
		os.MkdirAll(filepath.Join(own, extensionsFolder), 0o700),
		// Conversations must go to the user's folder from the start, and not only once the run has ended.
		os.MkdirAll(filepath.Join(userDir, "tmp"), 0o700), os.MkdirAll(filepath.Join(userDir, "history"), 0o700),
		linkEntries(filepath.Dir(userDir), overlay, filepath.Base(userDir)), // to Gemini, ~ is the overlay
		linkEntries(userDir, own, extensionsFolder),
		linkEntries(filepath.Join(userDir, extensionsFolder), filepath.Join(own, extensionsFolder), "fr"),
	)
	if err != nil {
		return err
	}
	return state.WriteDocument(overlay+originSuffix, origin{Dir: userDir, Logins: logins}, 0o600)
}

// linkEntries makes a link in one folder to each entry of another, which need not exist.
func linkEntries(from, to, except string) error {
	entries, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name != except {
			err = errors.Join(err, os.Symlink(filepath.Join(from, name), filepath.Join(to, name)))
		}
	}
	return err
}

// returnSaved moves what the harness has saved in an overlay, if there is one, to the user's folder. As without fr, the later of two
// saves wins.
func returnSaved(overlay string) error {
	from, err := state.ReadDocument[origin](overlay + originSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	own := filepath.Join(overlay, filepath.Base(from.Dir))
	if err := os.RemoveAll(filepath.Join(own, extensionsFolder, "fr")); err != nil {
		return err
	}
	for _, name := range from.Logins {
		if _, err := os.Lstat(filepath.Join(own, name)); errors.Is(err, fs.ErrNotExist) {
			if err := safefs.RemoveFile(filepath.Join(from.Dir, name)); err != nil {
				return err
			}
		}
	}
	err = filepath.WalkDir(own, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || !entry.Type().IsRegular() {
			return err
		}
		name, _ := safefs.Within(own, path)
		target := safefs.Destination(from.Dir, name)
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if safefs.ModTime(target).After(info.ModTime()) {
			return nil
		}
		const limit = 1 << 30
		content, err := safefs.ReadFile(path, limit)
		if err != nil {
			return err
		}
		if err := safefs.WriteFile(target, content, info.Mode().Perm()); err != nil {
			return err
		}
		return os.Chtimes(target, info.ModTime(), info.ModTime())
	})
	if err != nil {
		return err
	}
	return os.Remove(overlay + originSuffix) // a half-removed overlay must not look like a sign-out
}
