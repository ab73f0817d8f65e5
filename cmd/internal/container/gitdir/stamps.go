package gitdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// stamps holds a list of paths, each with what its file looked like at one moment. Checking them costs one system call for each path, and
// shows that a sync would find nothing to do. The zero value never matches.
type stamps string

// takeStamps returns the zero value if a file has only just changed, because a second change within one tick of the file system's clock
// would go unseen.
func takeStamps(paths []string) stamps {
	var text strings.Builder
	for _, path := range paths {
		stamp, modified := stampOf(path)
		tick := 12 * time.Millisecond
		if modified.Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		if time.Since(modified).Abs() < tick {
			return ""
		}
		text.WriteString(stamp + " " + path + "\x00")
	}
	return stamps(text.String() + "end")
}

// match reports whether every file still looks as it did.
func (s stamps) match() bool {
	for entry := range strings.SplitSeq(string(s), "\x00") {
		stamp, path, isPath := strings.Cut(entry, " ")
		if !isPath {
			return entry == "end"
		} else if now, _ := stampOf(path); now != stamp {
			return false
		}
	}
	return false
}

// renew accepts a file as it is now, if it has the time that fr gave it. A sync's own write then does not call for another sync.
func (s stamps) renew(path string, written time.Time) stamps {
	stamp, modified := stampOf(path)
	before, after, found := strings.Cut(string(s), " "+path+"\x00")
	if !found || !modified.Equal(written) {
		return s
	}
	return stamps(before[:strings.LastIndexByte(before, 0)+1] + stamp + " " + path + "\x00" + after)
}

func stampOf(path string) (string, time.Time) {
	info, err := os.Stat(path)
	if err != nil {
		return "-", time.Time{}
	}
	var stamp []byte
	for _, number := range []int64{info.ModTime().UnixNano(), info.Size(), int64(info.Mode()), int64(info.Sys().(*syscall.Stat_t).Ino)} {
		stamp = append(strconv.AppendInt(stamp, number, 36), '.')
	}
	return string(stamp), info.ModTime()
}

// hostRefPaths returns paths of which one changes whenever a shared ref of the repository does. Git replaces a loose ref by renaming a
// file, so its folder is enough.
func (f Folder) hostRefPaths() []string {
	paths := []string{f.realPath("HEAD"), f.realPath("packed-refs"), f.realPath("reftable")}
	for _, prefix := range sharedPrefixes {
		_ = filepath.WalkDir(f.realPath(prefix), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				paths = append(paths, path)
			}
			return nil
		})
	}
	return paths
}
