package snapshot

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"

	"fr/gitops"
)

// Commit is a snapshot that git holds, with every file's raw bytes. The zero value is an empty one.
type Commit struct {
	ID    gitops.OID
	Files Files
}

// Load reads a commit or tree.
func Load(ctx context.Context, store gitops.Checkout, id gitops.OID) (Commit, error) {
	files, err := store.Tree(ctx, id)
	return Commit{ID: id, Files: files}, err
}

// Store commits files that were read from the folder, as a child of parent, and
// points ref at the commit. Only content that git lacks is read again; a file
// that has changed meanwhile is taken as it is then.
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
			if changes[name] = files[name]; !files[name].Exists() {
				delete(files, name)
			}
		}
		return changes, nil
	})
	return Commit{ID: id, Files: files}, err
}

// Extract hands the content of the named files to take, in order.
func (files Files) Extract(ctx context.Context, store gitops.Checkout, names []string, take func(name string, content Content) error) error {
	ids := make([]gitops.OID, len(names))
	for i, name := range names {
		ids[i] = files[name].ID
	}
	return store.ReadBlobs(ctx, ids, func(i int, size int64, blob io.Reader) error {
		mode := 0o666 &^ umask
		switch files[names[i]].Mode {
		case gitops.ModeLink:
			mode = fs.ModeSymlink
		case gitops.ModeExecutable:
			mode = 0o777 &^ umask
		}
		return take(names[i], Content{Reader: blob, Mode: mode, Size: size})
	})
}
