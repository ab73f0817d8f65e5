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

// linkMode is git's file mode for a symbolic link.
const linkMode = "120000"

// sourceFile is a file that is committed, staged, or untracked and not ignored.
type sourceFile struct {
	name string
	// inherited means that the name existed before the run. touched means that the run added or changed the file.
	inherited, touched bool
	// links holds the file's new targets, if the run made it a link on disk, in the index or in HEAD.
	links []string
}

// sourceFiles lists the checkout's source files, sorted by name. since is the commit that was prepared, or "".
func (c Checkout) sourceFiles(ctx context.Context, since gitops.OID) ([]*sourceFile, error) {
	summary, err := c.Git.Summary(ctx)
	if err != nil {
		return nil, err
	}
	inherited, err := c.inheritedEntries(ctx, since, summary.Head)
	if err != nil {
		return nil, err
	}
	stored, err := c.indexAndHead(ctx, summary.Head)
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
		f := file(entry.Path)
		if !slices.Contains(inherited[entry.Path], entry.Entry) {
			f.touched = true
			if entry.Mode == linkMode {
				linkBlobs, linkFiles = append(linkBlobs, entry.ID), append(linkFiles, f)
			}
		}
	}
	for _, change := range summary.Changes {
		f := file(change.Path)
		f.touched = true
		if target, err := os.Readlink(filepath.Join(c.Git.Dir, f.name)); err == nil {
			f.links = append(f.links, target)
		}
	}
	err = c.Git.ReadBlobs(ctx, linkBlobs, func(i int, _ int64, content io.Reader) error {
		const longestPath = 4096
		target, err := io.ReadAll(io.LimitReader(content, longestPath))
		linkFiles[i].links = append(linkFiles[i].links, string(target))
		return err
	})
	return slices.SortedFunc(maps.Values(files), func(a, b *sourceFile) int { return cmp.Compare(a.name, b.name) }), err
}

// indexAndHead lists the entries of the index and of HEAD.
func (c Checkout) indexAndHead(ctx context.Context, head gitops.OID) ([]gitops.Indexed, error) {
	listing, err := c.Git.List(ctx)
	if err != nil {
		return nil, err
	}
	committed, err := c.Git.Tree(ctx, head)
	for name, entry := range committed {
		listing.Index = append(listing.Index, gitops.Indexed{Path: name, Entry: entry})
	}
	return listing.Index, err
}

// inheritedEntries returns, by name, the file versions that the run did not make: those in the commit that it started from,
// and those that have come from the upstream's default branch since. If neither commit is known, it uses HEAD.
func (c Checkout) inheritedEntries(ctx context.Context, since, head gitops.OID) (map[string][]gitops.Entry, error) {
	repo := c.Project.Git
	if c.Workspace != nil && c.Workspace.Record.BaseSHA != "" {
		since = gitops.OID(c.Workspace.Record.BaseSHA)
	}
	var commits []gitops.OID
	if since != "" {
		start, err := repo.Resolve(ctx, string(since)) // a rewrite of history may have dropped it
		if err != nil {
			return nil, err
		}
		commits = append(commits, start)
	}
	branches, err := c.Project.Branches(ctx)
	if err != nil {
		return nil, err
	}
	if defaultTip := branches.Default().Tip; defaultTip != "" && head != "" {
		fork, err := repo.ForkPoint(ctx, head, defaultTip)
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
		tree, err := c.Git.Tree(ctx, commit)
		if err != nil {
			return nil, err
		}
		for name, entry := range tree {
			files[name] = append(files[name], entry)
		}
	}
	return files, nil
}
