package gitops

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fr/runner"
)

// objectsTimeout is shorter than transferTimeout, because only some files are fetched.
const objectsTimeout = 2 * time.Minute

// IsPartial reports whether the repository is a partial clone, which may lack trees and blobs.
func (r *Repo) IsPartial() bool {
	packs, _ := os.ReadDir(filepath.Join(r.CommonDir, "objects", "pack")) // without packs, nothing was cloned
	return slices.ContainsFunc(packs, func(pack os.DirEntry) bool { return strings.HasSuffix(pack.Name(), ".promisor") })
}

// MissingTrees returns the trees of the given commits that the repository does not have.
func (h *History) MissingTrees(ctx context.Context, commits []OID) ([]OID, error) {
	out, err := h.git.feed(ctx, oidLines("", commits),
		"rev-list", "--objects", "--no-walk", "--quiet", "--filter=blob:none", "--missing=print", "--stdin")
	return parseOIDs(strings.ReplaceAll(out, "?", "")), err
}

// IsPromisor reports whether a partial clone gets the objects that it lacks from this remote.
func (o *Remote) IsPromisor(ctx context.Context) (bool, error) {
	settings, err := o.repo.Settings(ctx)
	return Value(settings, "remote."+o.name+".promisor") == "true" || Value(settings, "extensions.partialclone") == o.name, err
}

// FetchObjects fetches blobs, or trees without their blobs, into a partial clone in one request. It changes no
// ref, and so needs no lock.
func (o *Remote) FetchObjects(ctx context.Context, ids []OID) error {
	promisor, err := o.IsPromisor(ctx)
	if err = errors.Join(err, o.repo.checkObjectPaths()); err != nil {
		return err
	}
	// With --filter, git would otherwise make the remote a source of missing objects for good.
	if !promisor {
		return errors.New("it was not cloned from " + o.name)
	}
	command := o.repo.git().with("-c", "fetch.negotiationAlgorithm=noop").command("fetch", "--quiet", "--no-tags", "--no-prune",
		"--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance", "--filter=blob:none", "--stdin", o.name)
	command.Stdin = strings.NewReader(oidLines("", ids))
	_, err = runner.Capture(ctx, o.forNetwork(command, objectsTimeout))
	return err
}
