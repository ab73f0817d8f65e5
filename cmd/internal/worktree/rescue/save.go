package rescue

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// StagedSuffix is added to the name of a file's staged content, when the file on disk has different content and is saved too.
const StagedSuffix = ".fr-staged"

// Saved says what a rescue holds, and what it does not.
type Saved struct {
	// ID is "" when there was nothing to save.
	ID    string
	Files []string
	// Commits describes each tip of history, such as "1a2b3c4d5e (HEAD) in vendor/lib".
	Commits []string
	LeftOut []Omission
	// Conversations means that it has those of the agents that ran in the container.
	Conversations bool
	// Checkpoint means that it has the workspace's last checkpoint.
	Checkpoint bool
	// Large is what was too large to copy, and is kept in the folder LargeIn for LargeLifetime.
	Large   []Omission
	LargeIn string
}

// WhereLarge says where the large files are, and for how long.
func (s Saved) WhereLarge() string {
	return fmt.Sprintf("that data stays in %s for %d days", s.LargeIn, LargeLifetime/(24*time.Hour))
}

// Source is the worktree that a rescue is taken from.
type Source struct {
	RepoRoot, Worktree string
	// Branch is "" for a recovery's worktree.
	Branch string
	// AgentHomes is the folder with the homes of the harnesses that ran in the container. It may be "" or missing. Profile is
	// what they ran in.
	AgentHomes, Profile string
	// Cluster names the one that had the container, or is "".
	Cluster    string
	Checkpoint Checkpoint
	// MayLoseLarge lets Save succeed although it can't keep the files that are too large to copy.
	MayLoseLarge bool
}

// Save copies a loss to a new rescue and verifies the copy. The rescue becomes visible to List only after that.
func Save(ctx context.Context, home state.Home, repo *gitops.Repo, from Source, loss Loss) (Saved, error) {
	saved := Saved{LeftOut: loss.LeftOut, Conversations: hasEntries(from.AgentHomes)}
	if loss.Empty() && !saved.Conversations && !from.Checkpoint.HasWork {
		return saved, nil
	}
	id := snapshot.NewID()
	dir := filepath.Join(rescuesFolder(home), unfinishedPrefix+id)
	copies, err := snapshot.Create(filepath.Join(dir, filesName), gitops.SHA1)
	if err != nil {
		return saved, err
	}
	defer copies.Close()
	defer func() { _ = os.RemoveAll(dir) }()

	s := saver{dir: dir, copies: copies, files: snapshot.Files{}, bases: snapshot.Files{}, contents: contents{LeftOut: loss.LeftOut}}
	if err := s.addAll(ctx, repo, from.Branch, loss); err != nil {
		return saved, fmt.Errorf("rescue the work in %s: %w", loss.dir, err)
	}
	if saved.Conversations {
		if err := saveConversations(from.AgentHomes, dir); err != nil {
			return saved, fmt.Errorf("rescue the agents' conversations: %w", err)
		}
	}
	if err := linkLarge(loss, filepath.Join(dir, largeName)); err != nil && !from.MayLoseLarge {
		return saved, fmt.Errorf("keep %s: %w", ui.ShortList(loss.large), err)
	} else if err == nil && len(loss.large) > 0 {
		saved.Large, saved.LargeIn = loss.Omitted(TooLarge), filepath.Join(rescuesFolder(home), id, largeName)
		saved.LeftOut = slices.DeleteFunc(slices.Clone(loss.LeftOut), func(o Omission) bool { return o.Reason == TooLarge })
	}
	saved.Files = s.files.Names()
	for _, name := range saved.Files {
		s.Files = append(s.Files, savedFile{
			Path: snapshot.Name(name), Mode: s.files[name].Mode, Blob: s.files[name].ID, Base: s.bases[name].ID,
		})
	}
	for _, history := range s.Histories {
		for _, tip := range history.Tips {
			saved.Commits = append(saved.Commits, fmt.Sprintf("%s (%s)%s", tip.ID.Short(), tip.Name, inFolder(string(history.Path))))
		}
	}
	if len(s.Files)+len(s.Histories)+len(s.Deleted)+len(saved.Large) == 0 && !saved.Conversations && !from.Checkpoint.HasWork {
		return saved, nil
	}
	if saved.Checkpoint = from.Checkpoint.Save != nil; saved.Checkpoint {
		if err := saveCheckpoint(ctx, repo, from, dir); err != nil {
			return saved, fmt.Errorf("rescue the last checkpoint: %w", err)
		}
	}
	if err := state.WriteLargeDocument(filepath.Join(dir, contentsName), s.contents, 0o600); err != nil {
		return saved, err
	}
	if !saved.Conversations {
		from.Profile = ""
	}
	if err := state.WriteDocument(filepath.Join(dir, manifestName), Rescue{
		ID: id, RepoRoot: from.RepoRoot, GitCommonDir: repo.CommonDir, Branch: from.Branch, Worktree: from.Worktree,
		CreatedAt: time.Now().UTC(), Files: len(saved.Files), Commits: len(saved.Commits), Profile: from.Profile,
		Cluster: from.Cluster,
	}, 0o600); err != nil {
		return saved, err
	}
	saved.ID = id
	return saved, os.Rename(dir, filepath.Join(rescuesFolder(home), id))
}

