package gitdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/state"
)

const (
	indexName         = "index"
	sharedIndexPrefix = "sharedindex."
)

// indexFile is one side's index. Its time goes with every copy, because git takes a file that is no older than the index as possibly
// changed, and with a later time would miss an edit.
type indexFile struct {
	File
	from fs.FS
	dir  string
	// checked is the index in the quarantine, once it has been needed.
	checked *gitops.Index
}

func readIndex(from fs.FS, dir string) (indexFile, error) {
	file, err := readFile(from, path.Join(dir, indexName))
	return indexFile{File: file, from: from, dir: dir}, err
}

func (i indexFile) digest() string {
	if i.Modified.IsZero() {
		return ""
	}
	return state.Digest(i.Data)
}

func (r *run) check(ctx context.Context, of side) (_ *gitops.Index, err error) {
	file := map[side]*indexFile{onHost: &r.hostIndex, inContainer: &r.insideIndex}[of]
	if file.checked != nil {
		return file.checked, nil
	}
	quarantine, err := r.quarantine()
	if err != nil {
		return nil, err
	}
	shared, left := map[string]string{}, maxLargeFile
	entries, _ := fs.ReadDir(file.from, file.dir) // if a part is missing, git says so
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), sharedIndexPrefix) {
			part, _ := readUpTo(file.from, path.Join(file.dir, entry.Name()), left)
			shared[entry.Name()], left = part.Data, left-len(part.Data)
		}
	}
	checked, err := quarantine.AddIndex(ctx, string(of), []byte(file.Data), shared)
	if err != nil {
		return nil, fmt.Errorf("read the %s's index: %w", of, err)
	}
	file.checked = checked
	return checked, nil
}

// indexChange is an index to copy to one side.
type indexChange struct {
	// to is "" if there is nothing to copy.
	to side
	// agreed is the listing that both sides last had.
	agreed gitops.IndexListing
	// merge means that both sides changed entries.
	merge bool
}

// compareIndexes compares the entries of the indexes, because a mere `git status` rewrites the file.
func (r *run) compareIndexes(ctx context.Context) (change indexChange, err error) {
	seen, now := r.ledger.Seen[indexName], digests{Host: r.hostIndex.digest(), Inside: r.insideIndex.digest()}
	if r.host == nil || now == seen {
		return change, nil
	}
	text, _ := os.ReadFile(r.file(listingName)) // see ledger for what its loss means
	change.agreed = gitops.IndexListing(text)
	host, inside := change.agreed, change.agreed
	hostWritten, insideWritten := now.Host != seen.Host && now.Host != "", now.Inside != seen.Inside && now.Inside != ""
	if hostWritten {
		checked, err := r.check(ctx, onHost)
		if err != nil {
			return change, err
		}
		host = checked.Listing
	}
	if insideWritten {
		checked, err := r.checkInside(ctx)
		if checked == nil {
			return change, err
		}
		inside = checked.Listing
	}
	switch {
	case inside != change.agreed && inside != host:
		change.to, change.merge = onHost, host != change.agreed
	case r.when == salvaging:
	case host != inside && now.Host != "":
		change.to = inContainer
	case r.when == duringCommand: // only the cached times differ, which is not worth taking a lock that git may want
	case insideWritten:
		change.to = onHost
	case now.Host != "":
		change.to = inContainer
	}
	return change, nil
}

// checkInside returns nil and no error if the container's index is damaged.
func (r *run) checkInside(ctx context.Context) (*gitops.Index, error) {
	checked, err := r.check(ctx, inContainer)
	if err != nil && r.stage(time.Time{}) == nil { // a sparse index needs its trees
		checked, err = r.check(ctx, inContainer)
	}
	if err == nil {
		return checked, nil
	}
	if _, err := r.check(ctx, onHost); err != nil { // the cause is not the index, but something like a full disk
		return nil, err
	}
	r.damage = "its index can't be read"
	return nil, nil
}

// changedEntries returns the entries in which the container's index differs from the agreed one.
func (r *run) changedEntries(change indexChange) map[string][]gitops.IndexEntry {
	return r.insideIndex.checked.Listing.ChangedFrom(change.agreed)
}

func (r *run) indexAt(to side) (Transport, string) {
	if to == onHost {
		return r.host, indexName
	}
	return r.inside, r.own(indexName)
}

