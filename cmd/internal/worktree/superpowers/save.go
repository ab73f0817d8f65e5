// Package superpowers preserves a workspace's uncommitted records, the files under docs/superpowers, from its `down` to
// the next `up` of its branch.
package superpowers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

const (
	// Folder holds the files, within a checkout.
	Folder = "docs/superpowers/"
	// ArchiveFolder holds those of branches that have been closed out.
	ArchiveFolder = Folder + "implemented/"
	manifestName  = "teardown.json"
	filesName     = "files"
)

// manifest describes a preserved copy. It is stored as manifestName.
type manifest struct {
	Branch     string          `json:"branch"`
	Worktree   string          `json:"worktree"`
	TornDownAt state.Timestamp `json:"torn_down_at"`
	Forced     bool            `json:"forced"`
	Head       gitops.OID      `json:"head"`
	Runs       []Run           `json:"runs"`
	Files      []savedFile     `json:"files"`
	Deleted    []snapshot.Name `json:"deleted"`
}

type savedFile struct {
	Path snapshot.Name `json:"path"`
	// BaseBlob is the file's version in Head, or null.
	BaseBlob *gitops.OID `json:"base_blob"`
	// Changed is false for the file of an active run that is identical to its committed version.
	Changed bool `json:"changed"`
}

// Saved says what was preserved. Dir is "" when there was nothing.
type Saved struct {
	Dir            string
	Files, Deleted []string
	// SetAside is where an earlier copy that had not been restored was moved, or "" if there was none.
	SetAside string
}

func preservedFolder(repo *gitops.Repo, record state.Record) string {
	return filepath.Join(repo.CommonDir, "fr", "preserved", record.Slug)
}

// Save copies the records that are not committed, with the files of active runs, and verifies the copy.
func Save(ctx context.Context, repo *gitops.Repo, checkout gitops.Checkout, record state.Record, forced bool) (Saved, error) {
	changed, err := uncommitted(ctx, checkout)
	if err != nil || len(changed) == 0 {
		return Saved{}, err
	}
	m := manifest{
		Branch: record.Branch, Worktree: record.Worktree, TornDownAt: state.Now(), Forced: forced, Runs: []Run{}, Files: []savedFile{},
	}
	if m.Head, err = checkout.Head(ctx); err != nil {
		return Saved{}, err
	}
	committed, err := checkout.Tree(ctx, m.Head)
	if err != nil {
		return Saved{}, err
	}
	runs, err := readRuns(checkout.Dir, record.Branch)
	if err != nil {
		return Saved{}, err
	}
	m.Runs = append(m.Runs, runs...)
	names := changed
	for _, run := range runs {
		if run.Active {
			names = append(names, run.File)
		}
	}

	saved := Saved{Dir: preservedFolder(repo, record)}
	draft := saved.Dir + "~draft" // no branch has a ~ in its name
	if err := os.RemoveAll(draft); err != nil {
		return Saved{}, err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	files, err := copyRecords(ctx, checkout.Dir, names, filepath.Join(draft, filesName))
	if err != nil {
		return Saved{}, fmt.Errorf("preserve the records in %s: %w", checkout.Dir, err)
	}
	isChanged := map[string]bool{}
	for _, name := range changed {
		if !isChanged[name] && !files[name].Exists() && committed[name].Exists() {
			saved.Deleted = append(saved.Deleted, name)
		}
		isChanged[name] = true
	}
	saved.Files, m.Deleted = files.Names(), snapshot.Names(saved.Deleted)
	for _, name := range saved.Files {
		entry := savedFile{Path: snapshot.Name(name), Changed: isChanged[name]}
		if base, ok := committed[name]; ok {
			entry.BaseBlob = &base.ID
		}
		m.Files = append(m.Files, entry)
	}
	if err := state.WriteDocument(filepath.Join(draft, manifestName), m, 0o600); err != nil {
		return Saved{}, err
	}
	if saved.SetAside, err = setAside(saved.Dir); err != nil {
		return Saved{}, err
	}
	return saved, os.Rename(draft, saved.Dir)
}

// uncommitted lists the records that are changed, deleted, untracked or ignored.
func uncommitted(ctx context.Context, checkout gitops.Checkout) ([]string, error) {
	if present, err := safefs.Exists(checkout.Dir); err != nil || !present || checkout.GitDir == "" {
		return nil, err
	}
	survey, err := checkout.Survey(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, change := range survey.Changes {
		if strings.HasPrefix(change.Path, Folder) && !strings.HasSuffix(change.Path, "/") {
			names = append(names, change.Path)
		}
	}
	for _, entry := range survey.Ignored {
		if strings.HasSuffix(entry, "/") && strings.HasPrefix(Folder, entry) {
			entry = Folder
		} else if !strings.HasPrefix(entry, Folder) {
			continue
		}
		err := filepath.WalkDir(filepath.Join(checkout.Dir, entry), func(file string, entry fs.DirEntry, err error) error {
			if name := strings.TrimPrefix(file, checkout.Dir+"/"); err == nil && !entry.IsDir() && strings.HasPrefix(name, Folder) {
				names = append(names, name)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return names, nil
}

func copyRecords(ctx context.Context, worktree string, names []string, to string) (snapshot.Files, error) {
	source, err := snapshot.Open(worktree, gitops.SHA1)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	copies, err := snapshot.Create(to, gitops.SHA1)
	if err != nil {
		return nil, err
	}
	defer copies.Close()
	files, err := source.Copy(ctx, names, copies)
	if err != nil {
		return nil, err
	}
	return files, copies.Verify(ctx, files)
}

// setAside renames a copy so that nothing restores or replaces it, and returns the new path. It returns "" if there is no copy.
func setAside(dir string) (string, error) {
	aside := dir + "~" + time.Now().UTC().Format("20060102T150405Z") + "-" + snapshot.NewID()
	err := os.Rename(dir, aside)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return aside, err
}
