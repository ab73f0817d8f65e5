package gitops

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Index is an index file in a quarantine.
type Index struct {
	quarantine *Quarantine
	path       string
	// Listing is its content, without the cached sizes and times of the files.
	Listing IndexListing
}

// IndexListing is the output of `git ls-files -z --stage -v`.
type IndexListing string

// IndexEntry is one stage of one path in an index.
type IndexEntry struct {
	Entry
	// Stage is "0", except in a conflict.
	Stage string
	// Flag is the letter by which `git ls-files -v` shows whether git skips the file or assumes it to be unchanged.
	Flag string
}

// Entries returns the stages of each path.
func (l IndexListing) Entries() map[string][]IndexEntry {
	entries := map[string][]IndexEntry{}
	for _, line := range splitOutput(string(l), "\x00") {
		header, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(header); len(fields) == 4 {
			entries[name] = append(entries[name], IndexEntry{Entry{Mode: fields[1], ID: OID(fields[2])}, fields[3], fields[0]})
		}
	}
	return entries
}

// ChangedFrom returns the stages of each path that differs from an older listing. A path that was removed has none.
func (l IndexListing) ChangedFrom(old IndexListing) map[string][]IndexEntry {
	changed := map[string][]IndexEntry{}
	for l != "" || old != "" { // both are sorted
		name, lines := l.first()
		oldName, oldLines := old.first()
		switch {
		case l == "" || (old != "" && oldName < name):
			changed[oldName], old = nil, old[len(oldLines):]
			continue
		case name == oldName:
			old = old[len(oldLines):]
		}
		if lines != oldLines {
			changed[name] = lines.Entries()[name]
		}
		l = l[len(lines):]
	}
	return changed
}

// first returns the first path, and the lines of all its stages.
func (l IndexListing) first() (name string, lines IndexListing) {
	for line := range strings.SplitAfterSeq(string(l), "\x00") {
		_, path, _ := strings.Cut(strings.TrimSuffix(line, "\x00"), "\t")
		if lines != "" && path != name {
			break
		}
		name, lines = path, l[:len(lines)+len(line)]
	}
	return name, lines
}

// check rejects what git never puts in an index, but does not look for when it reads one.
func (l IndexListing) check() error {
	var previous string
	for _, line := range splitOutput(string(l), "\x00") {
		header, name, _ := strings.Cut(line, "\t")
		order := name + "\x00" + header[len(header)-1:]
		valid := order > previous && previous != name+"\x000" &&
			slices.Contains([]string{"100644", "100755", "120000", ModeSubmodule}, header[2:8])
		for part := range strings.SplitSeq(name, "/") {
			valid = valid && part != "" && part != "." && part != ".." && !strings.EqualFold(part, ".git")
		}
		if !valid {
			return fmt.Errorf("the index has the invalid entry %q", name)
		}
		previous = order
	}
	return nil
}

// AddIndex checks an index, and has git rewrite it in the plainest format, which every version and implementation of git reads.
// shared holds the sharedindex files that a split index needs, by name.
func (q *Quarantine) AddIndex(ctx context.Context, name string, content []byte, shared map[string]string) (*Index, error) {
	index := &Index{quarantine: q, path: filepath.Join(q.dir, "index-"+name)}
	if err := writeFiles(q.dir, shared); err != nil {
		return nil, err
	}
	if err := os.WriteFile(index.path, content, 0o600); err != nil {
		return nil, err
	}
	return index, index.update(ctx, "")
}

// Set replaces all stages of the paths, and removes a path that has none.
func (i *Index) Set(ctx context.Context, entries map[string][]IndexEntry) error {
	anyID := fmt.Sprintf("%x", i.quarantine.layout.Format.NewBlob(0).Sum(nil))
	var removals, additions strings.Builder
	var skipped []string
	for name, stages := range entries {
		fmt.Fprintf(&removals, "0 %s\t%s\x00", anyID, name)
		for _, entry := range stages {
			fmt.Fprintf(&additions, "%s %s %s\t%s\x00", entry.Mode, entry.ID, entry.Stage, name)
			if strings.EqualFold(entry.Flag, "S") {
				skipped = append(skipped, name)
			}
		}
	}
	if err := i.update(ctx, removals.String()+additions.String(), "-z", "--index-info"); err != nil || len(skipped) == 0 {
		return err
	}
	return i.update(ctx, nulTerminated(skipped), "--skip-worktree", "-z", "--stdin")
}

// Content returns the index's file.
func (i *Index) Content() ([]byte, error) { return os.ReadFile(i.path) }

func (i *Index) update(ctx context.Context, input string, args ...string) error {
	g := i.quarantine.git().withEnv("GIT_INDEX_FILE="+i.path).with("-c", "core.splitIndex=false", "-c", "core.untrackedCache=false")
	if _, err := g.feed(ctx, input, append([]string{"update-index", "--force-write-index", "--index-version=2"}, args...)...); err != nil {
		return err
	}
	listing, err := g.run(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return err
	}
	i.Listing = IndexListing(listing)
	return i.Listing.check()
}
