package safefs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Replace puts something new at name in one step. create must make it under the name temporary.
// A link at name is replaced, not followed.
func Replace(root *os.Root, temporary, name string, create func() error) error {
	_ = root.Remove(temporary) // a killed writer may have left one; if this fails, so does create
	err := create()
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}

// File is the content of a file to write atomically.
type File struct {
	Data []byte
	// Mode is its exact permissions. Zero leaves them to the umask.
	Mode fs.FileMode
	// Temporary is its name while it is being written. The default is one that ClearUnfinished knows.
	Temporary string
	// Modified is its modification time. Zero means the present.
	Modified time.Time
	// SkipSync saves the wait for the disk, for a file that can be made again.
	SkipSync bool
}

// WriteIn replaces a file within root. Its folder must exist.
func (f File) WriteIn(root *os.Root, name string) error {
	temporary := filepath.Join(filepath.Dir(name), cmp.Or(f.Temporary, fmt.Sprintf(".%s%020d", filepath.Base(name), rand.Uint64())))
	return Replace(root, temporary, name, func() error {
		file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(f.Mode, 0o666))
		if err != nil {
			return err
		}
		_, err = file.Write(f.Data)
		if err == nil && f.Mode != 0 {
			err = file.Chmod(f.Mode)
		}
		if err == nil && !f.Modified.IsZero() {
			err = root.Chtimes(temporary, time.Time{}, f.Modified)
		}
		if err == nil && !f.SkipSync {
			err = file.Sync()
		}
		return errors.Join(err, file.Close())
	})
}

// WriteFile replaces a file atomically, and makes its folders if need be.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	return File{Data: data, Mode: mode}.Write(path)
}

// Write replaces the file at path, and makes its folders if need be.
func (f File) Write(path string) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := f.WriteIn(root, filepath.Base(path)); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

// ClearUnfinished removes the temporary files of writers that were killed. The
// caller holds the lock that the writers of the folder's documents take.
func ClearUnfinished(dir string) {
	const fewestDigits = 10       // in the random part of the name
	entries, _ := os.ReadDir(dir) // leaving them does no harm
	for _, entry := range entries {
		name := entry.Name()
		target := strings.TrimRight(name, "0123456789")
		if name[0] == '.' && len(name)-len(target) >= fewestDigits && strings.HasSuffix(target, ".json") {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

// Touch makes a file, or sets its modification time to the present.
func Touch(path string) error {
	now := time.Now()
	err := os.Chtimes(path, now, now)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = os.WriteFile(path, nil, 0o600)
		}
	}
	return err
}
