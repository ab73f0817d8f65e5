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
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/sourcegraph/conc/pool"

	"fr/gitops"
)

// Files is the files and links of a folder, by name.
type Files map[string]gitops.Entry

// Names lists the names in order.
func (files Files) Names() []string { return slices.Sorted(maps.Keys(files)) }

// Differing lists, in order, the names that only one side has or whose entries differ.
func Differing(a, b Files) []string {
	var names []string
	for name, entry := range a {
		if b[name] != entry {
			names = append(names, name)
		}
	}
	for name := range b {
		if !a[name].Exists() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Read returns the entries of those names that are files or links.
func (f *Folder) Read(ctx context.Context, names []string) (Files, error) {
	return f.each(ctx, names, func(dir *os.Root, batch []string, found Files) (err error) {
		for _, name := range batch {
			if found[name] = f.recall(dir, name); found[name].Exists() {
				continue
			}
			if found[name], err = f.stream(dir, path.Base(name), nil); err != nil {
				return fmt.Errorf("%s: %w", f.Path(name), err)
			}
		}
		return nil
	})
}

// Copy is Read that also writes what it reads, with its permissions, to a
// folder that has none of those names yet.
func (f *Folder) Copy(ctx context.Context, names []string, to *Folder) (Files, error) {
	var mu sync.Mutex
	written := make(map[string]fs.FileInfo, len(names))
	files, err := f.each(ctx, names, func(dir *os.Root, batch []string, found Files) (err error) {
		var target *os.Root
		for _, name := range batch {
			found[name], err = f.stream(dir, path.Base(name), func(content Content) (err error) {
				if target == nil {
					if target, err = to.enter(path.Dir(name), true); err != nil {
						return err
					}
				}
				info, err := to.create(target, path.Base(name), content)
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
		if target != nil {
			_ = target.Close()
		}
		return err
	})
	if !to.Durable { // such a copy is there to be checked
		to.remember(files, written)
	}
	return files, err
}

// Verify reads the files again, and fails unless they are as given.
func (f *Folder) Verify(ctx context.Context, want Files) error {
	got, err := f.Read(ctx, want.Names())
	if wrong := Differing(want, got); err == nil && len(wrong) > 0 {
		return fmt.Errorf("%s is not what was written there", f.Path(wrong[0]))
	}
	return err
}

// each shares the names out among the processors, in batches that lie in one folder.
func (f *Folder) each(ctx context.Context, names []string, visit func(dir *os.Root, batch []string, found Files) error) (Files, error) {
	const batchSize = 256
	byFolder := map[string][]string{}
	for _, name := range names {
		dir := path.Dir(name)
		byFolder[dir] = append(byFolder[dir], name)
	}
	var mu sync.Mutex
	files := make(Files, len(names))
	workers := pool.New().WithMaxGoroutines(min(runtime.GOMAXPROCS(0), 8)).WithContext(ctx).WithCancelOnError().WithFirstError()
	for folder, inFolder := range byFolder {
		slices.Sort(inFolder)
		for batch := range slices.Chunk(slices.Compact(inFolder), batchSize) {
			workers.Go(func(ctx context.Context) error {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				dir, err := f.enter(folder, false)
				if Absent(err) {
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

// stream hashes a file or link while take, which may be nil, reads it. A file
// that grows meanwhile is taken at the length it had.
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
	err = pour(io.Discard, content)
	return gitops.Entry{Mode: mode, ID: gitops.OID(hex.EncodeToString(sum.Sum(nil)))}, err
}

var buffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// pour copies all of content, or fails.
func pour(to io.Writer, content Content) error {
	buffer := buffers.Get().(*[128 << 10]byte)
	defer buffers.Put(buffer)
	// The wrapper hides ReadFrom, which would allocate a buffer of its own.
	n, err := io.CopyBuffer(struct{ io.Writer }{to}, content.Reader, buffer[:])
	if err == nil && n != content.Size {
		return errors.New("it changed while it was being read")
	}
	return err
}
