package gitops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/state/safefs"
)

// Tip is a commit, with the name of the ref or file in a git folder that points at it.
type Tip struct {
	Name string `json:"name"`
	ID   OID    `json:"commit"`
}

// Tips is the commits that are lost when a git folder is deleted, unless they are reachable from somewhere else.
type Tips struct {
	// Named are the commits of HEAD, a ref, the stash or an operation in progress.
	Named []Tip
	// Incidental are the commits known only from a reflog, or from a tag, which may have been fetched.
	Incidental []Tip
}

func (t *Tips) addNamed(name string, ids []OID) {
	for _, id := range ids {
		t.Named = append(t.Named, Tip{Name: name, ID: id})
	}
}

// WorktreeTips returns the commits that a linked worktree's git folder refers to, apart from its branch. It
// reads the files instead of starting git, because a container may have written them, and because they usually
// name no commit.
func (c Checkout) WorktreeTips(ctx context.Context) (Tips, error) {
	if _, err := os.Lstat(filepath.Join(c.GitDir, "reftable")); err == nil && c.hardening == nil {
		return c.reftableTips(ctx)
	}
	var tips Tips
	names := []string{"HEAD", "MERGE_HEAD", "MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"}
	err := filepath.WalkDir(filepath.Join(c.GitDir, "refs"), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, strings.TrimPrefix(file, c.GitDir+"/"))
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return tips, err
	}
	for _, name := range names {
		ids, err := c.commitsInFile(name)
		if err != nil {
			return tips, err
		}
		tips.addNamed(name, ids)
	}
	moves, err := c.readLines("logs/HEAD")
	tips.Incidental = DetachedTips(moves, len(tips.Named) > 0 && tips.Named[0].Name == "HEAD")
	return tips, err
}

// reftableTips is WorktreeTips for a repository that stores refs in a reftable, which only git can read.
func (c Checkout) reftableTips(ctx context.Context) (Tips, error) {
	refs, err := listRefs(ctx, c.metadata(), "refs/worktree/", "refs/bisect/", "refs/rewritten/")
	if err != nil {
		return Tips{}, err
	}
	head, err := c.Head(ctx)
	if err != nil || head == "" {
		return Tips{Named: refs}, err
	}
	branch, err := c.Branch(ctx)
	if err != nil {
		return Tips{}, err
	}
	out, err := c.metadata().run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=- %H%x09%gs", "HEAD", "--")
	moves := splitOutput(out, "\n")
	slices.Reverse(moves)
	return Tips{Named: append([]Tip{{Name: "HEAD", ID: head}}, refs...), Incidental: DetachedTips(moves, branch == "")}, err
}

// DetachedTips returns the commits that HEAD pointed at while it was detached. moves is HEAD's reflog, oldest
// first, and detached says whether HEAD is detached at present. The other commits in moves are also in a
// branch's reflog, which outlives the worktree.
func DetachedTips(moves []string, detached bool) []Tip {
	var tips []Tip
	for _, move := range slices.Backward(moves) {
		header, message, _ := strings.Cut(move, "\t")
		fields := strings.Fields(header)
		if detached && len(fields) > 1 && OID(fields[1]).IsFull() {
			tips = append(tips, Tip{Name: "reflog", ID: OID(fields[1])})
		}
		if rest, ok := strings.CutPrefix(message, "checkout: moving from "); ok {
			from, _, _ := strings.Cut(rest, " ")
			detached = OID(from).IsFull()
		}
	}
	return tips
}

