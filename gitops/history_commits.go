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

// MergeBases returns the best common ancestors of commit and a hypothetical merge of all the others. That is
// commit itself if one of the others descends from it.
func (h *History) MergeBases(ctx context.Context, commit OID, others ...OID) ([]OID, error) {
	args := []string{"merge-base", "--all", "--end-of-options", string(commit)}
	for _, other := range others {
		args = append(args, string(other))
	}
	out, err := h.git.run(ctx, args...)
	// Exit code 1 means that there is no merge base, unless git also printed that it could not read a commit.
	if failure, ok := errors.AsType[*runner.Failure](err); ok && runner.Exited(err, 1) && failure.Output == "" {
		return nil, nil
	}
	return parseOIDs(out), err
}

// Commit describes a commit in a History.
type Commit struct {
	ID      OID
	Parents []OID
	// Committed is in seconds since the epoch.
	Committed int64
	// Authorship is the author's email, the author date and the subject. A rebase preserves all three.
	Authorship string
}

// Commits lists the commits that are reachable from any of include and from none of exclude, each after its parents.
func (h *History) Commits(ctx context.Context, include, exclude []OID) ([]Commit, error) {
	return h.list(ctx, oidLines("", include)+oidLines("^", exclude), "--topo-order", "--reverse")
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
