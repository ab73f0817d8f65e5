package recovery

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/state"
	"fr/state/safefs"
)

func read(home state.Home, id string) (Record, error) {
	file := folderOf(home, id).record()
	record, err := state.ReadDocument[Record](file)
	if err != nil {
		return record, err
	}
	// The worktree is a folder that fr will remove.
	if record.ID != id || idOfWorktree(record.Worktree) != id || !filepath.IsAbs(record.GitCommonDir) || !filepath.IsAbs(record.Source) {
		return Record{}, &state.CorruptError{Path: file, Cause: errors.New("its id, worktree, source or repository is wrong")}
	}
	return record, nil
}

func idOfWorktree(dir string) string { return dir[strings.LastIndexByte(dir, '-')+1:] }

// Listing is the recoveries of all the operator's repositories, as they are stored.
type Listing struct {
	// Records has the newest first.
	Records []Record
	// Unreadable has an error for each recovery that is not in Records.
	Unreadable []error
}

// Stored reads every record. It starts no process, and so suits shell completion.
func Stored(home state.Home) (Listing, error) {
	var listing Listing
	ids, err := storedIDs(home)
	for _, id := range ids {
		if record, err := read(home, id); err == nil {
			listing.Records = append(listing.Records, record)
		} else if !errors.Is(err, fs.ErrNotExist) {
			listing.Unreadable = append(listing.Unreadable, err)
		}
	}
	slices.SortFunc(listing.Records, func(a, b Record) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return listing, err
}

// storedIDs includes the recoveries whose record is damaged or not there.
func storedIDs(home state.Home) ([]string, error) {
	entries, err := os.ReadDir(recordsIn(home))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// resolve returns the only id that starts with prefix.
func resolve(home state.Home, prefix string) (string, error) {
	ids, err := storedIDs(home)
	if err != nil {
		return "", err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		if prefix == "" || !strings.HasPrefix(id, prefix) {
			return true
		}
		present, err := safefs.Exists(folderOf(home, id).record())
		return !present && err == nil
	})
	switch len(ids) {
	case 0:
		return "", unknown(prefix)
	case 1:
		return ids[0], nil
	}
	return "", refusal.New(refusal.AmbiguousID, "%q begins the ids of %d recoveries", prefix, len(ids)).
		Listing(ids...).Then("give more of the id")
}

func unknown(id string) error {
	return refusal.New(refusal.NoRecovery, "there is no recovery %q", id).Then("see what there is with `fr recovery list --all`")
}

// Enclosing returns the recovery whose worktree holds a real path. It starts no
// process, and believes nothing that lies in the worktree.
func Enclosing(home state.Home, path string) (Record, bool) {
	inside, ok := safefs.Within(worktreesIn(home), path)
	if !ok || inside == "." {
		return Record{}, false
	}
	top, _, _ := strings.Cut(inside, string(filepath.Separator))
	record, err := read(home, idOfWorktree(top))
	return record, err == nil && record.Worktree == filepath.Join(worktreesIn(home), top)
}
