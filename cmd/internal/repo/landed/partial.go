package landed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/gitops"
)

// fetchTrees fetches the trees that a partial clone lacks for the comparisons, in one batch.
func (h history) fetchTrees(ctx context.Context, comparisons []gitops.Comparison) error {
	if len(comparisons) == 0 || !h.project.Git.IsPartial() {
		return nil
	}
	var commits []gitops.OID
	for _, c := range comparisons {
		commits = append(commits, c.To, cmp.Or(c.From, c.To))
	}
	missing, err := h.MissingTrees(ctx, commits)
	if err != nil {
		return err
	}
	return h.fetch(ctx, missing)
}

// fetchBlobs fetches the entries that a partial clone lacks, in one batch.
func (h history) fetchBlobs(ctx context.Context, entries []gitops.Entry) error {
	if !h.project.Git.IsPartial() {
		return nil
	}
	var ids []gitops.OID
	for _, entry := range entries {
		if entry.Exists() && entry.Mode != gitops.ModeSubmodule {
			ids = append(ids, entry.ID)
		}
	}
	missing, err := h.project.Git.Store().Missing(ctx, ids)
	if err != nil {
		return err
	}
	return h.fetch(ctx, slices.Collect(maps.Keys(missing)))
}

func (h history) fetch(ctx context.Context, ids []gitops.OID) error {
	if len(ids) == 0 {
		return nil
	}
	origin, err := h.project.Origin(ctx)
	if origin != nil {
		err = origin.FetchObjects(ctx, ids)
	}
	if origin != nil && err == nil {
		return nil
	}
	return refusal.New(refusal.Unfetchable, "this partial clone lacks files that could not be fetched:").
		Because(cmp.Or(err, errors.New("it has no origin"))).
		Then("check the network, origin's URL and your login with `git fetch origin`, then run the command again")
}
