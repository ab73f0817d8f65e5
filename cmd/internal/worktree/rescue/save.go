package rescue

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// StagedSuffix ends the name under which staged content is saved when the file holds something else.
const StagedSuffix = ".fr-staged"

// Saved says what a rescue holds, and what it does not.
type Saved struct {
	// ID is "" when there was nothing to save.
	ID    string
	Files []string
	// Commits describes each tip of history, such as "1a2b3c4d5e (HEAD) in vendor/lib".
	Commits []string
	LeftOut []Omission
}

// Source is the worktree that a rescue is taken from.
type Source struct {
	RepoRoot, Worktree string
	// Branch is "" for a recovery's worktree.
	Branch string
}

// Save keeps a copy of a loss, and checks it. Only then does the rescue appear.
func Save(ctx context.Context, home state.Home, repo *gitops.Repo, from Source, loss Loss) (Saved, error) {
	saved := Saved{LeftOut: loss.LeftOut}
	if loss.Empty() {
		return saved, nil
	}
	id := snapshot.NewID()
	dir := filepath.Join(folderIn(home), unfinishedPrefix+id)
	copies, err := snapshot.Create(filepath.Join(dir, filesName), gitops.SHA1)
	if err != nil {
		return saved, err
	}
	defer copies.Close()
	defer func() { _ = os.RemoveAll(dir) }()

	s := saving{dir: dir, copies: copies, files: snapshot.Files{}, bases: snapshot.Files{}, contents: contents{LeftOut: loss.LeftOut}}
	if err := s.fill(ctx, repo, from.Branch, loss); err != nil {
		return saved, fmt.Errorf("rescue the work in %s: %w", loss.dir, err)
	}
	saved.Files = s.files.Names()
	for _, name := range saved.Files {
		s.Files = append(s.Files, savedFile{Path: snapshot.Name(name), Mode: s.files[name].Mode, Blob: s.files[name].ID, Base: s.bases[name].ID})
	}
	for _, history := range s.Histories {
		for _, tip := range history.Tips {
			saved.Commits = append(saved.Commits, fmt.Sprintf("%s (%s)%s", tip.ID.Short(), tip.Name, placeOf(string(history.Path))))
		}
	}
	if len(s.Files)+len(s.Histories)+len(s.Deleted) == 0 {
		return saved, nil
	}
	listing, err := json.Marshal(s.contents)
	if err != nil {
		return saved, err
	}
	if err := safefs.WriteFile(filepath.Join(dir, contentsName), listing, 0o600); err != nil {
		return saved, err
	}
	if err := state.WriteDocument(filepath.Join(dir, manifestName), Rescue{
		ID: id, RepoRoot: from.RepoRoot, GitCommonDir: repo.CommonDir, Branch: from.Branch, Worktree: from.Worktree,
		CreatedAt: time.Now().UTC(), Files: len(saved.Files), Commits: len(saved.Commits),
	}, 0o600); err != nil {
		return saved, err
	}
	saved.ID = id
	return saved, os.Rename(dir, filepath.Join(folderIn(home), id))
}

func placeOf(dir string) string {
	if dir == "." {
		return ""
	}
	return " in " + dir
}

type saving struct {
	contents
	dir          string
	copies       *snapshot.Folder
	files, bases snapshot.Files
}

func (s *saving) fill(ctx context.Context, repo *gitops.Repo, branch string, loss Loss) error {
	if present, err := safefs.Exists(loss.dir); err != nil {
		return err
	} else if present {
		source, err := snapshot.Open(loss.dir, gitops.SHA1)
		if err != nil {
			return err
		}
		defer source.Close()
		if s.files, err = source.Copy(ctx, slices.Concat(loss.files, loss.Ignored), s.copies); err != nil {
			return err
		}
	}
	if err := s.addUncommitted(ctx, ".", loss.Work); err != nil {
		return err
	}
	if tips := slices.Concat(loss.Commits, loss.Incidental); len(tips) > 0 {
		lasting, err := lastingCommits(ctx, repo, branch)
		if err != nil {
			return err
		}
		if err := s.addHistory(ctx, repo.Store(), history{Path: ".", Tips: tips}, lasting); err != nil {
			return err
		}
	}
	for _, nested := range loss.Nested {
		if err := s.addNested(ctx, nested); err != nil {
			return err
		}
	}
	return s.copies.Verify(ctx, s.files)
}

