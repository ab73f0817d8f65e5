package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Indexed is one entry of an index.
type Indexed struct {
	Path string
	Entry
	// Stage is "0", or "1" to "3" for one side of a conflict.
	Stage string
	// Skipped and Assumed are the skip-worktree and assume-unchanged flags.
	Skipped, Assumed bool
	// Intended means that the path was added with --intent-to-add. Only Checkout.IndexEntries sets it.
	Intended bool
}

// Listing is the paths in a checkout. Listing them reads no file's content, so it starts no filter and does not
// change the index file.
type Listing struct {
	Index []Indexed
	// Untracked leaves out ignored files. The path of a nested repository ends in a slash.
	Untracked []string
}

// List returns the checkout's tracked and untracked names.
func (c Checkout) List(ctx context.Context) (Listing, error) {
	return parseListing(c.query(ctx, "", "ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard"))
}

// Untracked returns only that part of a Listing.
func (c Checkout) Untracked(ctx context.Context) ([]string, error) {
	out, err := c.query(ctx, "", "ls-files", "-z", "--others", "--exclude-standard")
	return splitOutput(out, "\x00"), err
}

// UntrackedAndIgnoreFiles is Untracked with the ignored .gitignore files too, apart from those in ignored folders.
func (c Checkout) UntrackedAndIgnoreFiles(ctx context.Context) ([]string, error) {
	out, err := c.query(ctx, "", "ls-files", "-z", "--others", "--exclude-standard", "--exclude=!.gitignore")
	return splitOutput(out, "\x00"), err
}

// IndexEntries returns all that the index says of each path, apart from the cached sizes and times.
func (c Checkout) IndexEntries(ctx context.Context) ([]Indexed, error) {
	listing, err := parseListing(c.query(ctx, "", "ls-files", "-z", "-v", "--stage"))
	mayBeIntended := func(entry Indexed) bool { return entry.Stage == "0" && entry.ID.IsEmptyBlob() }
	if err != nil || !slices.ContainsFunc(listing.Index, mayBeIntended) {
		return listing.Index, err
	}
	// Git lists such a path as an empty file, so only the staged changes tell the two apart.
	staged, err := c.Staged(ctx, "")
	for i, entry := range listing.Index {
		listing.Index[i].Intended = mayBeIntended(entry) && !staged[entry.Path].Exists()
	}
	return listing.Index, err
}

// parseListing parses the output of `ls-files -z -v --stage`, and passes on the command's error.
func parseListing(out string, err error) (Listing, error) {
	var listing Listing
	for _, record := range splitOutput(out, "\x00") {
		if name, untracked := strings.CutPrefix(record, "? "); untracked {
			listing.Untracked = append(listing.Untracked, name)
			continue
		}
		description, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description)
		if len(fields) != 4 {
			return Listing{}, fmt.Errorf("git described a file as %q", record)
		}
		listing.Index = append(listing.Index, Indexed{
			Path: name, Entry: Entry{Mode: fields[1], ID: OID(fields[2])}, Stage: fields[3],
			Skipped: strings.EqualFold(fields[0], "S"), Assumed: unicode.IsLower(rune(record[0])),
		})
	}
	return listing, err
}

// Ignored returns the ignored files. A folder that holds only ignored files is one entry, ending in a slash.
func (c Checkout) Ignored(ctx context.Context) ([]string, error) {
	out, err := c.query(ctx, "", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return splitOutput(out, "\x00"), err
}
