package policy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fr/cmd/internal/worktree/evidence"
	"fr/state/safefs"

	"golang.org/x/sys/unix"
)

// leasedFiles indexes the files in a checkout's leases by size, and caches digests, to find copies of those files.
type leasedFiles struct {
	bySize  map[int64][]string
	digests map[string]string
}

func readLeases(checkout string) (leasedFiles, error) {
	leased := leasedFiles{bySize: map[int64][]string{}, digests: map[string]string{}}
	err := filepath.WalkDir(filepath.Join(checkout, evidence.LeaseDir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || path == filepath.Join(checkout, evidence.LeaseIgnore) {
			return ignoreMissing(err)
		}
		info, err := entry.Info()
		if err == nil && info.Size() > 0 {
			leased.bySize[info.Size()] = append(leased.bySize[info.Size()], path)
		}
		return ignoreMissing(err)
	})
	return leased, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// originalOf returns the leased file that path is a copy of, or "". Of two equal files, the one that changed later is the
// copy, so a source file that was copied into a lease is not reported.
func (l leasedFiles) originalOf(path string) string {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	for _, leased := range l.bySize[info.Size()] {
		if leased != path && changedAt(leased) <= changedAt(path) && l.digest(path) != "" && l.digest(path) == l.digest(leased) {
			return leased
		}
	}
	return ""
}

func (l leasedFiles) digest(path string) string {
	if _, known := l.digests[path]; !known {
		l.digests[path] = safefs.DigestFile(path)
	}
	return l.digests[path]
}

// changedAt returns a file's ctime, which, unlike its mtime, `cp -p` can't preserve.
func changedAt(path string) int64 {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat) // a file that is gone has no digest either
	return stat.Ctim.Nano()
}
