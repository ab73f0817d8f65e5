package gitops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
	return git{dir: "/"}.test(ctx, "check-ref-format", LocalRef(branch))
}

// Branches is a repository's branches at one moment, by their short names.
type Branches struct {
	Local map[string]OID
	// Origin holds origin's branches as they were last fetched.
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
	return r.git().resolve(ctx, LocalRef(branch))
}

// Resolve returns the commit that a revision names, or "" if it names none. HEAD means the HEAD of Here.
func (r *Repo) Resolve(ctx context.Context, revision string) (OID, error) {
	here := git{dir: r.Here.GitDir, flags: []string{"--git-dir", r.Here.GitDir}}
	// This takes two steps, because in ":/text^{commit}" git would read the suffix as part of the text to search for.
	object, err := here.optional(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision)
	if err != nil || object == "" || strings.HasPrefix(object, "^") {
		return "", err
	}
	return here.resolve(ctx, object+"^{commit}")
}

// CreatedFrom is the prefix of the first message in a branch's reflog. The name of the start point follows it.
const CreatedFrom = "branch: Created from "

// CreateBranch creates a branch without an upstream, and fails if the branch exists. from names the start point
// in the reflog. A name that the disk would confuse with another branch's is a *NameClashError.
func (r *Repo) CreateBranch(ctx context.Context, branch string, at OID, from string) error {
	if err := cmp.Or(r.checkBranchPaths(branch), r.Store().checkSpelling(ctx, r.git(), branch)); err != nil {
		return err
	}
	r.clearEmptyFolders(branch)
	return r.git().do(ctx, "update-ref", "--create-reflog", "--no-deref", "-m", CreatedFrom+from, LocalRef(branch), string(at), "")
}

// DeleteBranch deletes a branch only if it is still at the given commit.
func (r *Repo) DeleteBranch(ctx context.Context, branch string, at OID) error {
	return r.git().do(ctx, "update-ref", "-d", LocalRef(branch), string(at))
}

// LikelyDefaults lists the names that origin's default branch may have, the most likely first. Use it when
// origin names no default branch or is unreachable.
func (b Branches) LikelyDefaults() []string {
	return slices.DeleteFunc([]string{b.OriginDefault, "main", "master"}, func(name string) bool { return name == "" })
}

// DefaultAmong returns the first of LikelyDefaults that is in tips, and its commit. Both are "" if there is none.
func (b Branches) DefaultAmong(tips map[string]OID) (string, OID) {
	for _, name := range b.LikelyDefaults() {
		if tips[name] != "" {
			return name, tips[name]
		}
	}
	return "", ""
}

// SetRefs points each ref at an object, or deletes it for the zero OID.
func (r *Repo) SetRefs(ctx context.Context, refs map[string]OID) error {
	var script strings.Builder
	for ref, id := range refs {
		if id == "" {
			fmt.Fprintf(&script, "delete %s\n", ref)
		} else {
			fmt.Fprintf(&script, "update %s %s\n", ref, id)
		}
	}
	_, err := r.git().feed(ctx, script.String(), "update-ref", "--stdin")
	return err
}

// OriginDefault returns the branch that origin/HEAD points at, or "".
func (r *Repo) OriginDefault(ctx context.Context) (string, error) {
	// A symbolic ref is never packed, so reading its file saves starting git.
	text, err := readSmallFile(filepath.Join(r.CommonDir, OriginRef("HEAD")))
	if name, symbolic := strings.CutPrefix(text, "ref: "+originPrefix); err == nil && symbolic {
		return strings.TrimSpace(name), nil
	}
	_, reftableErr := os.Lstat(filepath.Join(r.CommonDir, "reftable"))
	if os.IsNotExist(err) && os.IsNotExist(reftableErr) {
		return "", nil
	}
	ref, err := r.git().optional(ctx, "symbolic-ref", "--quiet", OriginRef("HEAD"))
	return strings.TrimPrefix(ref, originPrefix), err
}
