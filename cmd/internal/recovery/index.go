package recovery

import (
	"context"
	"maps"
	"os"
	"slices"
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
		// A listing shows an intent to add as an empty file.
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

func (s indexState) write(file string) error {
	var data []byte
	for name, description := range s {
		data = append(append(append(append(data, description...), '\t'), name...), 0)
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

func (s indexState) differing(other indexState) []string {
	both := maps.Clone(s)
	maps.Copy(both, other)
	maps.DeleteFunc(both, func(name, _ string) bool { return s[name] == other[name] })
	return slices.Sorted(maps.Keys(both))
}
