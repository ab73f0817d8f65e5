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

// Tip is a commit, and the name by which a git folder holds it.
type Tip struct {
	Name string `json:"name"`
	ID   OID    `json:"commit"`
}

// Tips is the commits that go when a git folder does, unless something else holds them.
type Tips struct {
	// Named are held by HEAD, a ref, the stash or an operation under way.
	Named []Tip
	// Incidental are known from a reflog, or from a tag, which may have been fetched.
	Incidental []Tip
}

// WorktreeTips returns what a linked worktree's git folder holds beside its
// branch. It reads the files itself: a container may have written them, and
// most often they name nothing.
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
		for _, id := range ids {
			tips.Named = append(tips.Named, Tip{Name: name, ID: id})
		}
	}
	moves, err := c.readLines("logs/HEAD")
	tips.Incidental = detachedTips(moves, len(tips.Named) > 0 && tips.Named[0].Name == "HEAD")
	return tips, err
}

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
	return Tips{Named: append([]Tip{{Name: "HEAD", ID: head}}, refs...), Incidental: detachedTips(moves, branch == "")}, err
}

// detachedTips picks from HEAD's reflog the commits that it was at while
// detached. The others are in the reflog of a branch, which stays.
func detachedTips(moves []string, detached bool) []Tip {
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

// RepositoryTips returns all that a nested repository holds, and the commits
// that it is known to have from a remote.
func (c Checkout) RepositoryTips(ctx context.Context) (tips Tips, fetched []OID, err error) {
	g, done, err := c.openStore(ctx)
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
	for _, id := range detached {
		tips.Named = append(tips.Named, Tip{Name: "HEAD", ID: id})
	}
	moves, err := c.readLines("logs/HEAD")
	if err != nil {
		return tips, nil, err
	}
	tips.Incidental = detachedTips(moves, len(detached) > 0)
	// A submodule's commit is often fetched by its name, into no ref.
	if fetched, err = c.commitsInFile("FETCH_HEAD"); err != nil {
		return tips, nil, err
	}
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
			for _, id := range append(parseOIDs(out), ref.ID) {
				tips.Named = append(tips.Named, Tip{Name: "stash", ID: id})
			}
		default:
			tips.Named = append(tips.Named, ref)
		}
	}
	return tips, fetched, nil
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

// Unheld returns, with its parents, each commit that the tips reach and that
// neither held nor, if byRefs, a branch or tag does. Missing commits are passed over.
func (c Checkout) Unheld(ctx context.Context, tips, held []OID, byRefs bool) (map[OID][]OID, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	g, done, err := c.openStore(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	args := []string{"rev-list", "--parents", "--ignore-missing", "--stdin"}
	if byRefs {
		args = append(args, "--not", "--branches", "--tags", "--remotes")
	}
	out, err := g.feed(ctx, oidLines("", tips)+oidLines("^", held), args...)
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

// readLines reads a file of the git folder, if it is there, and never one outside it.
func (c Checkout) readLines(name string) ([]string, error) {
	data, err := safefs.ReadFileIn(c.GitDir, name, 64<<20)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, safefs.ErrNotRegular) {
		return nil, nil
	}
	return splitOutput(string(data), "\n"), err
}
