package launch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fr/state"
	"fr/state/safefs"
)

// An overlay is a home for Gemini that consists of links to the user's own files, so that fr can add an extension there. Gemini saves
// some files by renaming a new one over the old, which replaces the link. returnSaved completes those saves.

const (
	overlayFolder    = "home"
	extensionsFolder = "extensions"
	originFile       = "origin.json"
)

// origin is the user's folder that an overlay stands for.
type origin struct {
	Dir string `json:"dir"`
}

func makeOverlay(overlay, userDir string) error {
	own := filepath.Join(overlay, filepath.Base(userDir))
	err := errors.Join(
		os.MkdirAll(filepath.Join(own, extensionsFolder), 0o700),
		// Conversations must go to the user's folder from the start, and not only once the run has ended.
		os.MkdirAll(filepath.Join(userDir, "tmp"), 0o700), os.MkdirAll(filepath.Join(userDir, "history"), 0o700),
		state.WriteDocument(filepath.Join(overlay, originFile), origin{Dir: userDir}, 0o600),
		linkEntries(userDir, own, extensionsFolder),
		linkEntries(filepath.Join(userDir, extensionsFolder), filepath.Join(own, extensionsFolder), "fr"),
	)
	for _, name := range []string{".agents", ".env"} {
		err = errors.Join(err, os.Symlink(filepath.Join(filepath.Dir(userDir), name), filepath.Join(overlay, name)))
	}
	return err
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
	from, err := state.ReadDocument[origin](filepath.Join(overlay, originFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	own := filepath.Join(overlay, filepath.Base(from.Dir))
	if err := os.RemoveAll(filepath.Join(own, extensionsFolder, "fr")); err != nil {
		return err
	}
	return filepath.WalkDir(own, func(path string, entry fs.DirEntry, err error) error {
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
}
