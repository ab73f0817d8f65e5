package gitdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// run is one round of a sync.
type run struct {
	Folder
	repo *gitops.Repo
	// checkout has no GitDir if git no longer knows the worktree. Only refs are carried then.
	checkout gitops.Checkout
	when     occasion
	started  time.Time
	// inside is the private git folder, and host is the worktree's own part of the real one.
	inside, host Transport

	ledger      ledger
	savedLedger []byte
	// agreed has the value of each shared ref when the two sides last had the same.
	agreed        refs
	agreedChanged bool
	// keepJournal is set while the journal has steps that the ledger does not account for.
	keepJournal bool
	// ledgerLost means that there was no readable ledger.
	ledgerLost bool

	hostRefs   gitops.RefList
	insideRefs privateRefs
	// hostState and insideState are the worktree's state on each side, and hostIndex and insideIndex its index.
	hostState, insideState worktreeState
	hostIndex, insideIndex indexFile

	// detached has the commits that readDetached found, and headLogged the digest of the last line that it read.
	detached   []gitops.OID
	headLogged string

	objects importer
	// damage says why the private folder must be made anew, or is "".
	damage string
	// problems are the failures that keep one thing from being carried, but not the rest.
	problems []error
	// outdated means that a side has changed since it was read, so this round must end, and another begin.
	outdated bool
	// repeat asks for another round after this one has finished.
	repeat bool
}

func (f Folder) lock(ctx context.Context) (*state.Lock, error) {
	return state.LockFile(ctx, f.file(lockName), "another fr command to sync the container's git folder")
}

// withRun calls use while it holds the folder's lock.
func (f Folder) withRun(ctx context.Context, use func(*run) error) error {
	lock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	r := &run{Folder: f, repo: f.Worktree.Repo, started: time.Now(), keepJournal: true}
	defer r.objects.close()
	if locator, _ := f.Worktree.Runtime().Locator(); f.Branch != "" { // the branch may have been renamed while a command ran
		r.Branch = cmp.Or(locator.Branch, f.Branch)
	}
	if !exists(f.Dir()) && f.Remote != nil { // only Pull can make it again
		return fmt.Errorf("the copy of the pod's git folder is missing from %s", f.Dir())
	} else if !exists(f.Dir()) {
		if err := errors.Join(safefs.Touch(f.file(remountName)), os.Mkdir(f.Dir(), 0o777)); err != nil {
			return err
		}
	}
	_ = os.Chmod(f.Dir(), 0o777) // if the container has taken the folder, using it reports that
	if r.inside, err = openLocal(f.Dir(), true); err != nil {
		return err
	}
	defer func() { _ = r.inside.Close() }()
	if f.Remote != nil {
		r.inside = &remoteFolder{Transport: r.inside, remote: f.Remote, ctx: ctx}
	}
	if r.checkout, err = f.Worktree.Checkout(); err != nil {
		return err
	}
	if r.checkout.GitDir != "" {
		if r.host, err = openLocal(r.checkout.GitDir, false); err != nil {
			return err
		}
		defer func() { _ = r.host.Close() }()
	}
	if err := r.load(); err != nil {
		return err
	}
	return use(r)
}

// own returns the name, within the private folder, of one of the worktree's own files.
func (r *run) own(name string) string {
	return path.Join("worktrees", filepath.Base(r.checkout.GitDir), name)
}

func (r *run) watchedPaths() []string {
	inside := []string{"HEAD", "config", copiedConfig, alternatesFile, "packed-refs", "refs", stashLog}
	others, _ := fs.Glob(r.inside, "worktrees/*/HEAD") // the pattern is well formed
	paths := slices.Concat(r.hostRefPaths(), r.sourcePaths(), []string{filepath.Join(r.Dir(), "worktrees")})
	if r.host != nil {
		carried := slices.Concat(ownRefs, ownFiles, []string{indexName})
		paths = append(paths, r.host.Scan(append(carried, "reftable")...)...)
		for _, name := range append(carried, "commondir", "gitdir") {
			inside = append(inside, r.own(name))
		}
	}
	return append(paths, r.inside.Scan(append(inside, others...)...)...)
}

// carry is one round of a sync.
func (r *run) carry(ctx context.Context, first bool) error {
	err := r.read(ctx)
	if err == nil && r.damage == "" {
		err = r.exchange(ctx)
	}
	if err == nil && r.damage != "" && r.when == betweenCommands {
		if !first {
			return r.remake(ctx)
		}
		r.repeat = true // some programs write git's files in place, so look again in a moment
		time.Sleep(100 * time.Millisecond)
	}
	return errors.Join(append(r.problems, err, r.save())...)
}

