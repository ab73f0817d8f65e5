package rescue

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Lifetime is how long a rescue is kept.
const Lifetime = 30 * 24 * time.Hour

// The parts of a rescue's folder.
const (
	manifestName = "rescue.json"
	contentsName = "contents.json"
	filesName    = "files"
	// unfinishedPrefix marks the folder of a rescue that is being made or removed.
	unfinishedPrefix = "."
)

// Rescue is the manifest of one saved loss.
type Rescue struct {
	ID           string    `json:"id"`
	RepoRoot     string    `json:"repo_root"`
	GitCommonDir string    `json:"git_common_dir"`
	Branch       string    `json:"branch"`
	Worktree     string    `json:"worktree"`
	CreatedAt    time.Time `json:"created_at"`
	// Files and Commits count the files and the tips of history, at any depth.
	Files   int `json:"files"`
	Commits int `json:"commits"`

	// Dir is where it is kept.
	Dir string `json:"-"`
}

// Repo is the repository that it came from, or nil if that has moved or is gone.
func (r Rescue) Repo() *gitops.Repo {
	if present, err := safefs.Exists(filepath.Join(r.GitCommonDir, "HEAD")); !present && err == nil {
		return nil
	}
	return gitops.At(r.GitCommonDir)
}

// contents is apart from the manifest, whose size is limited.
type contents struct {
	Files     []savedFile     `json:"files"`
	Deleted   []snapshot.Name `json:"deleted"`
	Histories []history       `json:"histories"`
	LeftOut   []Omission      `json:"left_out"`
}

type savedFile struct {
	Path snapshot.Name `json:"path"`
	Mode string        `json:"mode"`
	Blob gitops.OID    `json:"blob"`
	// Base is the committed version from which the file was edited.
	Base gitops.OID `json:"base_blob,omitempty"`
}

// history is the commits of the worktree, at ".", or of a repository in it.
type history struct {
	Path    snapshot.Name `json:"path"`
	Pack    string        `json:"pack"`
	Head    gitops.OID    `json:"head,omitempty"`
	Tips    []gitops.Tip  `json:"tips"`
	Shallow []gitops.OID  `json:"shallow,omitempty"`
}

func folderIn(home state.Home) string { return filepath.Join(home.Cache, "rescues") }

// Listing is every rescue of the operator's.
type Listing struct {
	// Rescues has the newest first.
	Rescues []Rescue
	// Unreadable has an error for each folder that is not in Rescues.
	Unreadable []error
}

// List reads all manifests.
func List(home state.Home) (Listing, error) {
	var listing Listing
	entries, err := os.ReadDir(folderIn(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return listing, err
	}
	for _, entry := range entries {
		if !entry.IsDir() || strings.HasPrefix(entry.Name(), unfinishedPrefix) {
			continue
		}
		dir := filepath.Join(folderIn(home), entry.Name())
		rescue, err := state.ReadDocument[Rescue](filepath.Join(dir, manifestName))
		if err != nil {
			listing.Unreadable = append(listing.Unreadable, err)
			continue
		}
		rescue.ID, rescue.Dir = entry.Name(), dir
		listing.Rescues = append(listing.Rescues, rescue)
	}
	slices.SortFunc(listing.Rescues, func(a, b Rescue) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return listing, nil
}

const listHint = "see what there is with `fr isolation rescue list`"

// Find returns the rescue with that id, or the only one whose id starts so.
func (l Listing) Find(prefix string) (Rescue, error) {
	var found []Rescue
	var ids []string
	for _, rescue := range l.Rescues {
		if prefix != "" && strings.HasPrefix(rescue.ID, prefix) {
			found, ids = append(found, rescue), append(ids, rescue.ID)
		}
	}
	if len(found) > 1 {
		return Rescue{}, refusal.New(refusal.AmbiguousID, "%q begins the ids of %d rescues", prefix, len(found)).
			Listing(ids...).Then("give more of the id")
	}
	if len(found) == 0 {
		return Rescue{}, l.missing("there is no rescue %q", prefix)
	}
	return found[0], nil
}

// Newest returns the latest rescue of a repository's branch.
func (l Listing) Newest(repo *gitops.Repo, branch string) (Rescue, error) {
	for _, rescue := range l.Rescues {
		if rescue.GitCommonDir == repo.CommonDir && rescue.Branch == branch {
			return rescue, nil
		}
	}
	return Rescue{}, l.missing("this repository has no rescue of branch %q", branch)
}

func (l Listing) missing(format, name string) error {
	failure := refusal.New(refusal.NoRescue, format, name).Then(listHint)
	if len(l.Unreadable) > 0 {
		return failure.Because(errors.Join(l.Unreadable...))
	}
	return failure
}

// Expire removes the rescues that have outlived Lifetime, and returns them. It
// also clears away what a killed Save left. One that can't be read stays.
func Expire(home state.Home, now time.Time, dryRun bool) ([]Rescue, error) {
	listing, err := List(home)
	expired := slices.DeleteFunc(listing.Rescues, func(r Rescue) bool { return now.Sub(r.CreatedAt) <= Lifetime })
	if err != nil || dryRun {
		return expired, err
	}
	for i, rescue := range expired {
		doomed := filepath.Join(folderIn(home), unfinishedPrefix+rescue.ID)
		if err := errors.Join(os.Rename(rescue.Dir, doomed), os.RemoveAll(doomed)); err != nil {
			return expired[:i], err
		}
	}
	entries, _ := os.ReadDir(folderIn(home)) // List has just read it
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr == nil && strings.HasPrefix(entry.Name(), unfinishedPrefix) && now.Sub(info.ModTime()) > 24*time.Hour {
			err = errors.Join(err, os.RemoveAll(filepath.Join(folderIn(home), entry.Name())))
		}
	}
	return expired, err
}
