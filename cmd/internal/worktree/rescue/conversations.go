package rescue

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"fr/state/safefs"
)

// conversationsName is the part of a rescue's folder with the homes of the harnesses that ran in the container, one folder for each.
const conversationsName = "conversations"

// Conversations returns the folder with those homes, or "" if the rescue has none.
func (r Rescue) Conversations() string {
	folder := filepath.Join(r.Dir, conversationsName)
	if !hasEntries(folder) {
		return ""
	}
	return folder
}

func hasEntries(folder string) bool {
	vacant, err := safefs.IsVacant(folder)
	return folder != "" && (!vacant || err != nil)
}

// copyHome copies the regular files in a folder to a name within a root, where nothing is yet. A container made them, so it follows no
// link, and keeps no mode but the owner's.
// With mayLink, a large file gets a second name instead, which takes no space.
func copyHome(from string, into *os.Root, to string, mayLink bool) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || (!entry.IsDir() && !entry.Type().IsRegular()) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name, _ := safefs.Within(from, path)
		name, mode := filepath.Join(to, name), info.Mode().Perm()&0o100|0o600
		if entry.IsDir() {
			return errors.Join(os.Chmod(path, 0o700), into.MkdirAll(name, 0o700))
		} else if err := os.Chmod(path, mode); err != nil {
			return err
		}
		if mayLink && info.Size() > IgnoredLimit && os.Link(path, filepath.Join(into.Name(), name)) == nil {
			return nil
		}
		source, err := os.Open(path)
		if err != nil {
			return err
		}
		defer source.Close()
		file, err := into.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, source)
		return errors.Join(err, file.Sync(), file.Close(), into.Chtimes(name, info.ModTime(), info.ModTime()))
	})
}

func saveConversations(homes, rescueDir string) error {
	root, err := os.OpenRoot(rescueDir)
	if err != nil {
		return err
	}
	defer root.Close()
	return copyHome(homes, root, conversationsName, true)
}

// RestoreConversations puts each harness's home back in a workspace's folder of homes, and names those harnesses. It leaves one alone that
// has a home there already, since two of its databases can't be merged.
func (r Rescue) RestoreConversations(homes string) (restored []string, _ error) {
	entries, err := os.ReadDir(r.Conversations())
	if err := errors.Join(err, os.MkdirAll(homes, 0o700)); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(homes)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for _, entry := range entries {
		name, unfinished := entry.Name(), unfinishedPrefix+r.ID
		if _, err := root.Lstat(name); !errors.Is(err, fs.ErrNotExist) || !entry.IsDir() {
			continue
		}
		if err := errors.Join(root.RemoveAll(unfinished),
			copyHome(filepath.Join(r.Conversations(), name), root, unfinished, false)); err != nil {
			return restored, err
		} else if err := root.Rename(unfinished, name); err != nil {
			return restored, err
		}
		restored = append(restored, name)
	}
	return restored, nil
}
