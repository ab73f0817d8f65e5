package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

// limits bound the bytes that one checkpoint adds: those of a file, and those of all. The zero value means no limit.
type limits struct{ file, total int64 }

var automaticLimits = limits{file: 32 << 20, total: 256 << 20}

// forbidReading reports whether a file is too large even to hash. That takes more for a committed one, which may need no storing.
func (l limits) forbidReading(size int64, isCommitted bool) bool {
	return l != limits{} && size > l.file && (!isCommitted || size > l.total)
}

// readOptions say which files a reading covers.
type readOptions struct {
	limits
	// also names files to read even if git ignores them.
	also []string
	// without has files to leave out.
	without []snapshot.Name
}

// reading is the present state of a workspace. None of its blobs is stored until keep is called. Close it after use.
type reading struct {
	contents
	store    Store
	checkout gitops.Checkout
	tree     *snapshot.Folder
	// committed has the entries of the state's commit, in git's order.
	committed []treeEntry
	// seen starts with a sighting for each of those.
	seen []snapshot.Sighting
	// omitted has the files that are left out although they can be read.
	omitted map[string]bool
	// added counts the bytes that keep has stored.
	added int64
}

func (s Store) openCheckout(ctx context.Context) (gitops.Checkout, error) {
	if err := cmp.Or(s.w.CheckOwner(), s.w.CheckReady()); err != nil {
		return gitops.Checkout{}, err
	}
	checkout, err := s.w.Project.Checkout(ctx, s.w.Record)
	if err == nil && checkout.GitDir == "" {
		err = refusal.New(refusal.NoWorktree, "git no longer lists the worktree of %s", s.w.Record.Branch).
			Then("run `%s`", s.w.CommandLine("up"))
	}
	return checkout, err
}

// read changes nothing but the caches. The caller holds the store's lock.
func (s Store) read(ctx context.Context, checkout gitops.Checkout, options readOptions) (_ *reading, err error) {
	r := &reading{store: s, checkout: checkout, omitted: map[string]bool{}}
	var untracked []string
	var ignoreFiles []ignoreFile
	var untrackedErr error
	var background conc.WaitGroup
	background.Go(func() { untracked, ignoreFiles, untrackedErr = listUntracked(ctx, checkout) })
	defer background.Wait()
	loadMemory := sync.OnceValue(func() snapshot.Memory {
		data, _ := s.memoryCache().read("")
		return snapshot.ParseMemory(string(data))
	})
	background.Go(func() { loadMemory() })

	format, err := r.readPosition(ctx)
	if err != nil {
		return nil, err
	}
	if r.tree, err = snapshot.Open(checkout.Dir, format); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if r.committed, err = s.readTree(ctx, r.Commit); err != nil {
		return nil, err
	} else if err := r.readIndex(ctx); err != nil {
		return nil, err
	} else if r.Rules.Outer, err = s.readOuterRules(ctx, checkout); err != nil {
		return nil, err
	}
	names := make([]string, len(r.committed))
	for i, entry := range r.committed {
		names[i] = entry.name
	}
	if r.seen, err = r.tree.Look(ctx, names, loadMemory()); err != nil {
		return nil, err
	}
	if background.Wait(); untrackedErr != nil {
		return nil, untrackedErr
	}
	r.Rules.Ignored = ignoreFiles
	others, err := r.tree.Look(ctx, r.sortOutNames(untracked, options.also), loadMemory())
	if err != nil {
		return nil, err
	}
	r.seen = append(r.seen, others...)
	if err := r.hash(ctx, options); err != nil {
		return nil, err
	}
	r.describeFiles()
	return r, nil
}

// Close releases the reading.
func (r *reading) Close() { r.tree.Close() }

func (s Store) memoryCache() cache { return cache(s.file("hashes.cache")) }

// sortOutNames returns the names to read that the commit lacks. It also notes the nested repositories, and forgets a committed file that
// has since become an ignored one.
func (r *reading) sortOutNames(untracked, also []string) (others []string) {
	wanted := map[string]bool{}
	for _, name := range slices.Concat(untracked, also) {
		if dir, isRepository := strings.CutSuffix(name, "/"); isRepository {
			r.Nested = append(r.Nested, snapshot.Name(dir))
		} else {
			wanted[name] = true
		}
	}
	var submodules []string
	for _, p := range r.Index {
		name := string(p.Path)
		if len(p.Stages) > 0 {
			wanted[name] = true
		} else if i, found := r.findCommitted(name); found && !wanted[name] {
			r.seen[i] = snapshot.Sighting{Name: name}
		}
		if slices.ContainsFunc(p.Stages, func(s stage) bool { return s.Entry.Mode == gitops.ModeSubmodule }) {
			submodules = append(submodules, name)
		}
	}
	for _, entry := range r.committed {
		if entry.Mode == gitops.ModeSubmodule {
			submodules = append(submodules, entry.name)
		}
	}
	for _, name := range submodules {
		if _, err := r.tree.Lstat(name + "/.git"); err == nil {
			r.Nested = append(r.Nested, snapshot.Name(name))
		}
	}
	r.Nested = slices.Compact(slices.Sorted(slices.Values(r.Nested)))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(name string) bool {
		_, found := r.findCommitted(name)
		return found
	})
}

