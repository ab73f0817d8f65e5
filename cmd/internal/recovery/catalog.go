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

func readRecord(home state.Home, id string) (Record, error) {
	file := recordFolderOf(home, id).record()
	record, err := state.ReadDocument[Record](file)
	if err != nil {
		return record, err
	}
	// fr will delete the folder that the record names, so a damaged record must not be believed.
	if record.ID != id || idOfWorktree(record.Worktree) != id || !filepath.IsAbs(record.GitCommonDir) || !filepath.IsAbs(record.Source) {
		return Record{}, &state.CorruptError{Path: file, Cause: errors.New("its id, worktree, source or repository is not valid")}
	}
	if now := inRealFolder(record.Worktree); now != record.Worktree {
		record.movedFrom, record.Worktree = record.Worktree, now
	}
	record.Source = inRealFolder(record.Source)
	return record, nil
}

// inRealFolder follows the links above a checkout. It does not follow one that a command has put in the checkout's own place.
func inRealFolder(dir string) string {
	return filepath.Join(safefs.RealPath(filepath.Dir(dir)), filepath.Base(dir))
}

func idOfWorktree(dir string) string { return dir[strings.LastIndexByte(dir, '-')+1:] }

// Listing is the recoveries of all the operator's repositories, as they are stored.
type Listing struct {
	// Records is sorted with the newest first.
	Records []Record
	// Unreadable has an error for each record that could not be read.
	Unreadable []error
}

// Stored reads every record. It starts no process, so it is fast enough for shell completion.
func Stored(home state.Home) (Listing, error) {
	var listing Listing
	ids, err := storedIDs(home)
	for _, id := range ids {
		if record, err := readRecord(home, id); err == nil {
			listing.Records = append(listing.Records, record)
		} else if !errors.Is(err, fs.ErrNotExist) {
			listing.Unreadable = append(listing.Unreadable, err)
		}
	}
	slices.SortFunc(listing.Records, func(a, b Record) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return listing, err
}

// Open returns the open recoveries of the repository with that git folder, the newest first.
func (l Listing) Open(gitCommonDir string) []Summary {
	open := []Summary{}
	for _, record := range l.Records {
		if record.GitCommonDir == gitCommonDir && record.isOpen() {
			open = append(open, record.Summary)
		}
	}
	return open
}

// Waiting is like Open, without the runs that changed nothing. These are the recoveries to remind the user of.
func (l Listing) Waiting(gitCommonDir string) []Summary {
	return slices.DeleteFunc(l.Open(gitCommonDir), func(s Summary) bool { return s.Unchanged })
}

// storedIDs lists the id of every recovery folder, even if its record is damaged or missing.
func storedIDs(home state.Home) ([]string, error) {
	entries, err := os.ReadDir(recordsFolder(home))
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

// resolveID returns the only id that starts with prefix.
func resolveID(home state.Home, prefix string) (string, error) {
	ids, err := storedIDs(home)
	if err != nil {
		return "", err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		if prefix == "" || !strings.HasPrefix(id, prefix) {
			return true
		}
		present, err := safefs.Exists(recordFolderOf(home, id).record())
		return !present && err == nil
	})
	switch len(ids) {
	case 0:
		return "", noSuchRecovery(prefix)
	case 1:
		return ids[0], nil
	}
	return "", refusal.New(refusal.AmbiguousID, "%q matches the ids of %d recoveries", prefix, len(ids)).
		Listing(ids...).Then("give more of the id")
}

func noSuchRecovery(id string) error {
	return refusal.New(refusal.NoRecovery, "there is no recovery %q", id).Then("list them with `fr recovery list --all`")
}

// Enclosing returns the recovery whose worktree contains a real path. It starts no process, and trusts no file in the worktree.
func Enclosing(home state.Home, path string) (Record, bool) {
	inside, ok := safefs.Within(worktreesFolder(home), path)
	if !ok || inside == "." {
		return Record{}, false
	}
	top, _, _ := strings.Cut(inside, string(filepath.Separator))
	record, err := readRecord(home, idOfWorktree(top))
	return record, err == nil && record.Worktree == filepath.Join(worktreesFolder(home), top)
}
