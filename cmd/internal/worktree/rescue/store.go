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

const (
	// Lifetime is how long a rescue is kept.
	Lifetime = 30 * 24 * time.Hour
	// LargeLifetime is how long it keeps the ignored files past IgnoredLimit. Most are the output of builds, and would fill the disk.
	LargeLifetime = 3 * 24 * time.Hour
)

// The parts of a rescue's folder.
const (
	manifestName = "rescue.json"
	contentsName = "contents.json"
	filesName    = "files"
	largeName    = "large"
	// unfinishedPrefix starts the folder name of a rescue that is being created or removed.
	unfinishedPrefix = "."
)

// Rescue is the manifest of one rescue: a saved copy of a Loss.
type Rescue struct {
	ID           string `json:"id"`
	RepoRoot     string `json:"repo_root"`
	GitCommonDir string `json:"git_common_dir"`
	Branch       string `json:"branch"`
	Worktree     string `json:"worktree"`
	// Profile is that of a workspace in which an agent ran inside, and otherwise "".
	Profile string `json:"profile,omitempty"`
	// Cluster names the one that had the workspace's container, or is "".
	Cluster   string    `json:"cluster,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// Files and Commits count the saved files and commit tips, including those of nested repositories.
	Files   int `json:"files"`
	Commits int `json:"commits"`

	// Dir is the folder in which the rescue is stored.
	Dir string `json:"-"`
}

// Repo returns the repository that the rescue came from, or nil if it has moved or is gone.
func (r Rescue) Repo() *gitops.Repo {
	if present, err := safefs.Exists(filepath.Join(r.GitCommonDir, "HEAD")); !present && err == nil {
		return nil
	}
	return gitops.At(r.GitCommonDir)
}

// contents lists what a rescue holds. It has its own file, because the size of the manifest is limited.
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

// history is the saved commits of one repository. Path is "." for the worktree, or else the folder of a nested repository.
type history struct {
	Path    snapshot.Name `json:"path"`
	Pack    string        `json:"pack"`
	Head    gitops.OID    `json:"head,omitempty"`
	Tips    []gitops.Tip  `json:"tips"`
	Shallow []gitops.OID  `json:"shallow,omitempty"`
}

func rescuesFolder(home state.Home) string { return filepath.Join(home.Cache, "rescues") }

// Listing is all of the operator's rescues.
type Listing struct {
	// Rescues is sorted with the newest first.
	Rescues []Rescue
	// Unreadable has an error for each rescue whose manifest could not be read.
	Unreadable []error
}

// List reads all manifests.
func List(home state.Home) (Listing, error) {
	var listing Listing
	entries, err := os.ReadDir(rescuesFolder(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return listing, err
	}
	for _, entry := range entries {
		if !entry.IsDir() || strings.HasPrefix(entry.Name(), unfinishedPrefix) {
			continue
		}
		dir := filepath.Join(rescuesFolder(home), entry.Name())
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

// Find returns the only rescue whose id starts with prefix.
func (l Listing) Find(prefix string) (Rescue, error) {
	var found []Rescue
	var ids []string
	for _, rescue := range l.Rescues {
		if prefix != "" && strings.HasPrefix(rescue.ID, prefix) {
			found, ids = append(found, rescue), append(ids, rescue.ID)
		}
	}
	if len(found) > 1 {
		return Rescue{}, refusal.New(refusal.AmbiguousID, "%q matches the ids of %d rescues", prefix, len(found)).
			Listing(ids...).Then("give more of the id")
	}
	if len(found) == 0 {
		return Rescue{}, l.notFound("there is no rescue %q", prefix)
	}
	return found[0], nil
}

// OfBranch returns the rescues of a repository's branch, the latest first.
func (l Listing) OfBranch(repo *gitops.Repo, branch string) []Rescue {
	return slices.DeleteFunc(slices.Clone(l.Rescues), func(r Rescue) bool { return r.GitCommonDir != repo.CommonDir || r.Branch != branch })
}

// Newest returns the latest rescue of a repository's branch.
func (l Listing) Newest(repo *gitops.Repo, branch string) (Rescue, error) {
	if all := l.OfBranch(repo, branch); len(all) > 0 {
		return all[0], nil
	}
	return Rescue{}, l.notFound("this repository has no rescue of branch %q", branch)
}

func (l Listing) notFound(format, name string) error {
	failure := refusal.New(refusal.NoRescue, format, name).Then("list them with `fr isolation rescue list`")
	if len(l.Unreadable) > 0 {
		return failure.Because(errors.Join(l.Unreadable...))
	}
	return failure
}

// Expire removes the rescues that are older than Lifetime, and returns them. It also removes the large files that are older than
// LargeLifetime, and the unfinished folders of a Save that was killed. It never removes a rescue whose manifest can't be read.
func Expire(home state.Home, now time.Time, dryRun bool) ([]Rescue, error) {
	listing, err := List(home)
	expired := slices.DeleteFunc(slices.Clone(listing.Rescues), func(r Rescue) bool { return now.Sub(r.CreatedAt) <= Lifetime })
	if err != nil || dryRun {
		return expired, err
	}
	for i, rescue := range expired {
		trash := filepath.Join(rescuesFolder(home), unfinishedPrefix+rescue.ID)
		if err := errors.Join(os.Rename(rescue.Dir, trash), os.RemoveAll(trash)); err != nil {
			return expired[:i], err
		}
	}
	for _, rescue := range listing.Rescues {
		if now.Sub(rescue.CreatedAt) > LargeLifetime {
			err = errors.Join(err, safefs.RemoveTree(filepath.Join(rescue.Dir, largeName)))
		}
	}
	entries, _ := os.ReadDir(rescuesFolder(home)) // List has just read it
	for _, entry := range entries {
		info, statErr := entry.Info()
		if statErr == nil && strings.HasPrefix(entry.Name(), unfinishedPrefix) && now.Sub(info.ModTime()) > 24*time.Hour {
			err = errors.Join(err, os.RemoveAll(filepath.Join(rescuesFolder(home), entry.Name())))
		}
	}
	return expired, err
}
