package snapshot

import (
	"bufio"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"fr/gitops"
)

// Objects is a folder of blobs, in git's loose format, so that git can borrow them. They are written without git, which would skip one that
// the repository has for the moment, and might prune later.
type Objects string

const unfinishedObject = "unfinished-"

// Path returns the file of a blob.
func (o Objects) Path(id gitops.OID) string {
	return string(o) + "/" + string(id[:2]) + "/" + string(id[2:])
}

// Size returns the size of a blob's file, or 0 if there is none. A crash of the machine can leave an empty one.
func (o Objects) Size(id gitops.OID) int64 {
	info, err := os.Lstat(o.Path(id))
	if err != nil {
		return 0
	}
	return info.Size()
}

// compressor is reused, because making one takes longer than compressing a typical file.
type compressor struct {
	*zlib.Writer
	out *bufio.Writer
}

var compressors = sync.Pool{New: func() any {
	writer, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // fails only for an unknown level
	return &compressor{Writer: writer, out: bufio.NewWriterSize(nil, 32<<10)}
}}

// Put stores a blob. It does not wait for the disk.
func (o Objects) Put(format gitops.ObjectFormat, content Content) (gitops.OID, error) {
	file, err := os.CreateTemp(string(o), unfinishedObject)
	if err != nil {
		return "", err
	}
	sum, c := format.NewBlob(content.Size), compressors.Get().(*compressor)
	defer compressors.Put(c)
	c.out.Reset(file)
	c.Reset(c.out)
	_, _ = fmt.Fprintf(c, "blob %d\x00", content.Size) // Close reports a failure
	err = errors.Join(copyContent(io.MultiWriter(sum, c), content), c.Close(), c.out.Flush(), file.Close())
	id := gitops.OID(hex.EncodeToString(sum.Sum(nil)))
	if err == nil {
		err = o.Add(id, func(path string) error { return os.Rename(file.Name(), path) })
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return id, err
}

// Add has place put a blob's file at its path, and makes the folder for that if need be.
func (o Objects) Add(id gitops.OID, place func(path string) error) error {
	if err := os.Mkdir(filepath.Dir(o.Path(id)), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return place(o.Path(id))
}

// Read returns the content of a small blob.
func (o Objects) Read(id gitops.OID) (string, error) {
	file, err := os.Open(o.Path(id))
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader, err := zlib.NewReader(file)
	if err != nil {
		return "", err
	}
	object, err := io.ReadAll(reader)
	_, content, _ := strings.Cut(string(object), "\x00")
	return content, err
}

// Sync waits until the blobs are on disk.
func (o Objects) Sync(ids []gitops.OID) error {
	for _, id := range ids {
		file, err := os.Open(o.Path(id))
		if err != nil {
			return err
		} else if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Sweep deletes every blob but the wanted ones, and what a killed Put left. No Put may be under way.
func (o Objects) Sweep(wanted map[gitops.OID]bool) error {
	return filepath.WalkDir(string(o), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || wanted[gitops.OID(filepath.Base(filepath.Dir(file))+entry.Name())] {
			return err
		}
		return os.Remove(file)
	})
}
