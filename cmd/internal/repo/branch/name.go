package branch

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/runner"
)

// UsualUpstream is the name that the clone of a fork usually has for the repository that was forked.
const UsualUpstream = "upstream"

// maxComponent is the longest file name that leaves git room for ".lock".
const maxComponent = 250

// CheckName refuses an invalid branch name, and says why it is invalid.
func CheckName(ctx context.Context, branch string) error {
	valid, err := gitops.ValidRefName(ctx, branch)
	if err != nil {
		return err
	}
	reason := nameProblem(branch)
	if reason == "" && !valid {
		reason = "git does not allow it; see `git help check-ref-format`"
	}
	if reason != "" {
		return refusal.New(refusal.BadBranch, "%q is not a valid branch name: %s", branch, reason).Then("choose another name")
	}
	return nil
}

// nameProblem returns why a name is invalid, or "". It explains the common mistakes, which git rejects without a
// reason, and catches names that git accepts as a ref but that can't be used as a branch.
func nameProblem(branch string) string {
	switch {
	case branch == "":
		return "it is empty"
	case strings.HasPrefix(branch, "-"):
		return "it starts with a dash"
	case branch == "HEAD" || branch == "@":
		return "git reserves it"
	case strings.HasPrefix(branch, "refs/"):
		return "it is a full ref; give the name after refs/heads/"
	case !utf8.ValidString(branch):
		return "it is not valid UTF-8"
	}
	for _, part := range []string{"..", "@{", "//", " ", "~", "^", ":", "?", "*", "[", `\`} {
		if strings.Contains(branch, part) {
			return "it contains '" + part + "'"
		}
	}
	for component := range strings.SplitSeq(branch, "/") {
		if len(component) > maxComponent {
			return "a part of it is too long for a file name"
		}
	}
	return ""
}

// CheckFree refuses a name that conflicts with an existing branch. Git can't have both feat and feat/x, and on a disk that
// ignores case it can't have both feat/x and Feat/y. A branch that exists locally is not compared with origin's.
func CheckFree(branch string, known gitops.Branches, disk gitops.Spelling) error {
	for other := range known.Local {
		if nests(branch, other) {
			return refusal.New(refusal.BadBranch, "git can't have a branch %s while %s exists", branch, other).Then("choose another name")
		}
	}
	if clash := disk.Clash(gitops.LocalRef(branch), slices.Values(localRefs(maps.Keys(known.Local)))); clash != nil {
		return clash
	}
	if known.Local[branch] != "" {
		return nil
	}
	return CheckAgainstOrigin(branch, maps.Keys(known.Origin), disk)
}

// nests reports whether one name is a folder of the other.
func nests(a, b string) bool { return strings.HasPrefix(a, b+"/") || strings.HasPrefix(b, a+"/") }

// checkNotRemoteName refuses to create a branch such as origin/x, which would hide the remote-tracking branch from git's commands.
func (s Sources) checkNotRemoteName(ctx context.Context, name string) error {
	remote, rest, nested := strings.Cut(strings.TrimPrefix(name, "remotes/"), "/")
	if !nested || s.Known.Local[name] != "" || !slices.Contains(s.Remotes, remote) {
		return nil
	}
	if remote != gitops.OriginName && s.Known.Origin[name] != "" {
		return nil
	}
	// A remote that is named after a person may share that name with a folder of ordinary branches.
	if remote != gitops.OriginName && remote != UsualUpstream && remote != s.Known.Upstream.Remote {
		if hidden, err := s.Repo.Resolve(ctx, gitops.RemoteBranch{Remote: remote, Name: rest}.Ref()); err != nil || hidden == "" {
			return err
		}
	}
	refused := refusal.New(refusal.BadBranch,
		"%s names a branch of the remote %s, and a local branch of that name would hide it", name, remote)
	startThere := runner.Join("fr", "up", "NEW", "--base", name)
	switch {
	case s.Known.Local[rest] != "" && (remote != gitops.OriginName || rest == s.Known.Default().Name):
		return refused.Then("to start a new branch there, run `%s`", startThere)
	case remote == gitops.OriginName:
		return refused.Then("run `%s`", runner.Join("fr", "up", rest))
	}
	return refused.Then("run `%s`", runner.Join("fr", "up", rest, "--base", name))
}

// CheckAgainstOrigin refuses a name whose remote-tracking branch the disk would confuse with that of one of origin's branches.
// A folder that origin has in several spellings may be used in any of them, or else nobody could add a branch to it.
func CheckAgainstOrigin(branch string, onOrigin iter.Seq[string], disk gitops.Spelling) error {
	ref, others := gitops.LocalRef(branch), localRefs(onOrigin)
	for {
		clash := disk.Clash(ref, slices.Values(others))
		if clash == nil {
			return nil
		}
		sameFolder := func(other string) bool { return strings.HasPrefix(other, clash.Part) }
		if !strings.HasSuffix(clash.Part, "/") || !strings.HasSuffix(clash.OtherPart, "/") || !slices.ContainsFunc(others, sameFolder) {
			tracking := func(name string) string { return gitops.OriginRef(strings.TrimPrefix(name, gitops.LocalRef(""))) }
			clash.Other, clash.OtherPart = tracking(clash.Other), tracking(clash.OtherPart)
			return clash
		}
		// Both spellings are one folder on the disk, so the names inside them must still be told apart.
		for i, other := range others {
			if rest, inside := strings.CutPrefix(other, clash.OtherPart); inside {
				others[i] = clash.Part + rest
			}
		}
	}
}

func localRefs(branches iter.Seq[string]) (refs []string) {
	for branch := range branches {
		refs = append(refs, gitops.LocalRef(branch))
	}
	return refs
}