func (r *reading) findCommitted(name string) (int, bool) {
	return slices.BinarySearchFunc(r.committed, name, func(entry treeEntry, name string) int { return strings.Compare(entry.name, name) })
}

// committedAt returns the committed entry of the file at an index of seen.
func (r *reading) committedAt(i int) gitops.Entry {
	if i >= len(r.committed) || r.committed[i].Mode == gitops.ModeSubmodule {
		return gitops.Entry{}
	}
	return r.committed[i].Entry
}

// needsStoring reports whether neither the commit nor the store is known to have the content of the file at an index of seen.
func (r *reading) needsStoring(i int) bool {
	s := &r.seen[i]
	return s.Exists() && !s.Unreadable && !r.omitted[s.Name] &&
		(s.ID == "" || (s.ID != r.committedAt(i).ID && r.store.objects().Size(s.ID) == 0))
}

// hash reads the files that have changed since they were last hashed, and leaves out what is past the limits.
func (r *reading) hash(ctx context.Context, options readOptions) error {
	isExcluded := within(options.without)
	var unknown []*snapshot.Sighting
	var size int64
	for i := range r.seen {
		switch s := &r.seen[i]; {
		case s.Exists() && isExcluded(s.Name):
			r.omitted[s.Name] = true
		case s.Exists() && s.ID == "" && options.forbidReading(s.Size, r.committedAt(i).Exists()):
			r.omitted[s.Name] = true
		case s.Exists() && s.ID == "":
			unknown, size = append(unknown, s), size+s.Size
		}
	}
	err := r.tree.Hash(ctx, unknown, nil)
	// Hashing a few small files again costs less than writing the cache. After a deadline, the next reading goes on from here.
	const manyFiles, manyBytes = 100, 1 << 20
	if len(unknown) > manyFiles || size > manyBytes {
		r.store.memoryCache().write("", snapshot.EncodeMemory(r.seen))
	}
	if err == nil && options.limits != (limits{}) {
		r.omitPast(options.limits)
	}
	return err
}

// omitPast leaves out the largest of the files that are yet to be stored, until the rest is within the limits.
func (r *reading) omitPast(limit limits) {
	var total int64
	for _, s := range slices.SortedStableFunc(slices.Values(r.unstored()), func(a, b *snapshot.Sighting) int {
		return cmp.Compare(a.Size, b.Size)
	}) {
		if total += s.Size; s.Size > limit.file || total > limit.total {
			r.omitted[s.Name] = true
		}
	}
}

func (r *reading) unstored() (files []*snapshot.Sighting) {
	for i := range r.seen {
		if r.needsStoring(i) {
			files = append(files, &r.seen[i])
		}
	}
	return files
}

// describeFiles fills in the contents from the sightings.
func (r *reading) describeFiles() {
	r.Usual, r.Files, r.LeftOut = r.mostCommonPermissions(), nil, nil
	for i := range r.seen {
		switch s, committed := &r.seen[i], r.committedAt(i); {
		case s.Unreadable || r.omitted[s.Name]:
			r.LeftOut = append(r.LeftOut, snapshot.Name(s.Name))
		case s.Entry != committed || s.Permissions != r.Usual.of(s.Entry) && s.Exists():
			r.Files = append(r.Files, file{Path: snapshot.Name(s.Name), Entry: s.Entry, Permissions: s.Permissions})
			r.Files[len(r.Files)-1].Committed = s.Exists() && s.ID == committed.ID
		}
	}
	slices.SortFunc(r.Files, func(a, b file) int { return cmp.Compare(a.Path, b.Path) })
	slices.Sort(r.LeftOut)
}

func (r *reading) mostCommonPermissions() (usual usualPermissions) {
	var counts [fs.ModePerm + 1]int
	for i := range r.committed {
		if r.seen[i].Regular() {
			counts[r.seen[i].Permissions]++
		}
	}
	usual = usualPermissions{File: 0o644, Executable: 0o755}
	for permissions, count := range counts {
		kind := &usual.File
		if permissions&0o100 != 0 {
			kind = &usual.Executable
		}
		if count > counts[*kind] {
			*kind = fs.FileMode(permissions)
		}
	}
	return usual
}

// keep stores the blobs that the state needs, and returns that of its contents. A file that has changed since it was hashed is stored as
// it is now.
func (r *reading) keep(ctx context.Context) (gitops.OID, error) {
	put := func(content snapshot.Content) error {
		_, err := r.store.objects().Put(r.tree.Format(), content)
		return err
	}
	files := r.unstored()
	if err := r.tree.Hash(ctx, files, put); err != nil {
		return "", err
	}
	for _, s := range files {
		r.added += s.Size
	}
	if len(files) > 0 {
		r.describeFiles()
	}
	if err := errors.Join(r.keepStaged(ctx), context.Cause(ctx)); err != nil {
		return "", err
	}
	return r.store.writeContents(r.tree.Format(), r.contents)
}
