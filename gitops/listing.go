package gitops

import (
	"context"
	"fmt"
	"strings"
	"unicode"
)

// Indexed is one entry of an index.
type Indexed struct {
	Path string
	Entry
	// Stage is not "0" for a side of a conflict.
	Stage string
	// Skipped and Assumed are the skip-worktree and assume-unchanged flags.
	Skipped, Assumed bool
}

// Listing is the names that git knows in a checkout. Making one reads no file's
// content, so it starts no filter, and it leaves the index file alone.
type Listing struct {
	Index []Indexed
	// Untracked leaves out what is ignored. A nested repository ends in a slash.
	Untracked []string
}

// List returns the checkout's tracked and untracked names.
func (c Checkout) List(ctx context.Context) (Listing, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return Listing{}, err
	}
	defer done()
	out, err := g.run(ctx, "ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard")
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

// Ignored returns the ignored files, and the folders that hold nothing else, which end in a slash.
func (c Checkout) Ignored(ctx context.Context) ([]string, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	out, err := g.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return splitOutput(out, "\x00"), err
}

// IsEmptyBlob reports whether id names the file without content, in either format.
func (id OID) IsEmptyBlob() bool {
	return id == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391" || id == "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
}
