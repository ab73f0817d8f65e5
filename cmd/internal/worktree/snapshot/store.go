package snapshot

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"

	"fr/gitops"
)

// Commit is a snapshot that is stored in git, with the raw bytes of every file. The zero value is an empty snapshot.
type Commit struct {
	ID    gitops.OID
	Files Files
}

// Load reads a commit or tree.
func Load(ctx context.Context, store gitops.Checkout, id gitops.OID) (Commit, error) {
	files, err := store.Tree(ctx, id)
	return Commit{ID: id, Files: files}, err
}

// Store commits files, which were read from the folder, as a child of parent, and points ref at the commit. It reads a
// file again only if git lacks its content. If that file has changed meanwhile, the new content is stored.
func (f *Folder) Store(ctx context.Context, store gitops.Checkout, ref string, parent Commit, files Files) (Commit, error) {
	files = maps.Clone(files)
	changed := Differing(parent.Files, files)
	var wanted []gitops.OID
	for _, name := range changed {
		if files[name].Exists() {
			wanted = append(wanted, files[name].ID)
		}
	}
	missing, err := store.Missing(ctx, wanted)
	if err != nil {
		return Commit{}, err
	}
	id, err := store.Import(ctx, ref, parent.ID, func(importer gitops.Importer) (changes map[string]gitops.Entry, err error) {
		changes = make(map[string]gitops.Entry, len(changed))
		for _, name := range changed {
			if missing[files[name].ID] {
				files[name], err = f.Stream(name, func(content Content) error { return importer.Blob(content.Size, content) })
				if err != nil {
					return nil, fmt.Errorf("store %w", err)
				}
				delete(missing, files[name].ID)
			}
			changes[name] = files[name]
			if !files[name].Exists() {
				delete(files, name)
			}
		}
		return changes, nil
	})
	return Commit{ID: id, Files: files}, err
}

// Extract reads the named files from git, in order, and calls take with the content of each. The permissions are those
// of a new file under the umask.
func (files Files) Extract(
	ctx context.Context, store gitops.Checkout, names []string, take func(name string, content Content) error,
) error {
	ids := make([]gitops.OID, len(names))
	for i, name := range names {
		ids[i] = files[name].ID
	}
	return store.ReadBlobs(ctx, ids, func(i int, size int64, blob io.Reader) error {
		return take(names[i], Content{Reader: blob, Mode: DefaultMode(files[names[i]]), Size: size})
	})
}

// DefaultMode returns the mode that a new file or link of an entry's kind gets under the umask.
func DefaultMode(entry gitops.Entry) fs.FileMode {
	switch entry.Mode {
	case gitops.ModeLink:
		return fs.ModeSymlink
	case gitops.ModeExecutable:
		return 0o777 &^ umask
	}
	return 0o666 &^ umask
}
