package gitops

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"fr/runner"
)

// HasCommit reports whether id is the full name of a commit that is present.
func (h *History) HasCommit(ctx context.Context, id OID) (bool, error) {
	if !id.IsFull() {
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
	return parseOIDs(out), err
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
	for _, line := range splitOutput(out, "\n") {
		fields := strings.SplitN(line, "\x00", 4)
		if len(fields) != 4 {
			return nil, fmt.Errorf("git described a commit as %q", line)
		}
		committed, _ := strconv.ParseInt(fields[2], 10, 64) // old imports have commits without a date
		commits = append(commits, Commit{ID: OID(fields[0]), Parents: parseOIDs(fields[1]), Committed: committed, Authorship: fields[3]})
	}
	return commits, nil
}

func parseOIDs(text string) []OID {
	var ids []OID
	for id := range strings.FieldsSeq(text) {
		ids = append(ids, OID(id))
	}
	return ids
}
