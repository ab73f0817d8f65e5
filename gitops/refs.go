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
	localPrefix   = "refs/heads/"
	remotesPrefix = "refs/remotes/"
	originPrefix  = remotesPrefix + OriginName + "/"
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
	// Upstream holds the branches of the remote that origin is a fork of. It is the zero value if there is none, or none was listed.
	Upstream Fetched
}

// Fetched is a remote's branches as they were last fetched.
type Fetched struct {
	Remote string
	Tips   map[string]OID
	// Head is where the remote's HEAD points here, or "".
	Head string
	// Likely lists the names that the default branch may have if Head does not say, the most likely first.
	Likely []string
}

// Branches lists the local branches, and those last fetched from origin.
func (r *Repo) Branches(ctx context.Context) (Branches, error) {
	return r.BranchesWithUpstream(ctx, OriginName)
}

// BranchesWithUpstream is like Branches, and also lists those last fetched from the remote that origin is a fork of.
func (r *Repo) BranchesWithUpstream(ctx context.Context, remote string) (Branches, error) {
	local, origin, upstream := map[string]OID{}, Fetched{Tips: map[string]OID{}}, Fetched{Remote: remote, Tips: map[string]OID{}}
	upstreamPrefix := remotesPrefix + remote + "/"
	prefixes := slices.Compact([]string{localPrefix, originPrefix, upstreamPrefix})
	out, err := r.git().run(ctx, append([]string{"for-each-ref", "--format=%(objectname) %(refname) %(symref)"}, prefixes...)...)
	if err != nil {
		out = ""
	}
	for _, line := range splitOutput(out, "\n") {
		id, rest, _ := strings.Cut(line, " ")
		ref, target, _ := strings.Cut(rest, " ")
		list, prefix := &upstream, upstreamPrefix
		if strings.HasPrefix(ref, originPrefix) {
			list, prefix = &origin, originPrefix
		}
		if name, isLocal := strings.CutPrefix(ref, localPrefix); isLocal {
			local[name] = OID(id)
		} else if ref == prefix+"HEAD" {
			list.Head = strings.TrimPrefix(target, prefix)
		} else {
			list.Tips[strings.TrimPrefix(ref, prefix)] = OID(id)
		}
	}
	branches := Branches{Local: local, Origin: origin.Tips, OriginDefault: origin.Head}
	if remote != OriginName {
		upstream.Likely = branches.LikelyDefaults() // a fork starts with the default branch of the original
		branches.Upstream = upstream
	}
	return branches, err
}

// Of returns the branches of origin or of the upstream.
func (b Branches) Of(remote string) Fetched {
	if remote == OriginName {
		return Fetched{Remote: OriginName, Tips: b.Origin, Head: b.OriginDefault, Likely: usualDefaults}
	}
	return b.Upstream
}

// Default returns the branch on which work lands, as last fetched: the upstream's default branch in a fork, and otherwise origin's. Its
// Name and Tip are "" if it was never fetched.
func (b Branches) Default() RemoteBranch {
	fetched := b.Of(cmp.Or(b.Upstream.Remote, OriginName))
	return fetched.DefaultAmong(fetched.Tips)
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
	return r.git().finishing().
		do(ctx, "update-ref", "--create-reflog", "--no-deref", "-m", CreatedFrom+from, LocalRef(branch), string(at), "")
}

// DeleteBranch deletes a branch only if it is still at the given commit.
func (r *Repo) DeleteBranch(ctx context.Context, branch string, at OID) error {
	return r.git().finishing().do(ctx, "update-ref", "-d", LocalRef(branch), string(at))
}

var usualDefaults = []string{"main", "master"}

// LikelyDefaults lists the names that the remote's default branch may have, the most likely first. Use it when
// the remote names no default branch or is unreachable.
func (f Fetched) LikelyDefaults() []string {
	return slices.DeleteFunc(append([]string{f.Head}, f.Likely...), func(name string) bool { return name == "" })
}

// DefaultAmong returns the first of LikelyDefaults that is in tips. Its Name and Tip are "" if there is none.
func (f Fetched) DefaultAmong(tips map[string]OID) RemoteBranch {
	for _, name := range f.LikelyDefaults() {
		if tips[name] != "" {
			return RemoteBranch{Remote: f.Remote, Name: name, Tip: tips[name]}
		}
	}
	return RemoteBranch{Remote: f.Remote}
}

// LikelyDefaults lists the names that origin's default branch may have, the most likely first.
func (b Branches) LikelyDefaults() []string { return b.Of(OriginName).LikelyDefaults() }

// DefaultAmong returns the first of LikelyDefaults that is in tips, and its commit. Both are "" if there is none.
func (b Branches) DefaultAmong(tips map[string]OID) (string, OID) {
	found := b.Of(OriginName).DefaultAmong(tips)
	return found.Name, found.Tip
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
	return r.git().updateRefs(ctx, script.String())
}

// updateRefs runs a script of `git update-ref` as one transaction, so that git does nothing if a kill of fr cuts the script short.
func (g git) updateRefs(ctx context.Context, script string, flags ...string) error {
	_, err := g.finishing().feed(ctx, "start\n"+script+"commit\n", slices.Concat([]string{"update-ref"}, flags, []string{"--stdin"})...)
	return err
}

// OriginDefault returns the branch that origin/HEAD points at, or "".
func (r *Repo) OriginDefault(ctx context.Context) (string, error) {
	return r.RemoteDefault(ctx, OriginName)
}

// RemoteDefault returns the branch that a remote's HEAD points at here, or "".
func (r *Repo) RemoteDefault(ctx context.Context, remote string) (string, error) {
	prefix := remotesPrefix + remote + "/"
	// A symbolic ref is never packed, so reading its file saves starting git.
	text, err := readSmallFile(filepath.Join(r.CommonDir, prefix+"HEAD"))
	if name, symbolic := strings.CutPrefix(text, "ref: "+prefix); err == nil && symbolic {
		return strings.TrimSpace(name), nil
	}
	_, reftableErr := os.Lstat(filepath.Join(r.CommonDir, "reftable"))
	if os.IsNotExist(err) && os.IsNotExist(reftableErr) {
		return "", nil
	}
	ref, err := r.git().optional(ctx, "symbolic-ref", "--quiet", prefix+"HEAD")
	return strings.TrimPrefix(ref, prefix), err
}
