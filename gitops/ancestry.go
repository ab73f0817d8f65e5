package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// Reaches reports whether a commit is HEAD or an ancestor of HEAD. It is false for a commit that the repository
// does not have.
func (c Checkout) Reaches(ctx context.Context, commit OID) (bool, error) {
	reaches, err := c.metadata().withEnv("LC_ALL=C").test(ctx, "merge-base", "--is-ancestor", "--end-of-options", string(commit), "HEAD")
	if failedWith(err, "Not a valid") {
		return false, nil
	}
	return reaches, err
}

// ForkPoint returns the merge base of two commits, or "" if they have none.
func (r *Repo) ForkPoint(ctx context.Context, a, b OID) (OID, error) {
	base, err := r.git().optional(ctx, "merge-base", string(a), string(b))
	return OID(base), err
}

// Divergence counts the commits that only ours has, and those that only theirs has.
func (r *Repo) Divergence(ctx context.Context, ours, theirs OID) (ahead, behind int, err error) {
	out, err := r.git().line(ctx, "rev-list", "--left-right", "--count", string(ours+"..."+theirs), "--")
	if err == nil {
		_, err = fmt.Sscan(out, &ahead, &behind)
	}
	return ahead, behind, err
}

// Descends reports whether commit equals ancestor or has it in its history. It is false if either is "", or if
// they differ and the repository lacks one of them.
func (r *Repo) Descends(ctx context.Context, commit, ancestor OID) (bool, error) {
	if commit == "" || ancestor == "" || commit == ancestor {
		return commit != "" && commit == ancestor, nil
	}
	if missing, err := r.Store().Missing(ctx, []OID{commit, ancestor}); err != nil || missing[commit] || missing[ancestor] {
		return false, err
	}
	return r.git().test(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
}

// CommitsOf lists the commits that some refs reach, and that none of except does. A ref or a commit that is missing counts for nothing.
func (r *Repo) CommitsOf(ctx context.Context, refs []string, except ...OID) (commits []OID, _ error) {
	except = slices.DeleteFunc(slices.Clone(except), func(id OID) bool { return id == "" })
	out, err := r.git().feed(ctx, strings.Join(refs, "\n")+"\n"+oidLines("^", except), "rev-list", "--ignore-missing", "--stdin")
	for _, id := range splitOutput(out, "\n") {
		commits = append(commits, OID(id))
	}
	return commits, err
}
