package gitops

import (
	"context"
	"slices"
	"strings"

	"fr/runner"
)

// BranchRef returns the full name of the local or remote-tracking branch that a revision names, or "" if it names anything else. HEAD
// means the branch that Here is on.
func (r *Repo) BranchRef(ctx context.Context, revision string) (string, error) {
	here := git{dir: r.Here.GitDir, flags: []string{"--git-dir", r.Here.GitDir}}
	ref, err := here.optional(ctx, "rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	if !strings.HasPrefix(ref, localPrefix) && !strings.HasPrefix(ref, "refs/remotes/") {
		ref = ""
	}
	return ref, err
}

// PastTips returns the commits that an existing ref has pointed at, the newest first, as far as its reflog goes.
func (r *Repo) PastTips(ctx context.Context, ref string) ([]OID, error) {
	out, err := r.git().run(ctx, "rev-list", "--walk-reflogs", "--max-count=500", ref, "--")
	return parseOIDs(out), err
}

// RenamedTo returns the local branch that once had the given name, or "".
func (r *Repo) RenamedTo(ctx context.Context, old string) (string, error) {
	out, err := r.git().run(ctx, "log", "--walk-reflogs", "--branches", "--no-show-signature", "--no-notes", "--no-color", "--max-count=1",
		"--fixed-strings", "--grep-reflog=Branch: renamed "+LocalRef(old)+" to ", "--format=%gD", "--")
	ref, _, _ := strings.Cut(out, "@{")
	return strings.TrimPrefix(ref, localPrefix), err
}

// ForkPoints returns the newest commits in the history of tip that any of the others has too. None descends from another. Those of the
// others that the repository lacks are ignored.
func (r *Repo) ForkPoints(ctx context.Context, tip OID, others ...OID) ([]OID, error) {
	others = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(others))), func(id OID) bool { return !id.IsFull() })
	missing, err := r.Store().Missing(ctx, others)
	others = slices.DeleteFunc(others, func(id OID) bool { return missing[id] })
	if err != nil || len(others) == 0 {
		return nil, err
	}
	args := []string{"merge-base", "--all", string(tip)}
	for _, other := range others {
		args = append(args, string(other))
	}
	out, err := r.git().run(ctx, args...)
	if runner.Exited(err, 1) {
		return nil, nil
	}
	return parseOIDs(out), err
}

// CommitsOnlyIn returns the commits that are reachable from tip and from none of the others, each after its parents. It ignores a
// zero OID among the others.
func (r *Repo) CommitsOnlyIn(ctx context.Context, tip OID, others ...OID) ([]Commit, error) {
	others = slices.DeleteFunc(slices.Clone(others), func(id OID) bool { return id == "" })
	return (&History{git: r.git().with("-c", "i18n.logOutputEncoding=UTF-8")}).Commits(ctx, []OID{tip}, others)
}

// IsOnMainline reports whether an ancestor of tip is in its first-parent history.
func (r *Repo) IsOnMainline(ctx context.Context, tip, ancestor OID) (bool, error) {
	out, err := r.git().run(ctx, "rev-list", "--first-parent", "--parents", string(tip), "^"+string(ancestor), "--")
	lines := splitOutput(out, "\n")
	if len(lines) == 0 {
		return err == nil, err
	}
	oldest := parseOIDs(lines[len(lines)-1])
	return len(oldest) > 1 && oldest[1] == ancestor, err
}

// PickedInto returns those commits of other that a local branch has a copy of, with the same patch.
func (r *Repo) PickedInto(ctx context.Context, branch string, other OID) (picked []OID, err error) {
	out, err := r.git().run(ctx, "rev-list", "--cherry-mark", "--right-only", "--no-merges", LocalRef(branch)+"..."+string(other), "--")
	for _, line := range splitOutput(out, "\n") {
		if id, isPicked := strings.CutPrefix(line, "="); isPicked {
			picked = append(picked, OID(id))
		}
	}
	return picked, err
}

// Subject returns the first line of the commit's message.
func (c Commit) Subject() string {
	fields := strings.SplitN(c.Authorship, " ", 3)
	return fields[len(fields)-1]
}

// Authored returns the author's email and date, which a rebase and an amend both preserve.
func (c Commit) Authored() string { return strings.TrimSuffix(c.Authorship, c.Subject()) }

// SameFiles reports whether two commits have the same tree.
func (r *Repo) SameFiles(ctx context.Context, a, b OID) (bool, error) {
	return r.git().test(ctx, "diff-tree", "--quiet", "--ignore-submodules=none", string(a), string(b))
}