// linkLarge gives each file that is too large to copy a second name under dir, which takes no time and no more space. That works only
// within one file system.
func linkLarge(loss Loss, dir string) error {
	for _, name := range loss.large {
		kept := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
			return err
		}
		if err := os.Link(filepath.Join(loss.dir, name), kept); err != nil && !safefs.IsAbsent(err) {
			return errors.Unwrap(err)
		}
	}
	return nil
}

func inFolder(dir string) string {
	if dir == "." {
		return ""
	}
	return " in " + dir
}

// saver is the state of one call of Save.
type saver struct {
	contents
	// dir is the rescue's unfinished folder, and copies is the subfolder for the files.
	dir    string
	copies *snapshot.Folder
	// files has the saved files. bases has the committed versions, from which they were edited.
	files, bases snapshot.Files
}

func (s *saver) addAll(ctx context.Context, repo *gitops.Repo, branch string, loss Loss) error {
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
		exclude, err := defaultBranchTip(ctx, repo, branch)
		if err != nil {
			return err
		}
		if err := s.addHistory(ctx, repo.Store(), history{Path: ".", Tips: tips}, exclude); err != nil {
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

// defaultBranchTip returns the tip of the default branch, if there is one, whose history a rescue need not save. Any
// other branch, and the worktree's own, may be deleted before the rescue is restored.
func defaultBranchTip(ctx context.Context, repo *gitops.Repo, own string) ([]gitops.OID, error) {
	branches, err := repo.Branches(ctx)
	delete(branches.Local, own)
	for _, known := range []map[string]gitops.OID{branches.Origin, branches.Local} {
		if _, tip := branches.DefaultAmong(known); tip != "" {
			return []gitops.OID{tip}, err
		}
	}
	return nil, err
}

// addNested saves a nested repository's work with its whole history, because all of it is deleted with the worktree.
func (s *saver) addNested(ctx context.Context, nested Nested) (err error) {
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
	if err := s.addHistory(ctx, nested.checkout, h, nil); err != nil || len(h.Tips) == 0 {
		return err
	}
	return copyLFS(nested.checkout.GitDir, lfsObjects, s.dir, s.Histories[len(s.Histories)-1].lfsFolder())
}

func (s *saver) addHistory(ctx context.Context, from gitops.Checkout, h history, exclude []gitops.OID) error {
	h.Pack = fmt.Sprintf("%d.pack", len(s.Histories))
	s.Histories = append(s.Histories, h)
	commits := commitsOf(h.Tips)
	if h.Head != "" {
		commits = append(commits, h.Head)
	}
	return from.WritePack(ctx, filepath.Join(s.dir, h.Pack), commits, exclude)
}

// addUncommitted records the deleted files and the committed versions of the changed files, and saves staged content
// that differs from the file on disk.
func (s *saver) addUncommitted(ctx context.Context, at string, work Work) error {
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

func (s *saver) addStaged(ctx context.Context, at string, from gitops.Checkout, staged snapshot.Files) error {
	return staged.Extract(ctx, from, staged.Names(), func(tracked string, content snapshot.Content) error {
		name, sum := s.freeName(path.Join(at, tracked)), gitops.SHA1.NewBlob(content.Size)
		content.Reader = io.TeeReader(content.Reader, sum)
		err := s.copies.Put(name, content)
		s.files[name] = gitops.Entry{Mode: staged[tracked].Mode, ID: gitops.OID(hex.EncodeToString(sum.Sum(nil)))}
		return err
	})
}

// freeName returns a name that no saved file conflicts with, by adding StagedSuffix to each path component that is taken.
func (s *saver) freeName(name string) string {
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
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
