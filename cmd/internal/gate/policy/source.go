package policy

import (
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fr/gitops"
)

const linkMode = "120000"

// sourceFile is a name that is committed, staged, or untracked and not ignored.
type sourceFile struct {
	name string
	// inherited means that the name was there before the run, and touched that its content is new.
	inherited, touched bool
	// links is what the run made it a link to: on disk, in the index or in HEAD.
	links []string
}

// source lists the site's source by name. since is the commit that was prepared, or "".
func (s Checkout) source(ctx context.Context, since gitops.OID) ([]*sourceFile, error) {
	summary, err := s.Git.Summary(ctx)
	if err != nil {
		return nil, err
	}
	inherited, err := s.inherited(ctx, since, summary.Head)
	if err != nil {
		return nil, err
	}
	stored, err := s.stored(ctx, summary.Head)
	if err != nil {
		return nil, err
	}
	files := map[string]*sourceFile{}
	file := func(name string) *sourceFile {
		if files[name] == nil {
			files[name] = &sourceFile{name: name, inherited: len(inherited[name]) > 0}
		}
		return files[name]
	}
	var linkBlobs []gitops.OID
	var linkFiles []*sourceFile
	for _, entry := range stored {
		if f := file(entry.Path); !slices.Contains(inherited[entry.Path], entry.Entry) {
			if f.touched = true; entry.Mode == linkMode {
				linkBlobs, linkFiles = append(linkBlobs, entry.ID), append(linkFiles, f)
			}
		}
	}
	for _, change := range summary.Changes {
		f := file(change.Path)
		f.touched = true
		if target, err := os.Readlink(filepath.Join(s.Git.Dir, f.name)); err == nil {
			f.links = append(f.links, target)
		}
	}
	err = s.Git.ReadBlobs(ctx, linkBlobs, func(i int, _ int64, content io.Reader) error {
		const longestPath = 4096
		target, err := io.ReadAll(io.LimitReader(content, longestPath))
		linkFiles[i].links = append(linkFiles[i].links, string(target))
		return err
	})
	var sorted []*sourceFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		sorted = append(sorted, files[name])
	}
	return sorted, err
}

// stored lists the entries of the index and of HEAD.
func (s Checkout) stored(ctx context.Context, head gitops.OID) ([]gitops.Indexed, error) {
	listing, err := s.Git.List(ctx)
	if err != nil {
		return nil, err
	}
	committed, err := s.Git.Tree(ctx, head)
	for name, entry := range committed {
		listing.Index = append(listing.Index, gitops.Indexed{Path: name, Entry: entry})
	}
	return listing.Index, err
}

// inherited has the files that are not the run's work: those of the commit that
// it started from, and those that came from origin's default branch since.
func (s Checkout) inherited(ctx context.Context, since, head gitops.OID) (map[string][]gitops.Entry, error) {
	repo := s.Project.Git
	if s.Workspace != nil && s.Workspace.Record.BaseSHA != "" {
		since = gitops.OID(s.Workspace.Record.BaseSHA)
	}
	var commits []gitops.OID
	if since != "" {
		start, err := repo.Resolve(ctx, string(since)) // a rewrite of history may have dropped it
		if err != nil {
			return nil, err
		}
		commits = append(commits, start)
	}
	branches, err := repo.Branches(ctx)
	if err != nil {
		return nil, err
	}
	if _, trunk := branches.DefaultAmong(branches.Origin); trunk != "" && head != "" {
		fork, err := repo.ForkPoint(ctx, head, trunk)
		if err != nil {
			return nil, err
		}
		commits = append(commits, fork)
	}
	if cmp.Or(commits...) == "" {
		commits = []gitops.OID{head}
	}
	files := map[string][]gitops.Entry{}
	for _, commit := range slices.Compact(commits) {
		tree, err := s.Git.Tree(ctx, commit)
		if err != nil {
			return nil, err
		}
		for name, entry := range tree {
			files[name] = append(files[name], entry)
		}
	}
	return files, nil
}
