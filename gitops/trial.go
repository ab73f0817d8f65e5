package gitops

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/state/safefs"
)

// Trial is a temporary History in which uncommitted work becomes trees, so that git can compare and merge it. Nothing is written to the
// repository. It is safe for concurrent use.
type Trial struct {
	history *History
	repo    *Repo
	format  ObjectFormat
}

// OpenTrial returns an empty Trial. commit is any commit of the repository. Call Close to delete it.
func (r *Repo) OpenTrial(commit OID) (*Trial, error) {
	history, err := r.OpenHistory(commit)
	if err != nil {
		return nil, err
	}
	if err := writeOnce(filepath.Join(history.git.dir, "info", "attributes"), r.TrialAttributes()); err != nil {
		history.Close()
		return nil, err
	}
	return &Trial{history: history, repo: r, format: commit.Format()}, nil
}

// TrialAttributes returns the attributes that apply in a Trial: those at the top of the base checkout, and then the repository's own. A
// Trial has no settings, so only git's built-in drivers have an effect, such as merge=union.
func (r *Repo) TrialAttributes() string {
	const limit = 1 << 20
	shared, _ := safefs.ReadFileIn(r.git().dir, ".gitattributes", limit) // git too goes on without a file that it can't read
	own, _ := safefs.ReadFileIn(r.CommonDir, "info/attributes", limit)
	return string(shared) + "\n" + string(own)
}

// Close deletes everything that was written.
func (t *Trial) Close() { t.history.Close() }

func (t *Trial) objects() string { return filepath.Join(t.history.git.dir, "objects") }

// Borrow lets the Trial read the objects in another folder too.
func (t *Trial) Borrow(objects string) error {
	return writeText(filepath.Join(t.objects(), "info", "alternates"), os.O_APPEND, objects+"\n")
}

// Store returns the Trial as a Checkout, for the methods that need no working tree.
func (t *Trial) Store() Checkout { return t.history.Store() }

// FindCommits returns the commit for each full or abbreviated name, and leaves out the names that have none.
func (t *Trial) FindCommits(ctx context.Context, names []OID) (map[OID]OID, error) {
	commits := map[OID]OID{}
	if len(names) == 0 {
		return commits, nil
	}
	out, err := t.history.git.feed(ctx, oidLines("", names), "cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)")
	for i, line := range splitOutput(out, "\n") {
		if id, isCommit := strings.CutSuffix(line, " commit"); isCommit && i < len(names) {
			commits[names[i]] = OID(id)
		}
	}
	return commits, err
}

// Draft is a state of the files, with the commit that it follows.
type Draft struct{ Tree, Parent OID }

// Trees returns the tree of each commit.
func (t *Trial) Trees(ctx context.Context, commits ...OID) (map[OID]OID, error) {
	trees := map[OID]OID{}
	if len(commits) == 0 {
		return trees, nil
	}
	out, err := t.history.git.feed(ctx, oidLines("", commits), "rev-list", "--no-walk", "--no-commit-header", "--format=%H %T", "--stdin")
	for pair := range slices.Chunk(parseOIDs(out), 2) {
		trees[pair[0]] = pair[len(pair)-1]
	}
	return trees, err
}

// Commit stores a draft as a commit. The same draft always gives the same commit. It writes the loose object itself, because `git
// commit-tree` would take a process for each side of each merge.
func (t *Trial) Commit(v Draft) (OID, error) {
	const person = "fr <fr@localhost> 4102444800 +0000" // later than its parent, which keeps git's search for a merge base short
	text := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter %[3]s\n\n", v.Tree, v.Parent, person)
	object := fmt.Appendf(nil, "commit %d\x00%s", len(text), text)
	sum := sha1.New()
	if t.format == SHA256 {
		sum = sha256.New()
	}
	_, _ = sum.Write(object)
	id := hex.EncodeToString(sum.Sum(nil))
	path := filepath.Join(t.objects(), id[:2], id[2:])
	if exists, err := safefs.Exists(path); exists || err != nil {
		return OID(id), err
	}
	var stored bytes.Buffer
	writer, _ := zlib.NewWriterLevel(&stored, zlib.NoCompression) // fails only for an unknown level
	_, _ = writer.Write(object)
	_ = writer.Close()
	return OID(id), safefs.File{Data: stored.Bytes(), SkipSync: true}.Write(path)
}

// Uncommitted says which paths of a checkout differ from its commit.
type Uncommitted struct {
	// Written are read from the working tree, through their filters.
	Written []string
	Deleted []string
	// StandIns maps a path to the content that takes the place of its file, which is not read.
	StandIns map[string][]byte
}

// Snapshot returns the tree that `git add --all` and `git commit` would make in a checkout, if no flag in the index hid an edit. It works
// on a copy of the index, and so takes no lock.
func (t *Trial) Snapshot(ctx context.Context, c Checkout, work Uncommitted) (OID, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	dir, err := os.MkdirTemp(t.history.git.dir, "snapshot-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }() // Close removes what stays
	index := filepath.Join(dir, "index")
	if err := copyIndex(filepath.Join(c.GitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("copy the index of %s: %w", c.Dir, err)
	}
	g = g.lowMemory().withIndex(index).withEnv("GIT_OBJECT_DIRECTORY="+t.objects()).with(
		"-c", "core.safecrlf=false", "-c", "core.fsync=none", "-c", "core.looseCompression=0", "-c", "pack.compression=0",
		"-c", "core.checkStat=default", "-c", "core.trustCtime=true", "-c", "core.ignoreStat=false", "-c", "index.skipHash=true",
		"-c", "lfs.storage="+filepath.Join(dir, "lfs"))
	unchecked, err := c.findUnchecked(ctx, g)
	if err != nil {
		return "", err
	}
	if err := unchecked.clearFlags(ctx, g); err != nil {
		return "", err
	}
	entries, err := t.storeStandIns(ctx, dir, work.StandIns)
	if err != nil {
		return "", err
	}
	for _, name := range work.Deleted { // mode 0 deletes the path; the id only needs the right length
		entries = append(entries, fmt.Sprintf("0 %s\t%s", strings.Repeat("00", t.format.NewBlob(0).Size()), name))
	}
	if len(entries) > 0 {
		if _, err := g.feed(ctx, nulTerminated(entries), "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
	}
	if len(work.Written) > 0 {
		if _, err := g.feed(ctx, nulTerminated(work.Written),
			"update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	tree, err := g.line(ctx, "write-tree", "--missing-ok") // otherwise a partial clone would fetch what it lacks
	return OID(tree), err
}

// storeStandIns stores the contents as blobs, by way of files in dir, and returns their entries for `update-index --index-info`.
func (t *Trial) storeStandIns(ctx context.Context, dir string, standIns map[string][]byte) (entries []string, err error) {
	var names, files []string
	for name, content := range standIns {
		file := filepath.Join(filepath.Base(dir), fmt.Sprint(len(files)))
		if err := os.WriteFile(filepath.Join(t.history.git.dir, file), content, 0o600); err != nil {
			return nil, err
		}
		names, files = append(names, name), append(files, file)
	}
	if len(files) == 0 {
		return nil, nil
	}
	out, err := t.history.git.feed(ctx, strings.Join(files, "\n")+"\n", "hash-object", "-w", "--no-filters", "--stdin-paths")
	for i, id := range parseOIDs(out) {
		entries = append(entries, fmt.Sprintf("%s %s\t%s", ModeFile, id, names[i]))
	}
	return entries, err
}
