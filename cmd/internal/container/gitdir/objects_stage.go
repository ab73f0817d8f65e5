package gitdir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// stage copies the container's loose objects and packs that were written since a time into the quarantine. The time only saves work: if
// an object turns out to be missing, all are copied.
func (r *run) stage(since time.Time) error {
	quarantine, err := r.quarantine()
	if err != nil || r.objects.complete {
		return err
	}
	isObject := regexp.MustCompile(`^objects/([0-9a-f]{2}/[0-9a-f]+|pack/\w+-[0-9a-f]+\.(pack|idx|promisor))$`)
	// The loose objects come before the packs, so none is missed while git packs them.
	err = fs.WalkDir(r.inside, "objects", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		switch {
		case err != nil || name == "objects":
		case info.IsDir() && info.ModTime().Before(since):
			return fs.SkipDir
		case info.Mode().IsRegular() && !info.ModTime().Before(since) && isObject.MatchString(name) && !r.hostHasLoose(name):
			err = copyOut(r.inside, name, filepath.Join(quarantine.Objects(), strings.TrimPrefix(name, "objects/")), io.Discard)
		}
		if errors.Is(err, fs.ErrNotExist) {
			r.objects.vanished = true
			return nil
		}
		return err
	})
	r.objects.complete = err == nil && since.IsZero()
	return err
}

func (r *run) hostHasLoose(name string) bool {
	return !strings.HasPrefix(name, "objects/pack/") && exists(r.realPath(name))
}

// copyOut copies a file of the container's to the host, and to also.
func copyOut(from fs.FS, name, to string, also io.Writer) error {
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.MultiWriter(target, also), source)
	return errors.Join(err, target.Close())
}
