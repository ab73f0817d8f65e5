package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fr/state/safefs"
)

func (c Checkout) indexFile() string { return filepath.Join(c.GitDir, "index") }

// LockIndex takes git's lock on the index, or returns ErrIndexLocked. text tells the lock from any other, so that the same caller can
// take over or remove one that a kill left.
func (c Checkout) LockIndex(text string) error { return lockIndex(c.indexFile(), text) }

// UnlockIndex removes the lock on the index, if LockIndex took it with that text.
func (c Checkout) UnlockIndex(text string) error {
	if !holdsIndexLock(c.indexFile(), text) {
		return nil
	}
	return os.Remove(c.indexFile() + ".lock")
}

// lockIndex gives the file its text from the start, so a kill never leaves a lock that looks like another's.
func lockIndex(index, text string) error {
	draft := index + ".fr"
	defer func() { _ = os.Remove(draft) }()
	if err := safefs.WriteFile(draft, []byte(text), 0o644); err != nil {
		return err
	}
	err := os.Link(draft, index+".lock")
	if err != nil && !errors.Is(err, fs.ErrExist) { // some disks have no hard links
		err = writeText(index+".lock", os.O_CREATE|os.O_EXCL, text)
	}
	if errors.Is(err, fs.ErrExist) && holdsIndexLock(index, text) {
		return nil
	} else if errors.Is(err, fs.ErrExist) {
		return ErrIndexLocked
	}
	return err
}

func holdsIndexLock(index, text string) bool {
	found, _ := readSmallFile(index + ".lock")
	return found == text
}

// installIndex makes a copy of a file the checkout's index. The caller holds the lock.
func (c Checkout) installIndex(file string) error {
	permissions := fs.FileMode(0o644)
	if info, err := os.Stat(c.indexFile()); err == nil {
		permissions = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := c.indexFile() + ".fr"
	defer func() { _ = os.Remove(draft) }()
	if err := errors.Join(safefs.RemoveFile(draft), copyIndex(file, draft), os.Chmod(draft, permissions)); err != nil {
		return fmt.Errorf("write the index of %s: %w", c.Dir, err)
	}
	return os.Rename(draft, c.indexFile())
}
