package rescue

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"fr/state/safefs"
)

// lfsObjects is where, in a git folder, Git LFS keeps the content that commits only point to.
const lfsObjects = "lfs/objects"

// lfsFolder is the folder of a rescue that has a nested repository's lfsObjects.
func (h history) lfsFolder() string { return strings.TrimSuffix(h.Pack, ".pack") + ".lfs" }

// copyLFS copies the regular files under one subfolder to another that lacks them. It follows no link out of from or to.
func copyLFS(from, fromSub, to, toSub string) error {
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	dest, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer dest.Close()
	return fs.WalkDir(source.FS(), fromSub, func(name string, entry fs.DirEntry, err error) error {
		if safefs.IsAbsent(err) || (err == nil && !entry.Type().IsRegular()) {
			return nil
		} else if err != nil {
			return err
		}
		copied := path.Join(toSub, strings.TrimPrefix(name, fromSub))
		if _, err := dest.Lstat(copied); err == nil {
			return nil
		}
		return copyFile(source, name, dest, copied)
	})
}

func copyFile(source *os.Root, name string, dest *os.Root, copied string) error {
	in, err := source.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := dest.MkdirAll(path.Dir(copied), 0o777); err != nil {
		return err
	}
	partial := copied + ".fr-copy"
	return safefs.Replace(dest, partial, copied, func() error {
		out, err := dest.Create(partial)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, in)
		return errors.Join(err, out.Close())
	})
}
