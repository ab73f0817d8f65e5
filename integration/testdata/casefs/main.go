// Command casefs mounts a folder as a disk that, like a Mac's, keeps the spelling of each name but ignores its case and its Unicode
// normalisation. It prints a line once it is mounted, and unmounts when its stdin closes.
//
//	casefs FOLDER MOUNTPOINT
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
	"golang.org/x/text/unicode/norm"
)

func main() {
	files := pathfs.NewPathNodeFs(disk{pathfs.NewLoopbackFileSystem(os.Args[1]), os.Args[1]}, nil)
	uncached := nodefs.NewFileSystemConnector(files.Root(), &nodefs.Options{})
	server, err := fuse.NewServer(uncached.RawFS(), os.Args[2], &fuse.MountOptions{DirectMount: true, DisableXAttrs: true})
	if err != nil {
		log.Fatal(err)
	}
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		log.Fatal(err)
	}
	fmt.Println("mounted")
	_, _ = io.Copy(io.Discard, os.Stdin)
	if server.Unmount() != nil { // something still has a file open
		_ = syscall.Unmount(os.Args[2], syscall.MNT_DETACH)
	}
}

type disk struct {
	pathfs.FileSystem
	root string
}

// stored returns a path with each name spelled as in the folder that has it.
func (d disk) stored(path string) (found string) {
	for name := range strings.SplitSeq(path, "/") {
		entries, _ := os.ReadDir(filepath.Join(d.root, found))
		for _, entry := range entries {
			if strings.EqualFold(norm.NFD.String(entry.Name()), norm.NFD.String(name)) {
				name = entry.Name()
			}
		}
		found = filepath.Join(found, name)
	}
	return found
}

func (d disk) GetAttr(path string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	return d.FileSystem.GetAttr(d.stored(path), c)
}

func (d disk) Chmod(path string, mode uint32, c *fuse.Context) fuse.Status {
	return d.FileSystem.Chmod(d.stored(path), mode, c)
}

func (d disk) Chown(path string, uid uint32, gid uint32, c *fuse.Context) fuse.Status {
	return d.FileSystem.Chown(d.stored(path), uid, gid, c)
}

func (d disk) Utimens(path string, accessed *time.Time, modified *time.Time, c *fuse.Context) fuse.Status {
	return d.FileSystem.Utimens(d.stored(path), accessed, modified, c)
}

func (d disk) Truncate(path string, size uint64, c *fuse.Context) fuse.Status {
	return d.FileSystem.Truncate(d.stored(path), size, c)
}

func (d disk) Access(path string, mode uint32, c *fuse.Context) fuse.Status {
	return d.FileSystem.Access(d.stored(path), mode, c)
}

func (d disk) Mkdir(path string, mode uint32, c *fuse.Context) fuse.Status {
	return d.FileSystem.Mkdir(d.stored(path), mode, c)
}

func (d disk) Rmdir(path string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Rmdir(d.stored(path), c)
}

func (d disk) Unlink(path string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Unlink(d.stored(path), c)
}

func (d disk) Open(path string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return d.FileSystem.Open(d.stored(path), flags, c)
}

func (d disk) Create(path string, flags uint32, mode uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return d.FileSystem.Create(d.stored(path), flags, mode, c)
}

func (d disk) OpenDir(path string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return d.FileSystem.OpenDir(d.stored(path), c)
}

func (d disk) Readlink(path string, c *fuse.Context) (string, fuse.Status) {
	return d.FileSystem.Readlink(d.stored(path), c)
}

func (d disk) Rename(from, to string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Rename(d.stored(from), d.stored(to), c)
}

func (d disk) Symlink(target, path string, c *fuse.Context) fuse.Status {
	return d.FileSystem.Symlink(target, d.stored(path), c)
}
