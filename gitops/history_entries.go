package gitops

import (
	"context"
	"fmt"
	"strings"
)

// Entry is a file, link or submodule in a tree. The zero value means that there is none.
type Entry struct {
	Mode string
	ID   OID
}

// Exists reports whether there is an entry.
func (e Entry) Exists() bool { return e != Entry{} }

// Regular reports whether it is an ordinary file, executable or not.
func (e Entry) Regular() bool { return strings.HasPrefix(e.Mode, "100") }

// Entries returns a commit's entries at the given paths. The result may also include other paths.
func (h *History) Entries(ctx context.Context, commit OID, paths []string) (map[string]Entry, error) {
	if len(paths) == 0 {
		return map[string]Entry{}, nil
	}
	return parseTree(h.git.run(ctx, append([]string{"ls-tree", "-r", "-z", string(commit)}, pathspecArgs(paths)...)...))
}

// parseTree parses the output of `ls-tree -z`, and passes on the command's error.
func parseTree(out string, err error) (map[string]Entry, error) {
	if err != nil {
		return nil, err
	}
	entries := make(map[string]Entry, strings.Count(out, "\x00"))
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

// pathspecArgs returns the arguments that limit a command to paths. It returns none for a long list, which could
// overflow the command line, and which costs git more time to match than it saves.
func pathspecArgs(paths []string) []string {
	const maxPaths = 64
	if len(paths) > maxPaths {
		return nil
	}
	return append([]string{"--"}, paths...)
}
