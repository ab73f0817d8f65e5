package gitdir

import (
	"context"
	"maps"
	"slices"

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
		wanted = append(wanted, blobsIn(checked.Listing.ChangedFrom(index.agreed))...)
	}
	present := []gitops.OID{r.insideCommit()}
	for _, value := range r.insideRefs.values {
		present = append(present, value.ID())
	}
	return r.supply(ctx, wanted, present)
}

// supplyAll sends the objects for a new private folder.
func (r *run) supplyAll(ctx context.Context) error {
	if r.Remote == nil {
		return nil
	}
	wanted := r.hostState.objects()
	for value := range maps.Values(r.hostRefs.Values) {
		wanted = append(wanted, value.ID())
	}
	if r.hostIndex.digest() != "" {
		checked, err := r.check(ctx, onHost)
		if err != nil {
			return err
		}
		wanted = append(wanted, blobsIn(checked.Listing.Entries())...)
	}
	return r.supply(ctx, wanted, nil)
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
