package snapshot

import (
	"io/fs"
	"os"
	"path"
	"time"

	"fr/gitops"
)

// sighting is a file as Copy left it.
type sighting struct {
	entry gitops.Entry
	info  fs.FileInfo
}

// remember leaves out the files written so recently that an edit could get the same time stamp.
func (f *Folder) remember(files Files, written map[string]fs.FileInfo) {
	now := time.Now()
	f.copied = make(map[string]sighting, len(written))
	for name, info := range written {
		if info == nil {
			continue
		}
		changed, tick := changeTime(info), 20*time.Millisecond
		if changed.Nanosecond() == 0 { // a file system that counts in seconds
			tick = 2 * time.Second
		}
		if now.Sub(changed) > tick {
			f.copied[name] = sighting{entry: files[name], info: info}
		}
	}
}

// recall goes by the time of the last change, which no program can set back.
func (f *Folder) recall(dir *os.Root, name string) gitops.Entry {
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
