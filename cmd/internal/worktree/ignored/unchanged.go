package ignored

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"fr/state/safefs"
)

// Unchanged reports whether a worktree's file is a copy of one that the base checkout still has, so that deleting it
// loses nothing.
func Unchanged(base, worktree, name string) bool {
	if base == "" {
		return false
	}
	source, copied := filepath.Join(base, name), filepath.Join(worktree, name)
	original, err := os.Stat(source)
	if err != nil {
		return false
	}
	info, err := os.Lstat(copied)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		return sameLink(base, worktree, name)
	}
	// The base checkout's file may be a link to the worktree's, which is then the only copy.
	if err != nil || !info.Mode().IsRegular() || os.SameFile(info, original) {
		return false
	}
	return info.Size() == original.Size() && info.ModTime().Equal(original.ModTime()) && sameBytes(source, copied, info.Size())
}

func sameLink(base, worktree, name string) bool {
	link, err := os.Readlink(filepath.Join(worktree, name))
	return err == nil && !filepath.IsAbs(link) &&
		filepath.Join(base, filepath.Dir(name), link) == safefs.RealPath(filepath.Join(base, name))
}

func sameBytes(a, b string, size int64) bool {
	var files [2]*os.File
	for i, path := range []string{a, b} {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		files[i] = file
	}
	const chunk = 256 << 10
	first, second := make([]byte, min(size, chunk)), make([]byte, min(size, chunk))
	for ; size > 0; size -= chunk {
		n := min(size, chunk)
		_, errFirst := io.ReadFull(files[0], first[:n])
		_, errSecond := io.ReadFull(files[1], second[:n])
		if errFirst != nil || errSecond != nil || !bytes.Equal(first[:n], second[:n]) {
			return false
		}
	}
	return true
}