// lastingCommits returns the history that a rescue need not hold: that of the
// default branch. Any other branch may be deleted before the rescue is wanted.
func lastingCommits(ctx context.Context, repo *gitops.Repo, own string) ([]gitops.OID, error) {
	branches, err := repo.Branches(ctx)
	delete(branches.Local, own)
	for _, known := range []map[string]gitops.OID{branches.Origin, branches.Local} {
		if _, tip := branches.DefaultAmong(known); tip != "" {
			return []gitops.OID{tip}, err
		}
	}
	return nil, err
}

// addNested takes a repository's whole history, since all of it goes with the worktree.
func (s *saving) addNested(ctx context.Context, nested Nested) (err error) {
	if err := s.addUncommitted(ctx, nested.Path, nested.Work); err != nil || nested.checkout.GitDir == "" {
		return err
	}
	h := history{Path: snapshot.Name(nested.Path), Tips: slices.Concat(nested.Commits, nested.Incidental)}
	if h.Head, err = nested.checkout.StoredHead(ctx); err != nil || (h.Head == "" && len(h.Tips) == 0) {
		return err
	}
	if h.Shallow, err = nested.checkout.ShallowRoots(); err != nil {
		return err
	}
	return s.addHistory(ctx, nested.checkout, h, nil)
}

func (s *saving) addHistory(ctx context.Context, from gitops.Checkout, h history, exclude []gitops.OID) error {
	h.Pack = fmt.Sprintf("%d.pack", len(s.Histories))
	s.Histories = append(s.Histories, h)
	commits := commitsOf(h.Tips)
	if h.Head != "" {
		commits = append(commits, h.Head)
	}
	return from.WritePack(ctx, filepath.Join(s.dir, h.Pack), commits, exclude)
}

// addUncommitted notes what the changed files were edited from, and saves staged content.
func (s *saving) addUncommitted(ctx context.Context, at string, work Work) error {
	for _, change := range work.Changes {
		if change.Kind == gitops.Deleted && !s.files[change.Path].Exists() {
			s.Deleted = append(s.Deleted, snapshot.Name(change.Path))
		}
	}
	if len(work.Changes) == 0 || work.checkout.GitDir == "" {
		return nil
	}
	head, err := work.checkout.StoredHead(ctx)
	if err != nil {
		return err
	}
	committed, err := work.checkout.Tree(ctx, head)
	if err != nil {
		return err
	}
	for name, entry := range committed {
		s.bases[path.Join(at, name)] = entry
	}
	staged, err := work.checkout.Staged(ctx, head)
	if err != nil {
		return err
	}
	maps.DeleteFunc(staged, func(name string, entry gitops.Entry) bool { return s.files[path.Join(at, name)].ID == entry.ID })
	return s.addStaged(ctx, at, work.checkout, staged)
}

func (s *saving) addStaged(ctx context.Context, at string, from gitops.Checkout, staged snapshot.Files) error {
	return staged.Extract(ctx, from, staged.Names(), func(tracked string, content snapshot.Content) error {
		name, sum := s.freeName(path.Join(at, tracked)), gitops.SHA1.NewBlob(content.Size)
		content.Reader = io.TeeReader(content.Reader, sum)
		err := s.copies.Put(name, content)
		s.files[name] = gitops.Entry{Mode: staged[tracked].Mode, ID: gitops.OID(hex.EncodeToString(sum.Sum(nil)))}
		return err
	})
}

// freeName adds StagedSuffix to each part of a name that a saved file stands in the way of.
func (s *saving) freeName(name string) string {
	dir := path.Dir(name)
	for parent := dir; parent != "."; parent = path.Dir(parent) {
		if s.files[parent].Exists() {
			return s.freeName(parent + StagedSuffix + name[len(parent):])
		}
	}
	if _, err := s.copies.Lstat(name); err == nil {
		return s.freeName(name + StagedSuffix)
	}
	return name
}

func stagedIn(ctx context.Context, checkout gitops.Checkout) (snapshot.Files, error) {
	head, err := checkout.StoredHead(ctx)
	if err != nil {
		return nil, err
	}
	return checkout.Staged(ctx, head)
}
