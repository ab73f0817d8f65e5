package snapshot

import (
	"context"
	"errors"
	"io/fs"
)

// Restored is what became of each saved file.
type Restored struct {
	Written []string
	// Same were there already.
	Same []string
	// Conflicts have something else in their place, which was left alone.
	Conflicts []string
}

// Restore copies saved files to a folder. It writes over a file only where
// replaceable says that nothing is lost by it.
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