// lockIndex locks the index that will be written. unlock is never nil.
func (r *run) lockIndex(change indexChange) (unlock func(), err error) {
	if change.to != "" {
		to, name := r.indexAt(change.to)
		unlock, err = to.Lock(name)
	}
	if unlock == nil {
		unlock = func() {}
	}
	return unlock, err
}

// carryIndex writes the index, whose lock is held.
func (r *run) carryIndex(ctx context.Context, change indexChange) error {
	if change.to == "" || (change.to == onHost && r.objects.stateRefused) {
		return nil
	}
	from, source, target := onHost, r.hostIndex, r.insideIndex
	if change.to == onHost {
		from, source, target = inContainer, r.insideIndex, r.hostIndex
	}
	to, name := r.indexAt(change.to)
	now, err := readFile(to, name)
	r.outdated = now.Data != target.Data
	if err != nil || r.outdated {
		return err
	}
	index, err := r.check(ctx, from)
	if err != nil {
		return err
	}
	next, modified := index.Listing, source.Modified
	if change.merge {
		// The host gets the merged index now, as a change of its own, and the next round gives it to the container.
		if index, err = r.mergeIndexes(ctx, change); err != nil {
			return err
		}
		modified, r.repeat = target.Modified, true
	}
	content, err := r.contentFor(ctx, change, index, target)
	if err == nil {
		err = errors.Join(os.WriteFile(r.file(listingName+".next"), []byte(next), 0o600),
			r.journal(step{To: change.to, Name: indexName, Value: state.Digest(string(index.Listing))}))
	}
	if change.to == onHost && modified.After(r.started) {
		modified = r.started
	}
	if content == nil {
		content = []byte(target.Data)
	} else if err == nil {
		err = to.Write(name, File{Data: string(content), Modified: modified})
	}
	if err != nil {
		return err
	}
	written := state.Digest(string(content))
	switch {
	case change.merge:
		r.ledger.Seen[indexName] = digests{Inside: source.digest()}
	case change.to == onHost:
		r.ledger.Seen[indexName] = digests{Host: written, Inside: source.digest()}
	default:
		r.ledger.Seen[indexName] = digests{Host: source.digest(), Inside: written}
	}
	return os.Rename(r.file(listingName+".next"), r.file(listingName))
}

func (r *run) settleIndexIfMade(ctx context.Context, s step) error {
	delete(r.ledger.Seen, indexName) // both are compared by their entries again
	index, _ := r.check(ctx, s.To)   // one that can't be read is not the one that was written
	if index != nil && state.Digest(string(index.Listing)) == s.Value && exists(r.file(listingName+".next")) {
		return os.Rename(r.file(listingName+".next"), r.file(listingName))
	}
	return nil
}

// mergeIndexes adds the container's changes to the host's index. Where both sides staged a file, the host's version stays, and the
// container's is committed on a new branch.
func (r *run) mergeIndexes(ctx context.Context, change indexChange) (*gitops.Index, error) {
	merged := r.hostIndex.checked
	agreed, host, changed := change.agreed.Entries(), merged.Listing.Entries(), r.changedEntries(change)
	committed, err := r.repo.Store().Tree(ctx, r.insideCommit())
	if err != nil {
		return nil, err
	}
	displaced := map[string]gitops.Entry{}
	for name, stages := range changed {
		if slices.Equal(host[name], agreed[name]) {
			continue
		}
		delete(changed, name)
		isKept := func(entry gitops.IndexEntry) bool { return entry.Entry == stages[0].Entry }
		if len(stages) == 1 && stages[0].Entry != committed[name] && !slices.ContainsFunc(host[name], isKept) {
			displaced[name] = stages[0].Entry
		}
	}
	if len(displaced) > 0 {
		branch := r.otherBranch(state.Digest(fmt.Sprint(r.insideCommit(), displaced)))
		entries := func(gitops.Importer) (map[string]gitops.Entry, error) { return displaced, nil }
		if r.hostRefs.Values[gitops.LocalRef(branch)] == "" {
			if _, err := r.repo.Store().Import(ctx, gitops.LocalRef(branch), r.insideCommit(), entries); err != nil {
				return nil, fmt.Errorf("keep what the container staged: %w", err)
			}
		}
		r.Notify("both the host and the container staged %s; the index has the host's version\n"+
			"the container's is on the branch %s\nnext: take what you need from that branch, and delete it",
			ui.ShortList(slices.Sorted(maps.Keys(displaced))), branch)
	}
	return merged, merged.Set(ctx, changed)
}
