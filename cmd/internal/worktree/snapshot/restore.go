package snapshot

import (
	"context"
	"errors"
	"io/fs"
)

// Restored says what happened to each saved file.
type Restored struct {
	Written []string
	// Same lists the files that were already there with the saved content.
	Same []string
	// Conflicts lists the files that were not written, because something else is in their place.
	Conflicts []string
}

// Restore copies saved files from f to the folder to. It overwrites a file only if replaceable reports that this loses nothing.
func (f *Folder) Restore(ctx context.Context, saved Files, to *Folder, replaceable func(name string) bool) (Restored, error) {
	var result Restored
	names := saved.Names()
	present, err := to.Read(ctx, names)
	if err != nil {
		return result, err
	}
	for _, name := range names {
		_, err := to.Lstat(name)
		switch {
		case present[name] == saved[name]:
			result.Same = append(result.Same, name)
		case errors.Is(err, fs.ErrNotExist), present[name].Exists() && replaceable(name):
			if _, err := f.Stream(name, func(content Content) error { return to.Put(name, content) }); err != nil {
				return result, err
			}
			result.Written = append(result.Written, name)
		case err == nil, errors.Is(err, ErrBlocked):
			result.Conflicts = append(result.Conflicts, name)
		default:
			return result, err
		}
	}
	return result, nil
}
