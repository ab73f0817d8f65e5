package recovery

import (
	"context"
	"fmt"
	"os"
	"strings"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// indexState describes each path of an index, without the time stamps that `git status` rewrites.
type indexState map[string]string

func describeIndex(ctx context.Context, checkout gitops.Checkout, index []gitops.Indexed) (indexState, error) {
	described := make(indexState, len(index))
	var staged map[string]gitops.Entry
	for _, entry := range index {
		description := entry.Stage + " " + entry.Mode + " " + string(entry.ID)
		if entry.Skipped {
			description += " skipped"
		}
		if entry.Assumed {
			description += " assumed"
		}
		// git lists an intent-to-add entry as an empty file, so only the staged changes distinguish the two.
		if entry.ID.IsEmptyBlob() {
			if staged == nil {
				var err error
				if staged, err = checkout.Staged(ctx, ""); err != nil {
					return nil, err
				}
			}
			if !staged[entry.Path].Exists() {
				description += " intended"
			}
		}
		described[entry.Path] += description + ";"
	}
	return described, nil
}

// skips reports whether the index had exactly this entry for a path, with the skip-worktree flag.
func (s indexState) skips(name string, entry gitops.Entry) bool {
	return strings.HasPrefix(s[name], "0 "+entry.Mode+" "+string(entry.ID)+" skipped")
}

func (s indexState) write(file string) error {
	var data []byte
	for name, description := range s {
		data = fmt.Appendf(data, "%s\t%s\x00", description, name)
	}
	return safefs.WriteFile(file, data, 0o600)
}

func readIndexState(file string) (indexState, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, &state.CorruptError{Path: file, Cause: err}
	}
	described := indexState{}
	for record := range strings.SplitSeq(string(data), "\x00") {
		if description, name, ok := strings.Cut(record, "\t"); ok {
			described[name] = description
		}
	}
	return described, nil
}
