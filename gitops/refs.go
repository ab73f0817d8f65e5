package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fr/runner"
)

// OID is the full name of a git object. The zero value stands for none.
type OID string

// Short is the abbreviation to show people.
func (id OID) Short() string { return string(id[:min(len(id), 10)]) }

const (
	localPrefix  = "refs/heads/"
	originPrefix = "refs/remotes/origin/"
)

// LocalRef is the full name of a local branch.
func LocalRef(branch string) string { return localPrefix + branch }

// OriginRef is the full name of the last-fetched copy of origin's branch.
func OriginRef(branch string) string { return originPrefix + branch }

// ValidRefName reports whether git accepts refs/heads/<branch> as a name.
func ValidRefName(ctx context.Context, branch string) (bool, error) {
	err := git{dir: "/"}.do(ctx, "check-ref-format", LocalRef(branch))
	if runner.Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// Branches is a repository's branches at one moment, by their short names.
type Branches struct {
	Local map[string]OID
	// Origin is as last fetched.
	Origin map[string]OID
	// OriginDefault is where origin/HEAD points, or "".
	OriginDefault string
}

// Branches lists the local and the last-fetched branches.
func (r *Repo) Branches(ctx context.Context) (Branches, error) {
	branches := Branches{Local: map[string]OID{}, Origin: map[string]OID{}}
	out, err := r.git().run(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", localPrefix, originPrefix)
	if err != nil {
		return branches, err
	}
	for _, line := range splitOutput(out, "\n") {
		id, rest, _ := strings.Cut(line, " ")
		ref, target, _ := strings.Cut(rest, " ")
		if name, local := strings.CutPrefix(ref, localPrefix); local {
			branches.Local[name] = OID(id)
		} else if ref == OriginRef("HEAD") {
			branches.OriginDefault = strings.TrimPrefix(target, originPrefix)
		} else {
			branches.Origin[strings.TrimPrefix(ref, originPrefix)] = OID(id)
		}
	}
	return branches, nil
}

// BranchTip returns the commit of a local branch, or "" when there is no such branch.
func (r *Repo) BranchTip(ctx context.Context, branch string) (OID, error) {
	tip, err := r.git().optional(ctx, "rev-parse", "--quiet", "--verify", LocalRef(branch))
	return OID(tip), err
}

// Resolve returns the commit that a revision names, or "" when it names none.
// HEAD is that of the checkout from which the repository was found.
func (r *Repo) Resolve(ctx context.Context, revision string) (OID, error) {
	here := git{dir: r.Here.GitDir, flags: []string{"--git-dir", r.Here.GitDir}}
	// Two steps, since in ":/text^{commit}" the suffix would be part of the text.
	object, err := here.optional(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
	if err != nil || object == "" || strings.HasPrefix(object, "^") {
		return "", err
	}
	commit, err := here.optional(ctx, "rev-parse", "--quiet", "--verify", object+"^{commit}")
	return OID(commit), err
}

// Divergence counts the commits that only ours has, and those that only theirs has.
func (r *Repo) Divergence(ctx context.Context, ours, theirs OID) (ahead, behind int, err error) {
	out, err := r.git().line(ctx, "rev-list", "--left-right", "--count", string(ours+"..."+theirs), "--")
	if err == nil {
		_, err = fmt.Sscan(out, &ahead, &behind)
	}
	return ahead, behind, err
}

// Descends reports whether a commit is ancestor or has it in its history. One
// that is not here is nobody's ancestor, and has none.
func (r *Repo) Descends(ctx context.Context, commit, ancestor OID) (bool, error) {
	if commit == "" || ancestor == "" || commit == ancestor {
		return commit != "" && commit == ancestor, nil
	}
	if missing, err := r.Store().Missing(ctx, []OID{commit, ancestor}); err != nil || missing[commit] || missing[ancestor] {
		return false, err
	}
	err := r.git().do(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
	if runner.Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// CreatedFrom starts the first message in a branch's reflog.
const CreatedFrom = "branch: Created from "

// CreateBranch makes a branch without an upstream, and fails if one exists. from
// is the name of the commit, for the reflog.
func (r *Repo) CreateBranch(ctx context.Context, branch string, at OID, from string) error {
	if err := r.checkBranchPaths(branch); err != nil {
		return err
	}
	return r.git().do(ctx, "update-ref", "--create-reflog", "--no-deref", "-m", CreatedFrom+from, LocalRef(branch), string(at), "")
}

// DeleteBranch deletes a branch only if it is still at the given commit.
func (r *Repo) DeleteBranch(ctx context.Context, branch string, at OID) error {
	return r.git().do(ctx, "update-ref", "-d", LocalRef(branch), string(at))
}

// Track makes origin's branch of the same name the upstream.
func (r *Repo) Track(ctx context.Context, branch string) error {
	refspecs, err := r.git().optional(ctx, "config", "--get-all", "remote.origin.fetch")
	if err != nil {
		return err
	}
	// git resolves an upstream only through a fetch refspec, which a
	// single-branch or bare clone lacks.
	if !slices.ContainsFunc(strings.Split(refspecs, "\n"), func(spec string) bool { return refspecFetches(spec, branch) }) {
		if err := r.git().do(ctx, "config", "--local", "--add", "remote.origin.fetch", trackingRefspec(branch)); err != nil {
			return err
		}
	}
	if err := r.git().do(ctx, "config", "--local", "--replace-all", "branch."+branch+".remote", "origin"); err != nil {
		return err
	}
	return r.git().do(ctx, "config", "--local", "--replace-all", "branch."+branch+".merge", LocalRef(branch))
}

// Untrack undoes Track.
func (r *Repo) Untrack(ctx context.Context, branch string) error {
	const notSet = 5
	for _, setting := range [][]string{
		{"branch." + branch + ".remote"},
		{"branch." + branch + ".merge"},
		{"--fixed-value", "remote.origin.fetch", trackingRefspec(branch)},
	} {
		err := r.git().do(ctx, append([]string{"config", "--local", "--unset-all"}, setting...)...)
		if err != nil && !runner.Exited(err, notSet) {
			return err
		}
	}
	return nil
}

// trackingRefspec is a pattern because an exact refspec would fail every
// `git fetch` once the branch is deleted on origin.
func trackingRefspec(branch string) string {
	return "+" + LocalRef(branch) + "*:" + OriginRef(branch) + "*"
}

func refspecFetches(refspec, branch string) bool {
	source, destination, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
	if destination == "" {
		return false
	}
	before, after, pattern := strings.Cut(source, "*")
	if !pattern {
		return source == LocalRef(branch)
	}
	rest, ok := strings.CutPrefix(LocalRef(branch), before)
	return ok && strings.HasSuffix(rest, after)
}

// LikelyDefaults lists the names that origin's default branch may have, the most likely first.
// It is for when origin does not say, or can't be asked.
func (b Branches) LikelyDefaults() []string {
	return slices.DeleteFunc([]string{b.OriginDefault, "main", "master"}, func(name string) bool { return name == "" })
}

// DefaultAmong returns the first of LikelyDefaults that tips has, and its commit. Both are "" if it has none.
func (b Branches) DefaultAmong(tips map[string]OID) (string, OID) {
	for _, name := range b.LikelyDefaults() {
		if tips[name] != "" {
			return name, tips[name]
		}
	}
	return "", ""
}
