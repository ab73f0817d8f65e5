package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"fr/runner"
)

// History reads and merges a repository's objects through a throwaway bare
// repository that borrows them. That one has no config, attributes, grafts,
// replacements or remotes, so nothing can steer a result, run a driver or fetch
// a missing object, and whatever a merge writes goes with it.
type History struct {
	git git
	// Shallow is set when a commit without parents may only seem to have none.
	Shallow bool
}

var fullOID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// OpenHistory returns a History in which to work on the given commits. Close it after use.
func (r *Repo) OpenHistory(commit OID, others ...OID) (*History, error) {
	for _, id := range append([]OID{commit}, others...) {
		if !fullOID.MatchString(string(id)) {
			return nil, fmt.Errorf("%q is not the full name of a commit", id)
		}
	}
	format := "sha1"
	if len(commit) == 64 {
		format = "sha256"
	}
	shallow, err := os.ReadFile(filepath.Join(r.CommonDir, "shallow"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string]string{
		"HEAD": "ref: refs/heads/unborn\n",
		"config": "[core]\nrepositoryFormatVersion = 1\nbare = true\nattributesFile = /dev/null\ncompression = 0\nfsync = none\n" +
			"[extensions]\nobjectFormat = " + format + "\n[fastimport]\nunpackLimit = 0\n",
		"objects/info/alternates": filepath.Join(r.CommonDir, "objects") + "\n",
	}
	if len(shallow) > 0 {
		files["shallow"] = string(shallow)
	}

	dir, err := os.MkdirTemp("", "fr-history-")
	if err != nil {
		return nil, err
	}
	h := &History{Shallow: len(shallow) > 0, git: git{dir: dir, flags: []string{"--git-dir", ".", "--literal-pathspecs"}, env: []string{
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=", "GIT_ATTR_NOSYSTEM=1",
	}}}
	err = errors.Join(os.Mkdir(filepath.Join(dir, "refs"), 0o700), os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o700))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Close discards everything that was written through h.
func (h *History) Close() { _ = os.RemoveAll(h.git.dir) }

// HasCommit reports whether id is the full name of a commit that is present.
func (h *History) HasCommit(ctx context.Context, id OID) (bool, error) {
	if !fullOID.MatchString(string(id)) {
		return false, nil
	}
	out, err := h.git.feed(ctx, string(id)+"\n", "cat-file", "--batch-check=%(objecttype)")
	return out == "commit\n", err
}

// MergeBases returns the best common ancestors of a commit and a merge of all
// the others: the commit itself when one of them descends from it.
func (h *History) MergeBases(ctx context.Context, commit OID, others ...OID) ([]OID, error) {
	args := []string{"merge-base", "--all", "--end-of-options", string(commit)}
	for _, other := range others {
		args = append(args, string(other))
	}
	out, err := h.git.run(ctx, args...)
	// git also exits with 1 when it could not read a commit, and then says so.
	if failure, ok := errors.AsType[*runner.Failure](err); ok && runner.Exited(err, 1) && failure.Output == "" {
		return nil, nil
	}
	return objectNames(out), err
}

// Commit is what History tells of a commit.
type Commit struct {
	ID      OID
	Parents []OID
	// Committed is in seconds since the epoch.
	Committed int64
	// Authorship is the author, their date and the subject, which a rebase keeps.
	Authorship string
}

// Commits lists the commits that are reachable from some of include and from
// none of exclude, each after its parents.
func (h *History) Commits(ctx context.Context, include, exclude []OID) ([]Commit, error) {
	var input strings.Builder
	for _, id := range include {
		input.WriteString(string(id) + "\n")
	}
	for _, id := range exclude {
		input.WriteString("^" + string(id) + "\n")
	}
	return h.list(ctx, input.String(), "--topo-order", "--reverse")
}

// Commit describes one commit.
func (h *History) Commit(ctx context.Context, id OID) (Commit, error) {
	commits, err := h.list(ctx, string(id)+"\n", "--max-count=1")
	if err != nil {
		return Commit{}, err
	}
	if len(commits) == 0 {
		return Commit{}, fmt.Errorf("%s is not a commit", id)
	}
	return commits[0], nil
}

func (h *History) list(ctx context.Context, revisions string, options ...string) ([]Commit, error) {
	out, err := h.git.feed(ctx, revisions,
		append([]string{"rev-list", "--no-commit-header", "--format=%H%x00%P%x00%ct%x00%ae %at %s", "--stdin"}, options...)...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for _, line := range records(out, "\n") {
		fields := strings.SplitN(line, "\x00", 4)
		if len(fields) != 4 {
			return nil, fmt.Errorf("git described a commit as %q", line)
		}
		committed, _ := strconv.ParseInt(fields[2], 10, 64) // old imports have commits without a date
		commits = append(commits, Commit{ID: OID(fields[0]), Parents: objectNames(fields[1]), Committed: committed, Authorship: fields[3]})
	}
	return commits, nil
}

func objectNames(text string) []OID {
	var ids []OID
	for id := range strings.FieldsSeq(text) {
		ids = append(ids, OID(id))
	}
	return ids
}

// Entry is a file, link or submodule in a tree. The zero value stands for none.
type Entry struct {
	Mode string
	ID   OID
}

// Exists reports whether there is an entry.
func (e Entry) Exists() bool { return e != Entry{} }

// Regular reports whether it is an ordinary file, executable or not.
func (e Entry) Regular() bool { return strings.HasPrefix(e.Mode, "100") }

// Entries returns what a commit has at those paths, and perhaps at others.
func (h *History) Entries(ctx context.Context, commit OID, paths []string) (map[string]Entry, error) {
	entries := map[string]Entry{}
	if len(paths) == 0 {
		return entries, nil
	}
	out, err := h.git.run(ctx, append([]string{"ls-tree", "-r", "-z", string(commit)}, narrowTo(paths)...)...)
	if err != nil {
		return nil, err
	}
	for _, record := range records(out, "\x00") {
		description, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(description)
		if len(fields) != 3 {
			return nil, fmt.Errorf("git described a file as %q", record)
		}
		entries[path] = Entry{Mode: fields[0], ID: OID(fields[2])}
	}
	return entries, nil
}

// narrowTo gives up on a long list, which could overflow the command line and
// costs git more to match than it saves.
func narrowTo(paths []string) []string {
	const mostPaths = 64
	if len(paths) > mostPaths {
		return nil
	}
	return append([]string{"--"}, paths...)
}

// Comparison is a commit and the one to compare it with. With no From, that is
// its parents, and a merge yields only the paths that differ from all of them.
type Comparison struct{ From, To OID }

// Edit is how one path differs. For a merge, Before is the first parent's.
type Edit struct {
	Path string
	// RenamedFrom, when set, is the path at which Before stood.
	RenamedFrom   string
	Before, After Entry
}

// Edits makes comparisons, each to a different commit, and returns them by that
// commit. Given paths, it may leave out the others.
func (h *History) Edits(ctx context.Context, comparisons []Comparison, paths []string) (map[OID][]Edit, error) {
	return h.compare(ctx, comparisons, append([]string{"--no-renames"}, narrowTo(paths)...))
}

// EditsAndRenames is Edits for all paths, with renames found.
func (h *History) EditsAndRenames(ctx context.Context, comparisons []Comparison) (map[OID][]Edit, error) {
	return h.compare(ctx, comparisons, []string{"--find-renames"})
}

func (h *History) compare(ctx context.Context, comparisons []Comparison, options []string) (map[OID][]Edit, error) {
	edits := map[OID][]Edit{}
	if len(comparisons) == 0 {
		return edits, nil
	}
	var input strings.Builder
	for _, c := range comparisons {
		input.WriteString(strings.TrimSpace(string(c.To+" "+c.From)) + "\n")
	}
	out, err := h.git.feed(ctx, input.String(), append([]string{
		"diff-tree", "--stdin", "--always", "--root", "-r", "-c", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none",
	}, options...)...)
	if err != nil {
		return nil, err
	}
	var commit OID
	for rest := records(out, "\x00"); len(rest) > 0; {
		if !strings.HasPrefix(rest[0], ":") {
			commit, rest = OID(rest[0]), rest[1:]
			edits[commit] = nil
			continue
		}
		var edit Edit
		if edit, rest, err = cutEdit(rest); err != nil {
			return nil, err
		}
		edits[commit] = append(edits[commit], edit)
	}
	// diff-tree passes over a commit that it can't read, and still succeeds.
	for _, c := range comparisons {
		if _, compared := edits[c.To]; !compared {
			return nil, fmt.Errorf("git could not compare commit %s", c.To)
		}
	}
	return edits, nil
}

// cutEdit reads one edit in the raw format: a colon for each parent, the modes
// and then the names on each side, a status, and one path or two.
func cutEdit(output []string) (edit Edit, rest []string, err error) {
	description := strings.TrimLeft(output[0], ":")
	sides := len(output[0]) - len(description) + 1
	fields := strings.Fields(description)
	length := 2
	if sides == 2 && strings.Contains(description, " R") {
		length = 3
	}
	if len(fields) != 2*sides+1 || len(output) < length {
		return edit, nil, fmt.Errorf("git described a change as %q", output[0])
	}
	entry := func(side int) Entry {
		if fields[side] == "000000" {
			return Entry{}
		}
		return Entry{Mode: fields[side], ID: OID(fields[sides+side])}
	}
	edit = Edit{Path: output[length-1], Before: entry(0), After: entry(sides - 1)}
	if length == 3 {
		edit.RenamedFrom = output[1]
	}
	return edit, output[length:], nil
}
