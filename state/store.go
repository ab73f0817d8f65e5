package state

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/state/safefs"

	"golang.org/x/sys/unix"
)

// Store is what fr keeps in one repository's common git folder.
type Store struct{ dir string }

// StoreIn returns the store of a repository. Nothing is made until it is written to.
func StoreIn(gitCommonDir string) Store { return Store{dir: filepath.Join(gitCommonDir, "fr")} }

// IsUsersOwn reports whether the store exists, and belongs to the user, as does the git folder around it.
func (s Store) IsUsersOwn() bool {
	for _, dir := range []string{s.dir, filepath.Dir(s.dir)} {
		var stat unix.Stat_t
		if unix.Lstat(dir, &stat) != nil || int(stat.Uid) != os.Geteuid() {
			return false
		}
	}
	return true
}

// Path is the file of the record with that slug.
func (s Store) Path(slug string) string { return filepath.Join(s.dir, "isolation", slug+".json") }

// Find returns a branch's record, or fs.ErrNotExist. An unreadable file that
// could be its record is an error, never an absence.
func (s Store) Find(branch string) (Record, error) {
	failure := fs.ErrNotExist
	for _, slug := range []string{plainSlug(branch), HashedSlug(branch)} {
		record, err := s.read(slug)
		if err == nil && record.Branch == branch {
			return record, nil
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return Record{}, failure
}

// Listing is every record of a repository.
type Listing struct {
	// Records are in the order of their branches.
	Records []Record
	// Unreadable has an error for each file that is not in Records.
	Unreadable []error
}

// List reads all records.
func (s Store) List() (Listing, error) {
	var listing Listing
	entries, err := os.ReadDir(filepath.Dir(s.Path("any")))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return listing, err
	}
	for _, entry := range entries {
		slug, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok {
			continue
		}
		switch record, err := s.read(slug); {
		case err == nil:
			listing.Records = append(listing.Records, record)
		case !errors.Is(err, fs.ErrNotExist): // one may be removed while we list
			listing.Unreadable = append(listing.Unreadable, err)
		}
	}
	slices.SortFunc(listing.Records, func(a, b Record) int { return strings.Compare(a.Branch, b.Branch) })
	return listing, nil
}

// Create stores the record of a branch that has none. It calls build with a
// slug that no other record has or can take meanwhile, and the other records.
func (s Store) Create(ctx context.Context, branch string, build func(slug string, others []Record) (Record, error)) (Record, error) {
	return s.create(ctx, branch, func(slug string, others []Record) (Record, error) {
		record, err := build(slug, others)
		record.Slug, record.Sessions = slug, []Session{}
		return record, err
	})
}

func (s Store) create(ctx context.Context, branch string, build func(slug string, others []Record) (Record, error)) (Record, error) {
	lock, err := s.lockRecords(ctx)
	if err != nil {
		return Record{}, err
	}
	defer lock.Release()
	listing, err := s.List()
	if err != nil {
		return Record{}, err
	}
	slug := Slug(branch)
	// Neither letter case nor the encoding of accents tells files apart on macOS.
	if slices.ContainsFunc(listing.Records, func(r Record) bool { return safefs.Fold(r.Slug) == safefs.Fold(slug) }) {
		slug = HashedSlug(branch)
	}
	if taken, err := safefs.Exists(s.Path(slug)); err != nil || taken {
		return Record{}, errors.Join(err, &fs.PathError{Op: "create", Path: s.Path(slug), Err: fs.ErrExist})
	}
	record, err := build(slug, listing.Records)
	if err != nil {
		return Record{}, err
	}
	former := record.Slug
	record.Branch, record.Slug = branch, slug
	return record, s.write(record, former)
}

// Copy gives a workspace a second record, under another branch, unless it has that already. It is the first step of a rename.
func (s Store) Copy(ctx context.Context, branch, to string) (Record, error) {
	original, err := s.Find(branch)
	if err != nil {
		return Record{}, err
	}
	if twin, err := s.Find(to); err == nil && twin.Worktree == original.Worktree {
		return twin, nil
	}
	return s.create(ctx, to, func(string, []Record) (Record, error) { return s.Find(branch) })
}

// Update changes a record as it is now on disk, so that no other change is lost.
func (s Store) Update(ctx context.Context, branch string, change func(*Record)) (Record, error) {
	lock, err := s.lockRecords(ctx)
	if err != nil {
		return Record{}, err
	}
	defer lock.Release()
	record, err := s.Find(branch)
	if err != nil {
		return Record{}, err
	}
	change(&record)
	return record, s.write(record, record.Slug)
}

// Remove deletes a workspace's record.
func (s Store) Remove(ctx context.Context, record Record) error {
	lock, err := s.lockRecords(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	safefs.ClearUnfinished(filepath.Dir(s.Path(record.Slug)))
	return safefs.RemoveFile(s.Path(record.Slug))
}

// LockBranch takes the lock that is held for the whole of a change to one branch's workspace.
func (s Store) LockBranch(ctx context.Context, branch string) (*Lock, error) {
	return LockFile(ctx, s.workspaceLockPath(branch), "another fr command on "+branch)
}

// TryLockWorkspace returns nil, at once, while another process changes the workspace.
func (s Store) TryLockWorkspace(branch string) (*Lock, error) {
	return TryAcquire(s.workspaceLockPath(branch))
}

func (s Store) workspaceLockPath(branch string) string {
	return s.lockPath("branch-" + Digest(branch)[:16])
}

// LockGit takes the lock that is held around git commands that change or scan what worktrees
// share (config, refs, the list of worktrees). Such commands fail when they overlap. Every workspace needs this lock, so its
// holder must not contact origin. That includes a checkout, in which a partial clone or Git LFS downloads files.
func (s Store) LockGit(ctx context.Context) (*Lock, error) {
	return LockFile(ctx, s.lockPath("git"), "another fr command to change the repository's branches or worktrees")
}

// WithGitLock calls change while it holds LockGit.
func (s Store) WithGitLock(ctx context.Context, change func() error) error {
	lock, err := s.LockGit(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	return change()
}

// LockPlainWorktree is held while the worktree at dir, which has no record, is added or removed.
func (s Store) LockPlainWorktree(ctx context.Context, dir string) (*Lock, error) {
	return LockFile(ctx, s.lockPath("plain-"+Digest(dir)[:16]), "another fr command on the worktree "+dir)
}

// LockProfiles is held while a profile is added to one of the repository's checkouts.
func (s Store) LockProfiles(ctx context.Context) (*Lock, error) {
	return LockFile(ctx, s.lockPath("profiles"), "another `fr init` in this repository")
}

func (s Store) lockRecords(ctx context.Context) (*Lock, error) {
	return LockFile(ctx, s.lockPath("records"), "another fr command to change the repository's workspace records")
}

func (s Store) lockPath(name string) string { return filepath.Join(s.dir, "locks", name) }

func (s Store) read(slug string) (Record, error) {
	record, err := ReadDocument[Record](s.Path(slug))
	if err != nil {
		return Record{}, err
	}
	if err := record.validate(); err != nil {
		return Record{}, &CorruptError{Path: s.Path(slug), Cause: err}
	}
	record.Slug = slug
	return record, nil
}

// write keeps the unknown fields of the record with the former slug.
func (s Store) write(record Record, former string) error {
	record.Worktree = cmp.Or(record.MovedFrom, record.Worktree)
	return writeDocument(s.Path(record.Slug), s.Path(former), record, 0o600, maxDocument)
}
