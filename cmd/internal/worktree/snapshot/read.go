package snapshot

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"fr/gitops"
)

// Files is the files and links of a folder, by name.
type Files map[string]gitops.Entry

// Names returns the names, sorted.
func (files Files) Names() []string { return slices.Sorted(maps.Keys(files)) }

// Differing returns, sorted, the names that only one map has or whose values differ. Neither map may hold a zero value.
func Differing[M ~map[string]V, V comparable](a, b M) []string {
	var names []string
	for name, entry := range a {
		if b[name] != entry {
			names = append(names, name)
		}
	}
	for name := range b {
		if _, inBoth := a[name]; !inBoth {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Read hashes the named files and links. It leaves out the names that are missing or of another kind.
func (f *Folder) Read(ctx context.Context, names []string) (Files, error) {
	return f.forEachBatch(ctx, names, func(dir *os.Root, batch []string, found Files) (err error) {
		for _, name := range batch {
			found[name] = f.lookUpCopy(dir, name)
			if found[name].Exists() {
				continue
			}
			if found[name], err = f.stream(dir, path.Base(name), nil); err != nil {
				return fmt.Errorf("%s: %w", f.Path(name), err)
			}
		}
		return nil
	})
}

// Copy is like Read, and also writes each file, with its permissions, to the folder to. None of the names may exist there yet.
func (f *Folder) Copy(ctx context.Context, names []string, to *Folder) (Files, error) {
	var mu sync.Mutex
	written := make(map[string]fs.FileInfo, len(names))
	files, err := f.forEachBatch(ctx, names, func(dir *os.Root, batch []string, found Files) (err error) {
		var dest *os.Root
		for _, name := range batch {
			found[name], err = f.stream(dir, path.Base(name), func(content Content) (err error) {
				if dest == nil {
					if dest, err = to.openFolder(path.Dir(name), true); err != nil {
						return err
					}
				}
				info, err := to.create(dest, path.Base(name), content)
				mu.Lock()
				defer mu.Unlock()
				written[name] = info
				return err
			})
			if err != nil {
				err = fmt.Errorf("copy %s: %w", f.Path(name), err)
				break
			}
		}
		if dest != nil {
			_ = dest.Close()
		}
		return err
	})
	if !to.Durable { // a durable copy is a backup, which Verify must really read
		to.cacheCopies(files, written)
	}
	return files, err
}

// ErrDiffers is the failure of Verify, after the name of a file.
var ErrDiffers = errors.New("is missing, or differs from what was written")

// Verify reads the files again, and fails unless they match want.
func (f *Folder) Verify(ctx context.Context, want Files) error {
	got, err := f.Read(ctx, want.Names())
	if wrong := Differing(want, got); err == nil && len(wrong) > 0 {
		return fmt.Errorf("%s %w", f.Path(wrong[0]), ErrDiffers)
	}
	return err
}

// forEachBatch calls visit in parallel on batches of names, and returns all the entries that the calls found. The names
// of one batch are in the same folder.
func (f *Folder) forEachBatch(
	ctx context.Context, names []string, visit func(dir *os.Root, batch []string, found Files) error,
) (Files, error) {
	const batchSize = 256
	byFolder := map[string][]string{}
	for _, name := range names {
		dir := path.Dir(name)
		byFolder[dir] = append(byFolder[dir], name)
	}
	var mu sync.Mutex
	files := make(Files, len(names))
	workers := newWorkers(ctx)
	for folder, inFolder := range byFolder {
		slices.Sort(inFolder)
		for batch := range slices.Chunk(slices.Compact(inFolder), batchSize) {
			workers.Go(func(ctx context.Context) error {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				dir, err := f.openFolder(folder, false)
				if IsAbsent(err) {
					return nil
				} else if err != nil {
					return err
				}
				defer dir.Close()
				found := make(Files, len(batch))
				err = visit(dir, batch, found)
				maps.DeleteFunc(found, func(_ string, entry gitops.Entry) bool { return !entry.Exists() })
				mu.Lock()
				defer mu.Unlock()
				maps.Copy(files, found)
				return err
			})
		}
	}
	return files, workers.Wait()
}

// stream hashes a file or link while take, which may be nil, reads it. If the file grows meanwhile, only its original
// length is read.
func (f *Folder) stream(dir *os.Root, base string, take func(Content) error) (gitops.Entry, error) {
	info, err := dir.Lstat(base)
	if errors.Is(err, fs.ErrNotExist) {
		return gitops.Entry{}, nil
	} else if err != nil {
		return gitops.Entry{}, err
	}
	content, mode := Content{Mode: info.Mode(), Size: info.Size(), modified: info.ModTime()}, gitops.ModeFile
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := dir.Readlink(base)
		if err != nil {
			return gitops.Entry{}, err
		}
		content.Reader, content.Size, mode = strings.NewReader(target), int64(len(target)), gitops.ModeLink
	case info.Mode().IsRegular():
		file, err := dir.OpenFile(base, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return gitops.Entry{}, err
		}
		defer file.Close()
		content.Reader = file
		if info.Mode()&0o100 != 0 {
			mode = gitops.ModeExecutable
		}
	default:
		return gitops.Entry{}, nil
	}
	sum := f.format.NewBlob(content.Size)
	rest := &io.LimitedReader{R: content.Reader, N: content.Size}
	content.Reader = io.TeeReader(rest, sum)
	if take != nil {
		if err := take(content); err != nil {
			return gitops.Entry{}, err
		}
	}
	content.Size = rest.N
	err = copyContent(io.Discard, content)
	return gitops.Entry{Mode: mode, ID: gitops.OID(hex.EncodeToString(sum.Sum(nil)))}, err
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// copyContent writes content, and fails unless it has exactly content.Size bytes.
func copyContent(to io.Writer, content Content) error {
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	// The wrapper hides ReadFrom, which would allocate a buffer of its own.
	n, err := io.CopyBuffer(struct{ io.Writer }{to}, content.Reader, buffer[:])
	if err == nil && n != content.Size {
		return ErrChanged
	}
	return err
}
