package gitops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fr/runner"
)

// StoredCommit is a commit's content, as git stores it.
type StoredCommit struct {
	ID OID
	// Signed means that it has a signature, which was not verified.
	Signed bool

	parents                         []OID
	tree, author, encoding, message string
}

// SignsCommits reports whether commit.gpgsign is true.
func (r *Repo) SignsCommits(ctx context.Context) (bool, error) {
	value, err := r.git().optional(ctx, "config", "--type=bool", "--get", "commit.gpgsign")
	return value == "true", err
}

// Unpublished returns the commits that are reachable from tip and from no remote-tracking ref, each after its parents.
func (r *Repo) Unpublished(ctx context.Context, tip OID) ([]StoredCommit, error) {
	out, err := r.git().run(ctx, "rev-list", "--topo-order", "--reverse", string(tip), "--not", "--remotes", "--")
	if err != nil {
		return nil, err
	}
	return r.ReadCommits(ctx, parseOIDs(out)...)
}

// ReadCommits returns the content of the commits, in the same order.
func (r *Repo) ReadCommits(ctx context.Context, ids ...OID) ([]StoredCommit, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	out, err := r.git().feed(ctx, oidLines("", ids), "cat-file", "--batch", "--buffer")
	if err != nil {
		return nil, err
	}
	var commits []StoredCommit
	for _, id := range ids {
		header, rest, _ := strings.Cut(out, "\n")
		var size int
		if _, err := fmt.Sscanf(header, string(id)+" commit %d", &size); err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git has no commit %s: it answered %q", id, header)
		}
		commits, out = append(commits, parseStoredCommit(id, rest[:size])), rest[size+1:]
	}
	return commits, nil
}

func parseStoredCommit(id OID, content string) StoredCommit {
	headers, message, _ := strings.Cut(content, "\n\n")
	commit := StoredCommit{ID: id, message: message}
	for i, line := range strings.Split(headers, "\n") {
		// Git reads the tree, the parents and the author only in that order at the top, and ignores any such line below.
		switch name, value, _ := strings.Cut(line, " "); name {
		case "tree":
			commit.tree = cmp.Or(commit.tree, value)
		case "parent":
			if i == len(commit.parents)+1 {
				commit.parents = append(commit.parents, OID(value))
			}
		case "author":
			commit.author = cmp.Or(commit.author, value)
		case "encoding":
			commit.encoding = value
		case "gpgsig", "gpgsig-sha256":
			commit.Signed = true
		}
	}
	return commit
}

// Sign writes signed copies of commits, in which each must come after its parents, and returns the copies by the ID of
// their originals. A signed commit is copied only if one of its parents was. A copy has the same tree, author and
// message, and the user as its committer. If prompts is set, the signing program may ask for a passphrase.
//
// It moves no ref. The signing program starts in the base checkout, so a relative path names the operator's copy.
func (r *Repo) Sign(ctx context.Context, commits []StoredCommit, prompts bool) (map[OID]OID, error) {
	if err := r.checkObjectPaths(); err != nil {
		return nil, err
	}
	copies := map[OID]OID{}
	for _, commit := range commits {
		if commit.Signed && !slices.ContainsFunc(commit.parents, func(parent OID) bool { return copies[parent] != "" }) {
			continue
		}
		args := []string{"commit-tree", "--gpg-sign"}
		for _, parent := range commit.parents {
			args = append(args, "-p", string(cmp.Or(copies[parent], parent)))
		}
		name, rest, _ := strings.Cut(commit.author, "<")
		email, date, _ := strings.Cut(rest, "> ")
		command := r.git().with("-c", "i18n.commitEncoding="+cmp.Or(commit.encoding, "UTF-8")).
			withEnv("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE=@"+date).
			command(append(args, commit.tree)...)
		command.Stdin, command.Prompts = strings.NewReader(commit.message), prompts
		out, err := runner.Capture(ctx, command)
		if err != nil {
			return nil, err
		}
		copies[commit.ID] = OID(strings.TrimSpace(string(out.Stdout)))
	}
	return copies, nil
}

// ReplaceTip moves a branch only if it is still at from, and records the reason in its reflog.
func (r *Repo) ReplaceTip(ctx context.Context, branch string, from, to OID, reason string) error {
	if err := r.checkBranchPaths(branch); err != nil {
		return err
	}
	return r.git().finishing().
		do(ctx, "update-ref", "--create-reflog", "--no-deref", "-m", reason, LocalRef(branch), string(to), string(from))
}