// RepositoryTips returns all the tips of a nested repository, and separately the commits that it is known to
// have fetched from a remote.
func (c Checkout) RepositoryTips(ctx context.Context) (tips Tips, fetched []OID, err error) {
	g, done, err := c.withoutFiles().open(ctx)
	if err != nil {
		return tips, nil, err
	}
	defer done()
	refs, err := listRefs(ctx, g)
	if err != nil {
		return tips, nil, err
	}
	detached, err := c.commitsInFile("HEAD")
	if err != nil {
		return tips, nil, err
	}
	tips.addNamed("HEAD", detached)
	moves, err := c.readLines("logs/HEAD")
	if err != nil {
		return tips, nil, err
	}
	tips.Incidental = DetachedTips(moves, len(detached) > 0)
	// A submodule's commit is often fetched by its ID, so only FETCH_HEAD names it.
	if fetched, err = c.commitsInFile("FETCH_HEAD"); err != nil {
		return tips, nil, err
	}
	for _, move := range moves { // no remote-tracking branch names the clone of a tag, or an earlier FETCH_HEAD
		if fields := strings.Fields(move); strings.Contains(move, "\tclone: from ") || strings.HasSuffix(move, " to FETCH_HEAD") {
			if OID(fields[1]).IsFull() {
				fetched = append(fetched, OID(fields[1]))
			}
		}
	}
	linked, err := c.linkedTips(ctx)
	if err != nil {
		return tips, nil, err
	}
	tips.Named = append(tips.Named, linked...)
	for _, ref := range refs {
		switch {
		case strings.HasPrefix(ref.Name, "refs/remotes/"), strings.HasPrefix(ref.Name, "refs/prefetch/"):
			fetched = append(fetched, ref.ID)
		case strings.HasPrefix(ref.Name, "refs/tags/"):
			tips.Incidental = append(tips.Incidental, ref)
		case ref.Name == "refs/stash":
			out, err := g.run(ctx, "rev-list", "--walk-reflogs", ref.Name, "--")
			if err != nil {
				return tips, nil, err
			}
			tips.addNamed("stash", append(parseOIDs(out), ref.ID))
		default:
			tips.Named = append(tips.Named, ref)
		}
	}
	return tips, fetched, nil
}

// linkedTips returns the named tips of a nested repository's linked worktrees, wherever their folders are.
func (c Checkout) linkedTips(ctx context.Context) (named []Tip, _ error) {
	entries, _ := os.ReadDir(filepath.Join(c.GitDir, "worktrees")) // most have none
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		tips, err := Checkout{GitDir: filepath.Join(c.GitDir, "worktrees", entry.Name()), hardening: &hardening{}}.WorktreeTips(ctx)
		if err != nil {
			return nil, err
		}
		for _, tip := range tips.Named {
			named = append(named, Tip{Name: "worktrees/" + entry.Name() + "/" + tip.Name, ID: tip.ID})
		}
	}
	return named, nil
}

func listRefs(ctx context.Context, g git, prefixes ...string) ([]Tip, error) {
	const format = "--format=%(refname) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)"
	out, err := g.run(ctx, append([]string{"for-each-ref", format}, prefixes...)...)
	var refs []Tip
	for _, line := range splitOutput(out, "\n") {
		name, id, _ := strings.Cut(line, " ")
		refs = append(refs, Tip{Name: name, ID: OID(id)})
	}
	return refs, err
}

// Unheld returns the commits that are reachable from tips but not from held, each mapped to its parents. If
// byRefs is set, it also leaves out those that are reachable from a branch, a tag or a remote-tracking branch.
// It ignores any of tips and held that the repository lacks.
func (c Checkout) Unheld(ctx context.Context, tips, held []OID, byRefs bool) (map[OID][]OID, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	args := []string{"rev-list", "--parents", "--ignore-missing", "--stdin"}
	if byRefs {
		args = append(args, "--not", "--branches", "--tags", "--remotes")
	}
	out, err := c.withoutFiles().query(ctx, oidLines("", tips)+oidLines("^", held), args...)
	parents := map[OID][]OID{}
	for _, line := range splitOutput(out, "\n") {
		ids := parseOIDs(line)
		parents[ids[0]] = ids[1:]
	}
	return parents, err
}

// commitsInFile returns the commits that begin the lines of a file in the git folder.
func (c Checkout) commitsInFile(name string) ([]OID, error) {
	lines, err := c.readLines(name)
	var ids []OID
	for _, line := range lines {
		if word, _, _ := strings.Cut(line, "\t"); OID(word).IsFull() {
			ids = append(ids, OID(word))
		}
	}
	return ids, err
}

// readLines reads a file in the git folder, without following a link out of that folder. A file that is missing
// or not regular has no lines.
func (c Checkout) readLines(name string) ([]string, error) {
	data, err := safefs.ReadFileIn(c.GitDir, name, 64<<20)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, safefs.ErrNotRegular) {
		return nil, nil
	}
	return splitOutput(string(data), "\n"), err
}
