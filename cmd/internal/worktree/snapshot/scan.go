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

// Scan lists the files that belong in a snapshot of a checkout.
type Scan struct {
	Index []gitops.Indexed
	// Nested lists the repositories inside the checkout, which a snapshot can't include.
	Nested     []string
	Submodules []string

	names []string
}

// NewScan lists the tracked files, and the untracked files that are not ignored. It adds the names in seed, so that a
// file that has merely become ignored does not appear to be deleted.
func NewScan(ctx context.Context, checkout gitops.Checkout, seed Files) (Scan, error) {
	listing, err := checkout.List(ctx)
	scan := Scan{Index: listing.Index, names: slices.Collect(maps.Keys(seed))}
	for _, name := range listing.Untracked {
		if strings.HasSuffix(name, "/") {
			scan.Nested = append(scan.Nested, name)
		} else if isValidPath(name) {
			scan.names = append(scan.names, name)
		}
	}
	for _, entry := range listing.Index {
		if !isValidPath(entry.Path) {
			continue
		}
		if entry.Mode == gitops.ModeSubmodule {
			scan.Submodules = append(scan.Submodules, entry.Path)
		}
		scan.names = append(scan.names, entry.Path)
	}
	return scan, err
}

// isValidPath rejects the paths that git would refuse to add, but that a container can write directly into an index.
func isValidPath(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if !isValidName(part) {
			return false
		}
	}
	return filepath.IsLocal(name)
}

func isValidName(name string) bool {
	return !strings.EqualFold(name, ".git") && name != "." && name != ".." && name != ""
}

// Read hashes the scanned files in the checkout's folder, and adds the entries that WithSparse adds.
func (s Scan) Read(ctx context.Context, from *Folder) (Files, error) {
	files, err := from.Read(ctx, s.names)
	return s.WithSparse(files), err
}

// Copy copies the files to an empty folder, and returns those that it copied.
func (s Scan) Copy(ctx context.Context, from, to *Folder) (Files, error) {
	files, err := from.Copy(ctx, s.names, to)
	for _, name := range s.Submodules {
		if err == nil && !files[name].Exists() {
			err = to.MakeFolder(name)
			if IsAbsent(err) { // a parent folder has been replaced by a file
				err = nil
			}
		}
	}
	return files, err
}

// WithSparse returns onDisk plus the files that a sparse checkout has only in its index. Those files count as deleted
// only if something on disk has taken their place.
func (s Scan) WithSparse(onDisk Files) Files {
	files := maps.Clone(onDisk)
	folders := sync.OnceValue(onDisk.Folders)
	for _, entry := range s.Index {
		if entry.Skipped && entry.Mode != gitops.ModeSubmodule && isValidPath(entry.Path) &&
			!onDisk.hasFileAtOrAbove(entry.Path) && !folders()[entry.Path] {
			files[entry.Path] = entry.Entry
		}
	}
	return files
}

func (files Files) hasFileAtOrAbove(name string) bool {
	return name != "." && (files[name].Exists() || files.hasFileAtOrAbove(path.Dir(name)))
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
