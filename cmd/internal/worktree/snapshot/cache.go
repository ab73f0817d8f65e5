package snapshot

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"

	"fr/gitops"
)

// cachedEntry is the entry of a file that Copy wrote, with the file's FileInfo at that time.
type cachedEntry struct {
	entry gitops.Entry
	info  fs.FileInfo
}

// cacheCopies caches the entries of the copied files. It skips a file that was written so recently that a later edit
// could get the same time stamp.
func (f *Folder) cacheCopies(files Files, written map[string]fs.FileInfo) {
	now := time.Now()
	f.copied = make(map[string]cachedEntry, len(written))
	for name, info := range written {
		if info != nil && isSettled(info, now) {
			f.copied[name] = cachedEntry{entry: files[name], info: info}
		}
	}
}

// isSettled reports whether any edit after now is sure to give a file another ctime.
func isSettled(info fs.FileInfo, now time.Time) bool { return hasSettled(changeTime(info), now) }

func hasSettled(changed, now time.Time) bool {
	tick := 20 * time.Millisecond
	if changed.Nanosecond() == 0 { // a file system that counts in seconds
		tick = 2 * time.Second
	}
	return now.Sub(changed) > tick
}

// Stamp returns a text that is another one after any change to a file. before is a time before info was read. A file that was written
// just then gets a stamp that never recurs, because a further edit could leave its times as they are.
func Stamp(info fs.FileInfo, before time.Time) string {
	if !isSettled(info, before) {
		return rand.Text()
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	return fmt.Sprint(inode, uint32(info.Mode()), info.Size(), info.ModTime().UnixNano(), changeTime(info).UnixNano())
}

// lookUpCopy returns the cached entry of a file that is unchanged since Copy, or the zero entry. It compares the ctime,
// because a program can set the modification time back but not the ctime.
func (f *Folder) lookUpCopy(dir *os.Root, name string) gitops.Entry {
	seen, ok := f.copied[name]
	if !ok {
		return gitops.Entry{}
	}
	info, err := dir.Lstat(path.Base(name))
	if err != nil || !os.SameFile(info, seen.info) || info.Size() != seen.info.Size() || !changeTime(info).Equal(changeTime(seen.info)) {
		return gitops.Entry{}
	}
	return seen.entry
}
