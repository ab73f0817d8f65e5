package gitdir

import (
	"errors"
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
	// Lock keeps git from changing a file. It fails with errLocked if git is doing so.
	Lock(name string) (unlock func(), err error)
	// MoveTo empties the folder into a new one on the host. It leaves the folder named keep, on which something may be mounted.
	MoveTo(dir, keep string) error
	// Scan returns paths on the host, of which one changes whenever anything at or below the names does. It also frees the locks that a
	// killed fr left there.
	Scan(names ...string) []string
	Close() error
}

// errLocked means that a git command holds the lock of a file.
var errLocked = errors.New("git has locked it; if no git command is running, delete the file")

// File is the content of a file to write.
type File struct {
	Data string
	// Executable is for hooks.
	Executable bool
	// Modified is the zero time for the present.
	Modified time.Time
}

// maxFile is the size limit of a file that a sync holds in memory. It is far above the index of any real repository.
const maxFile = 1 << 30

// readFile returns the zero File if there is no regular file of that name.
func readFile(from fs.FS, name string) (File, error) {
	file, err := from.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, nil
	} else if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || info.IsDir() || info.Size() > maxFile {
		return File{}, err
	}
	data, err := safefs.ReadAll(name, file, maxFile)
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
	files := map[string]string{}
	return files, walkFiles(from, path.Join(dir, top), func(name string, _ fs.DirEntry) error {
		file, err := readFile(from, name)
		if !file.Modified.IsZero() {
			files[strings.TrimPrefix(name, dir+"/")] = file.Data
		}
		return err
	})
}
