package gitdir

import (
	"context"
	"slices"
	"strings"

	"fr/gitops"
)

// This file gives a remote container the host's objects, which a local one reads through a mount. They go before anything that names them.

// supplyChanges sends the objects for what a round may show to the container.
func (r *run) supplyChanges(ctx context.Context, changes []*refChange, index indexChange) error {
	if r.Remote == nil || r.when == salvaging {
		return nil
	}
	var wanted []gitops.OID
	for _, c := range changes {
		if id := c.host.ID(); id != "" && c.host != c.inside && c.host != c.agreed {
			wanted = append(wanted, id)
		}
	}
	for _, part := range allParts {
		if digest := r.hostState.digest(part); digest != r.ledger.Seen[part].Host && digest != r.insideState.digest(part) {
			wanted = append(wanted, r.hostState.part(part).objects()...)
		}
	}
	if checked := r.hostIndex.checked; checked != nil { // a merged index goes to the container in the next round
		blobs := blobsIn(checked.Listing.ChangedFrom(index.agreed))
		if err := r.supplyLFS(ctx, blobs); err != nil {
			return err
		}
		wanted = append(wanted, blobs...)
	}
	return r.supply(ctx, wanted, append(idsIn(r.insideRefs.values), r.insideCommit()))
}

// supplyAll sends the objects for a new private folder.
func (r *run) supplyAll(ctx context.Context) error {
	if r.Remote == nil {
		return nil
	} else if err := r.knowLayout(ctx); err != nil {
		return err
	}
	wanted := append(r.hostState.objects(), idsIn(r.hostRefs.Values)...)
	if r.hostIndex.digest() != "" {
		checked, err := r.check(ctx, onHost)
		if err != nil {
			return err
		}
		blobs := blobsIn(checked.Listing.Entries())
		if err := r.supplyLFS(ctx, blobs); err != nil {
			return err
		}
		wanted = append(wanted, blobs...)
	}
	return r.supply(ctx, wanted, nil)
}

// supplyHistory sends what is behind the commits that were shallow roots, and no longer are.
func (r *run) supplyHistory(ctx context.Context, oldRoots, roots []string) error {
	if r.Remote == nil {
		return nil
	}
	var wanted []gitops.OID
	for _, id := range oldRoots {
		if !slices.Contains(roots, id) {
			wanted = append(wanted, gitops.OID(id))
		}
	}
	return r.supply(ctx, wanted, nil)
}

// supplyFetched sends the objects that a FETCH_HEAD names, since no ref need hold them.
func (r *run) supplyFetched(ctx context.Context, fetchHead string) error {
	if r.Remote == nil {
		return nil
	}
	inside, err := readPrivateRefs(r.inside, r.own(""))
	if err != nil {
		return err
	}
	var wanted []gitops.OID
	for line := range strings.Lines(fetchHead) {
		id, _, _ := strings.Cut(line, "\t")
		wanted = append(wanted, gitops.ParseRefValue(id).ID())
	}
	return r.supply(ctx, wanted, idsIn(inside.values))
}

func idsIn(values refs) (ids []gitops.OID) {
	for _, value := range values {
		ids = append(ids, value.ID())
	}
	return ids
}

func (r *run) supply(ctx context.Context, wanted, present []gitops.OID) error {
	isBlank := func(id gitops.OID) bool { return id == "" }
	if wanted = slices.DeleteFunc(wanted, isBlank); len(wanted) == 0 {
		return nil
	}
	quarantine, err := r.quarantine()
	if err != nil {
		return err
	}
	dir, err := quarantine.Export(ctx, wanted, slices.DeleteFunc(present, isBlank))
	if err != nil {
		return err
	}
	return r.Remote.AddObjects(ctx, dir)
}
