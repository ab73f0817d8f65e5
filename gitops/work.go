package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	sparsePatterns = "info/sparse-checkout"
	rebaseFolder   = "rebase-merge"
)

// Work is a checkout's commit with the uncommitted work on top of it.
type Work struct {
	Head OID `json:"head"`
	// HeadTree, Index and Files are trees: the commit's, what is staged, and the tracked files as they are on disk.
	HeadTree OID `json:"head_tree"`
	Index    OID `json:"index"`
	Files    OID `json:"files"`
}

// IsClean reports whether nothing is uncommitted, apart from untracked files.
func (w Work) IsClean() bool { return w.Index == w.HeadTree && w.Files == w.HeadTree }

// ErrUnmerged means that the index has conflicts.
var ErrUnmerged = errors.New("the index has unresolved conflicts")

// The copies of the index that a Move keeps in its folder: as it was found, with the entries of Work.Files, and as it will be.
const (
	foundIndex = "index-found"
	filesIndex = "index-files"
	nextIndex  = "index-next"
)

// BeginMove reads the work in a checkout that is on branch, and changes nothing there. dir is an empty folder for the Move's own files.
func (c Checkout) BeginMove(ctx context.Context, branch, dir string) (m *Move, err error) {
	m = &Move{checkout: c, dir: dir, Branch: branch}
	if m.isSparse, err = c.IsSparse(ctx); err != nil {
		return nil, err
	}
	g, done, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	out, err := g.run(ctx, "rev-parse", LocalRef(branch), LocalRef(branch)+"^{tree}")
	if err != nil {
		return nil, err
	}
	head := parseOIDs(out)
	m.From.Head, m.From.HeadTree = head[0], head[1]
	if err := errors.Join(copyIndex(m.index(), m.file(foundIndex)), copyIndex(m.file(foundIndex), m.file(filesIndex))); err != nil {
		return nil, fmt.Errorf("copy the index of %s: %w", c.Dir, err)
	}
	g = g.withIndex(m.file(filesIndex))
	if m.From.Index, err = g.writeTree(ctx); err != nil {
		return nil, err
	}
	if m.intended, err = g.stageTracked(ctx); err != nil {
		return nil, err
	}
	m.From.Files, err = g.writeTree(ctx)
	return m, err
}

func (g git) writeTree(ctx context.Context) (OID, error) {
	tree, err := g.withEnv("LC_ALL=C").line(ctx, "write-tree")
	if failedWith(err, ": unmerged (") {
		return "", ErrUnmerged
	}
	return OID(tree), err
}

// stageTracked stages the changes to tracked files, and returns the paths that were added with --intent-to-add.
func (g git) stageTracked(ctx context.Context) (intended []string, err error) {
	if err := g.do(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return nil, err
	}
	out, err := g.run(ctx, "diff-files", "-z", "--name-status", "--no-renames", "--ita-invisible-in-index", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	var deleted, changed []string
	for change := range slices.Chunk(splitOutput(out, "\x00"), 2) {
		switch status, name := change[0], change[1]; status {
		case "D":
			deleted = append(deleted, name)
		case "A":
			intended, changed = append(intended, name), append(changed, name)
		default:
			changed = append(changed, name)
		}
	}
	if err := g.forPaths(ctx, deleted, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return nil, err
	}
	return intended, g.forPaths(ctx, changed, "update-index", "--remove", "-z", "--stdin")
}

// forPaths runs a command that reads paths from its input, unless there are none.
func (g git) forPaths(ctx context.Context, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := g.feed(ctx, nulTerminated(paths), args...)
	return err
}

// open is like Checkout.open, and overrides the settings that could hide an edit.
func (m *Move) open(ctx context.Context) (git, func(), error) {
	g, done, err := m.checkout.open(ctx)
	return g.with("-c", "core.ignoreStat=false", "-c", "core.checkStat=default", "-c", "core.trustCtime=true", "-c", "core.safecrlf=false",
		"-c", "submodule.recurse=false", "-c", "index.sparse=false", "-c", "sparse.expectFilesOutsideOfPatterns=false",
		"-c", "core.sparseCheckout="+strconv.FormatBool(m.isSparse)).withEnv("LC_ALL=C"), done, err
}

// keepingSparse returns g with the checkout's sparse patterns, if it has any, widened by the files with uncommitted changes. Those match
// the index that g uses, so git would otherwise delete the ones outside the patterns.
func (m *Move) keepingSparse(ctx context.Context, g git, repo *Repo) (git, error) {
	if !m.isSparse {
		return g, nil
	}
	patterns, err := os.ReadFile(filepath.Join(m.checkout.GitDir, sparsePatterns))
	if err != nil {
		return g, err
	}
	lines := []string{string(patterns)}
	for _, work := range []Work{m.From, m.To} {
		edits, err := g.edits(ctx, work.Index, work.Files)
		if err != nil {
			return g, err
		}
		for _, edit := range edits {
			lines = append(lines, strings.ReplaceAll(LiteralPattern(edit.Path), " ", `\ `))
		}
	}
	gitDir := m.file("sparse")
	err = errors.Join(os.MkdirAll(filepath.Join(gitDir, "info"), 0o700), writeFiles(gitDir, map[string]string{
		"HEAD": string(m.From.Head) + "\n", "commondir": repo.CommonDir, sparsePatterns: strings.Join(lines, "\n") + "\n",
	}))
	return g.with("--git-dir", gitDir, "-c", "core.sparseCheckoutCone=false"), err
}