// read reads both sides, and accounts for the steps of a sync that was killed.
func (r *run) read(ctx context.Context) (err error) {
	if err := r.knowLayout(ctx); err != nil {
		return err
	}
	text, _ := os.ReadFile(r.file(refsName)) // see ledger for what its loss means
	r.agreed, _ = parseRefs(string(text))
	if err := errors.Join(r.readInside(ctx), r.readHost(ctx)); err != nil {
		return err
	}
	for _, s := range r.interruptedSteps() {
		if err := r.settleIfMade(ctx, s); err != nil {
			return err
		}
	}
	r.keepJournal = false
	return nil
}

// knowLayout reads the repository's layout if the ledger is new, or was lost.
func (r *run) knowLayout(ctx context.Context) error {
	if r.ledger.Layout.Format != "" {
		return nil
	}
	settings, err := r.repo.Settings(ctx)
	if err == nil {
		r.ledger.Layout = gitops.LayoutOf(settings)
	}
	return err
}

func (r *run) readInside(ctx context.Context) (err error) {
	if r.insideRefs, err = readPrivateRefs(r.inside, r.own("")); err != nil {
		return err
	}
	if r.host != nil {
		if r.insideState, err = readState(r.inside, r.own("")); err != nil {
			return err
		}
		if r.insideIndex, err = readIndex(r.inside, r.own("")); err != nil {
			return err
		}
	}
	// This comes last, so that it notices a deletion that was under way during the reading.
	return r.findDamage(ctx)
}

func (r *run) readHost(ctx context.Context) (err error) {
	if r.hostRefs, err = r.repo.ListRefs(ctx, append(slices.Clone(sharedPrefixes), r.pinPrefix())...); err != nil {
		return err
	}
	r.adoptPins()
	if r.host == nil {
		return nil
	}
	if r.hostState, err = r.readHostState(ctx); err != nil {
		return err
	}
	r.hostIndex, err = readIndex(r.host, ".")
	return err
}

func (r *run) settleIfMade(ctx context.Context, s step) error {
	switch {
	case isShared(s.Name):
		if s.Done || s.Value == string(map[side]refs{onHost: r.hostRefs.Values, inContainer: r.insideRefs.values}[s.To][s.Name]) {
			r.settleRef(s)
		}
	case r.host == nil:
	case s.Name == indexName:
		return r.settleIndexIfMade(ctx, s)
	default:
		now := map[side]worktreeState{onHost: r.hostState, inContainer: r.insideState}[s.To].digest(s.Name)
		if s.Done || s.Value == now {
			r.settlePart(s)
		} else if slices.Contains(folderParts, s.Name) { // it may be half written, so it is copied again from the same side
			r.settlePart(step{To: s.To, Name: s.Name, Value: now, Source: "not yet copied"})
		}
	}
	return nil
}

// exchange carries the objects, then the refs, then the worktree's state and its index. It stops before it writes anything if it finds
// that the private folder is damaged.
func (r *run) exchange(ctx context.Context) error {
	changes, err := r.compareRefs()
	if err := errors.Join(err, r.readDetached()); err != nil {
		return err
	}
	index, err := r.compareIndexes(ctx)
	if err != nil { // the commits can be carried all the same
		r.problems = append(r.problems, err)
	}
	if err := r.importObjects(ctx, changes, index); err != nil || (r.damage != "" && r.when != salvaging) {
		return err
	}
	if err := r.supplyChanges(ctx, changes, index); err != nil {
		return err
	}
	// A commit between the move of a branch and the arrival of its index would undo that move's changes. The lock prevents one, and without
	// the lock the branch waits.
	unlock, lockErr := r.lockIndex(index)
	defer unlock()
	for _, c := range changes {
		if lockErr != nil && (c.headInside || c.headOnHost) && (c.verdict == take || c.verdict == show || c.verdict == diverge) {
			c.verdict = wait
			r.drop("HEAD", c.inside.ID())
		}
	}
	if err := cmp.Or(r.carryRefs(ctx, changes), lockErr); err != nil || r.outdated {
		return err
	}
	if len(r.problems) == 0 {
		r.ledger.PackedAt = r.insideRefs.packedAt
	}
	if err := r.carryState(ctx); err != nil || r.outdated {
		return err
	}
	if err := r.carryIndex(ctx, index); err != nil || r.when == salvaging {
		return err
	}
	return r.refreshCopies(ctx)
}
