package gitops

import (
	"context"
	"fmt"
	"strings"
)

// Entry is a file, link or submodule in a tree. The zero value stands for none.
type Entry struct {
	Mode string
	ID   OID
}

// Exists reports whether there is an entry.
func (e Entry) Exists() bool { return e != Entry{} }

// Regular reports whether it is an ordinary file, executable or not.
func (e Entry) Regular() bool { return strings.HasPrefix(e.Mode, "100") }

// Entries returns what a commit has at those paths, and perhaps at others.
func (h *History) Entries(ctx context.Context, commit OID, paths []string) (map[string]Entry, error) {
	entries := map[string]Entry{}
	if len(paths) == 0 {
		return entries, nil
	}
	out, err := h.git.run(ctx, append([]string{"ls-tree", "-r", "-z", string(commit)}, pathspecArgs(paths)...)...)
	if err != nil {
		return nil, err
	}
	for _, record := range splitOutput(out, "\x00") {
		description, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git described a file as %q", record)
		}
		entries[path] = Entry{Mode: fields[0], ID: OID(fields[2])}
	}
	return entries, nil
}

// pathspecArgs gives up on a long list, which could overflow the command line and
// costs git more to match than it saves.
func pathspecArgs(paths []string) []string {
	const mostPaths = 64
	if len(paths) > mostPaths {
		return nil
	}
	return append([]string{"--"}, paths...)
}
