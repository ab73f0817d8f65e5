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

// fetchTrees fetches the trees that a partial clone lacks for the comparisons.
func (h history) fetchTrees(ctx context.Context, comparisons []gitops.Comparison) error {
	if len(comparisons) == 0 || !h.project.Git.IsPartial() {
		return nil
	}
	var commits []gitops.OID
	for _, c := range comparisons {
		commits = append(commits, c.To, cmp.Or(c.From, c.To))
	}
	missing, err := h.MissingTrees(ctx, commits)
	return cmp.Or(err, h.fetch(ctx, missing))
}

// fetchRenameCandidates fetches the added and deleted files that a partial clone lacks for the comparisons.
func (h history) fetchRenameCandidates(ctx context.Context, comparisons []gitops.Comparison) error {
	if !h.project.Git.IsPartial() {
		return nil
	}
	edits, err := h.Edits(ctx, comparisons, nil)
	var candidates []gitops.Entry
	for _, e := range slices.Concat(slices.Collect(maps.Values(edits))...) {
		if e.Before.Exists() != e.After.Exists() {
			candidates = append(candidates, e.Before, e.After)
		}
	}
	return cmp.Or(err, h.fetchBlobs(ctx, candidates))
}

// fetchBlobs fetches the entries that a partial clone lacks.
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

// fetch asks the remote that the repository was cloned from for all the objects in one request.
func (h history) fetch(ctx context.Context, ids []gitops.OID) error {
	if len(ids) == 0 {
		return nil
	}
	origin, err := h.project.Origin(ctx)
	if origin == nil {
		return cmp.Or(err, errors.New("this partial clone lacks files, and has no origin to fetch them from"))
	}
	remote := origin
	if upstream, err := h.project.Upstream(ctx); err == nil {
		if promisor, _ := upstream.IsPromisor(ctx); promisor { // FetchObjects reports a failure to read the settings
			remote = upstream
		}
	}
	if err := remote.FetchObjects(ctx, ids); err != nil {
		return refusal.New(refusal.Unfetchable, "this partial clone lacks files that could not be fetched:").Because(err).
			Then("check the network, %s's URL and your login with `git fetch %[1]s`, then run the command again", remote.Name())
	}
	return nil
}
