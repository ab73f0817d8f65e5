package gitdir

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"fr/state/safefs"
)

// Transport is how a sync reaches the files of a git folder. It knows nothing of their meaning, and no rule of a sync depends on where
// they are. Names are relative to the top of the folder, and separated by slashes.
type Transport interface {
	// Open opens a regular file or a folder. Anything else, such as a link or a pipe, does not exist.
	fs.FS
	// Write replaces a file in one step, and makes its folders.
	Write(name string, file File) error
	MakeFolder(name string) error
	// Remove removes a file or a folder, if it is there.
	Remove(name string) error
	// Lock keeps git from changing a file. It fails with ErrLocked if git is doing so.
	Lock(name string) (unlock func(), err error)
	// MoveTo empties the folder into a new one on the host. It leaves the folder named keep, on which something may be mounted.
	MoveTo(dir, keep string) error
	// Scan returns paths on the host, of which one changes whenever anything at or below the names does. It also frees the locks that a
	// killed fr left there.
	Scan(names ...string) []string
	Close() error
}

// ErrLocked means that a git command holds the lock of a file.
var ErrLocked = errors.New("a git command holds this lock")

// File is the content of a file to write.
type File struct {
	Data string
	// Executable is for hooks.
	Executable bool
	// Modified is the zero time for the present.
	Modified time.Time
}

// These limit what a sync holds in memory: an index or packed-refs, and any other file or group of files. Both are far above what a real
// repository has.
const (
	maxLargeFile = 512 << 20
	maxFiles     = 64 << 20
)

// readFile returns the zero File if there is no regular file of that name.
func readFile(from fs.FS, name string) (File, error) {
	limit := maxFiles
	if base := path.Base(name); base == indexName || base == "packed-refs" || strings.HasPrefix(base, sharedIndexPrefix) {
		limit = maxLargeFile
	}
	return readUpTo(from, name, limit)
}

func readUpTo(from fs.FS, name string, limit int) (File, error) {
	file, err := from.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, nil
	} else if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || info.IsDir() {
		return File{}, err
	} else if info.Size() > int64(limit) {
		return File{}, fmt.Errorf("%s in the git folder is too large to carry", name)
	}
	data, err := safefs.ReadAll(name, file, limit)
	return File{Data: string(data), Modified: info.ModTime()}, err
}

// walkFiles visits the regular files at or below a name. It skips those that git ignores in its own folder, which are hidden or are
// locks, and those that vanish meanwhile.
func walkFiles(from fs.FS, top string, visit func(name string, entry fs.DirEntry) error) error {
	return fs.WalkDir(from, top, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") && path.Ext(name) != ".lock" {
			err = visit(name, entry)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// readFiles returns the content of the files at or below a name, by their names within dir.
func readFiles(from fs.FS, dir, top string) (map[string]string, error) {
	files, left := map[string]string{}, maxFiles
	return files, walkFiles(from, path.Join(dir, top), func(name string, _ fs.DirEntry) error {
		file, err := readUpTo(from, name, left)
		left -= len(file.Data)
		if !file.Modified.IsZero() {
			files[strings.TrimPrefix(name, dir+"/")] = file.Data
		}
		return err
	})
}
