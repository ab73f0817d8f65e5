package snapshot

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fr/gitops"
)

// Scan is what a snapshot of a checkout is to hold.
type Scan struct {
	Index []gitops.Indexed
	// Nested are the repositories inside, which no snapshot can carry.
	Nested     []string
	Submodules []string

	names []string
}

// NewScan lists the tracked and the untracked, non-ignored files. Those of seed
// are added, so that a file does not seem deleted when it has only become ignored.
func NewScan(ctx context.Context, checkout gitops.Checkout, seed Files) (Scan, error) {
	listing, err := checkout.List(ctx)
	scan := Scan{Index: listing.Index, names: slices.Collect(maps.Keys(seed))}
	for _, name := range listing.Untracked {
		if strings.HasSuffix(name, "/") {
			scan.Nested = append(scan.Nested, name)
		} else if carried(name) {
			scan.names = append(scan.names, name)
		}
	}
	for _, entry := range listing.Index {
		if !carried(entry.Path) {
			continue
		}
		if entry.Mode == gitops.ModeSubmodule {
			scan.Submodules = append(scan.Submodules, entry.Path)
		}
		scan.names = append(scan.names, entry.Path)
	}
	return scan, err
}

// carried is false for the names that git would refuse, but that a container can write into an index.
func carried(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(part, ".git") || part == "." || part == ".." || part == "" {
			return false
		}
	}
	return filepath.IsLocal(name)
}

// Read takes the snapshot from the checkout's folder.
func (s Scan) Read(ctx context.Context, from *Folder) (Files, error) {
	files, err := from.Read(ctx, s.names)
	return s.WithSparse(files), err
}

// Copy copies the files to an empty folder, and returns those that it copied.
func (s Scan) Copy(ctx context.Context, from, to *Folder) (Files, error) {
	files, err := from.Copy(ctx, s.names, to)
	for _, name := range s.Submodules {
		if err == nil && !files[name].Exists() {
			if err = to.MakeFolder(name); Absent(err) { // a file has taken the place of a folder above it
				err = nil
			}
		}
	}
	return files, err
}

// WithSparse adds the files that a sparse checkout has only in its index: they
// are not deleted, unless something on disk has taken their place.
func (s Scan) WithSparse(onDisk Files) Files {
	files := maps.Clone(onDisk)
	folders := sync.OnceValue(onDisk.Folders)
	for _, entry := range s.Index {
		if entry.Skipped && entry.Mode != gitops.ModeSubmodule && carried(entry.Path) && !onDisk.atOrAbove(entry.Path) && !folders()[entry.Path] {
			files[entry.Path] = entry.Entry
		}
	}
	return files
}

func (files Files) atOrAbove(name string) bool {
	return name != "." && (files[name].Exists() || files.atOrAbove(path.Dir(name)))
}

// Folders returns each folder that holds one of the files, at any depth.
func (files Files) Folders() map[string]bool {
	folders := map[string]bool{}
	for name := range files {
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}
