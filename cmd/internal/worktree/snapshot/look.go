package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/sourcegraph/conc/pool"
	"golang.org/x/sys/unix"

	"fr/gitops"
)

// Sighting is a file or link as Look found it.
type Sighting struct {
	Name string
	// Entry has no ID until the file has been hashed, now or as a Memory remembers. It is zero if there is no such file or link.
	gitops.Entry
	Permissions fs.FileMode
	Size        int64
	// Unreadable means that the operator may not read the file, or that it kept changing.
	Unreadable bool

	// stamp is zero for a file that was written so recently that a further edit could leave its times as they are.
	stamp stamp
}

// stamp is another after any change to a file, since no program can set the ctime.
type stamp struct{ inode, size, modified, changed uint64 }

// Look describes the named files without opening them. It is fastest if the names of one folder are next to each other.
func (f *Folder) Look(ctx context.Context, names []string, memory Memory) ([]Sighting, error) {
	const batchSize = 256
	const room = 64 // for a caller that adds a few more, without copying all
	found, now, workers := make([]Sighting, len(names), len(names)+room), time.Now(), newWorkers(ctx)
	for start, end := 0, 0; start < len(names); start = end {
		dir, _ := path.Split(names[start])
		for ; end < len(names) && end-start < batchSize && isDirectlyIn(dir, names[end]); end++ {
			found[end].Name = names[end]
		}
		batch := found[start:end]
		workers.Go(func(context.Context) error { return f.lookIn(dir, batch, memory, now) })
	}
	return found, workers.Wait()
}

func newWorkers(ctx context.Context) *pool.ContextPool {
	return pool.New().WithMaxGoroutines(min(runtime.GOMAXPROCS(0), 8)).WithContext(ctx).WithCancelOnError().WithFirstError()
}

func isDirectlyIn(dir, name string) bool {
	base, inside := strings.CutPrefix(name, dir)
	return inside && !strings.Contains(base, "/")
}

// lookIn fills in the sightings of one folder, whose name ends in a slash or is "".
func (f *Folder) lookIn(dir string, batch []Sighting, memory Memory, now time.Time) error {
	if dir != "" && !isValidPath(strings.TrimSuffix(dir, "/")) {
		return nil
	}
	root, err := f.openFolder(path.Clean(dir), false)
	if err != nil {
		return markUnreadable(batch, err)
	}
	defer root.Close()
	folder, err := root.Open(".")
	if err != nil {
		return markUnreadable(batch, err)
	}
	defer folder.Close()
	var stat unix.Stat_t // os.Root's Lstat takes half as long again
	for i, fd := 0, int(folder.Fd()); i < len(batch); i++ {
		s, base := &batch[i], batch[i].Name[len(dir):]
		if !isValidName(base) {
			continue
		} else if err := unix.Fstatat(fd, base, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			if err := markUnreadable(batch[i:i+1], err); err != nil {
				return fmt.Errorf("%s: %w", f.Path(s.Name), err)
			}
			continue
		}
		s.describe(&stat, now)
		if known := memory.files[s.Name]; s.Mode != "" && known.stamp == s.stamp {
			s.ID = known.id
		}
	}
	return nil
}

// markUnreadable returns err unless it only says that the files are absent, or can't be read.
func markUnreadable(files []Sighting, err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrChanged) {
		for i := range files {
			files[i].Unreadable = true
		}
	} else if !IsAbsent(err) {
		return err
	}
	return nil
}

func (s *Sighting) describe(stat *unix.Stat_t, now time.Time) {
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFLNK:
		s.Mode = gitops.ModeLink
	case kind != unix.S_IFREG:
		return
	case stat.Mode&0o100 != 0:
		s.Mode, s.Permissions = gitops.ModeExecutable, fs.FileMode(stat.Mode).Perm()
	default:
		s.Mode, s.Permissions = gitops.ModeFile, fs.FileMode(stat.Mode).Perm()
	}
	if s.Size = stat.Size; hasSettled(time.Unix(stat.Ctim.Unix()), now) {
		s.stamp = stamp{inode: stat.Ino, size: uint64(stat.Size), modified: uint64(stat.Mtim.Nano()), changed: uint64(stat.Ctim.Nano())}
	}
}

// Hash reads files, and gives each sighting the entry of what was read. take, which may be nil, gets each content, and is called from
// several goroutines. After an error, the files that were read until then still have their entries.
func (f *Folder) Hash(ctx context.Context, files []*Sighting, take func(Content) error) error {
	workers := newWorkers(ctx)
	for _, s := range files {
		workers.Go(func(ctx context.Context) error { return f.hash(ctx, s, take) })
	}
	return workers.Wait()
}

func (f *Folder) hash(ctx context.Context, s *Sighting, take func(Content) error) error {
	const attempts = 3
	for attempt := 1; ctx.Err() == nil; attempt++ {
		entry, err := f.Stream(s.Name, func(content Content) error {
			if content.Reader = (untilDone{ctx, content.Reader}); take == nil {
				return copyContent(io.Discard, content)
			}
			return take(content)
		})
		switch {
		case err == nil:
			if entry.Mode != s.Mode {
				s.Permissions = DefaultMode(entry).Perm()
			}
			s.Entry = entry
			return nil
		case errors.Is(err, ErrChanged) && attempt < attempts:
		case IsAbsent(err):
			s.Entry = gitops.Entry{}
			return nil
		case errors.Is(err, ErrChanged), errors.Is(err, fs.ErrPermission):
			s.ID, s.Unreadable = "", true
			return nil
		default:
			return err
		}
	}
	return context.Cause(ctx)
}

// untilDone is a reader that fails once its context has ended.
type untilDone struct {
	ctx context.Context
	io.Reader
}

func (r untilDone) Read(buffer []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.Reader.Read(buffer)
}
