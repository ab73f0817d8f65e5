package branch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/forge"
	"fr/gitops"
)

// PR is a PR whose commits have been fetched.
type PR struct {
	forge.Details
	// Commit is its head as fetched.
	Commit gitops.OID
	// OnOrigin is set if it is checked out as its own branch, which tracks origin. Otherwise the local branch is a copy of Ref.
	OnOrigin bool
	// Remote is the one that has Ref. BaseBranch is its branch that the PR goes into, without a Tip if that has been deleted.
	Remote     string
	BaseBranch gitops.RemoteBranch
}

// String names the PR in messages and in the reflog.
func (pr PR) String() string { return prName(pr.Number) }

func prName(number int) string { return "PR " + strconv.Itoa(number) }

// PRNumber returns the number of the PR whose head a forge keeps under the given ref, or 0.
func PRNumber(ref string) int {
	for _, prefix := range []string{"refs/pull/", "refs/merge-requests/"} {
		if rest, found := strings.CutPrefix(ref, prefix); found {
			number, _ := strconv.Atoi(strings.TrimSuffix(rest, "/head"))
			return number
		}
	}
	return 0
}

// FetchPR fetches a PR and the branch that it goes into. name is the local branch that is wanted for it, or "".
func (s Sources) FetchPR(ctx context.Context, details forge.Details, name string) (PR, error) {
	pr := PR{Details: details, Remote: s.Upstream.Name(), BaseBranch: s.Upstream.Branch(details.Base)}
	if err := s.fetchPR(ctx, &pr, name); err != nil {
		return pr, refusal.New(refusal.Unfetchable, "%s could not be fetched", pr).Because(err).
			Then("check the network and your login with `git fetch %s`, then run the command again", pr.Remote)
	} else if pr.Commit == "" {
		return pr, refusal.New(refusal.Unfetchable, "%s has no commits for %s at %s", pr.Remote, pr, pr.Ref).
			Then("if the PR is new, run the command again in a moment; a forge may drop the commits of an old one")
	}
	return pr, nil
}

func (s Sources) fetchPR(ctx context.Context, pr *PR, name string) error {
	remote := s.remote(s.Upstream)
	answer, err := remote.Ask(ctx, pr.Base, pr.Branch)
	if err != nil {
		return err
	}
	for _, base := range slices.Compact([]string{answer.Default, pr.Base}) {
		if answer.Tips[base] == "" {
			continue
		}
		tip, err := remote.Update(ctx, answer, base)
		if err != nil {
			return err
		} else if base == pr.Base {
			pr.BaseBranch.Tip = tip
		}
	}
	if pr.Own && cmp.Or(name, pr.Branch) == pr.Branch && nameProblem(pr.Branch) == "" && s.checkNotRemoteName(ctx, pr.Branch) == nil {
		origin := s.remote(s.Origin)
		if s.Origin != s.Upstream {
			if answer, err = origin.Ask(ctx, pr.Branch); err != nil {
				return err
			}
		}
		// After a PR has ended, its branch may have been deleted, or used for other work.
		if tip := answer.Tips[pr.Branch]; tip != "" && (pr.State == forge.Open || tip == gitops.OID(pr.Head)) {
			pr.OnOrigin = true
			pr.Commit, err = origin.Update(ctx, answer, pr.Branch)
			return err
		}
	}
	pr.Commit, err = s.Upstream.AskRef(ctx, pr.Ref)
	if err != nil || pr.Commit == "" || s.Repo.CheckHistory(ctx, pr.Commit) == nil {
		return err
	}
	pr.Commit, err = remote.download(ctx, pr.Ref, pr.Commit)
	return err
}

// NameFor returns the local branch for a PR: its own branch if that is on origin, and otherwise one that is named after its number.
// The author's name for the branch is then not used, because it could be that of one of ours.
func (s Sources) NameFor(ctx context.Context, pr PR) (string, error) {
	if pr.OnOrigin {
		return pr.Branch, nil
	}
	names := []string{fmt.Sprintf("pr/%d", pr.Number), fmt.Sprintf("pr-%d", pr.Number)}
	for _, name := range names {
		if err := s.CheckNameFor(ctx, pr, name); err == nil || !refusal.Is(err, refusal.BranchExists) {
			return name, err
		}
	}
	return "", refusal.New(refusal.BranchExists, "other branches are in the way of %s", strings.Join(names, " and ")).
		Then("name a new branch, as in `fr up review-%d --pr %[1]d`", pr.Number)
}

// CheckNameFor refuses a name for the copy of a PR, unless it is free or that of an earlier copy of the same PR.
func (s Sources) CheckNameFor(ctx context.Context, pr PR, name string) error {
	taken := s.Known.Origin[name] != "" && s.Known.Origin[name] != pr.Commit // some clones fetch each PR as origin/pr/N
	if s.Known.Local[name] != "" {
		tracked, err := s.Repo.TrackedRef(ctx, name)
		if err != nil {
			return err
		}
		taken = tracked != pr.Ref
	}
	if taken || CheckFree(name, s.Known, s.Repo.Store().Spelling()) != nil {
		return refusal.New(refusal.BranchExists, "%s can't hold %s, because another branch has that name or is in its way", name, pr).
			Then("name a new branch, or none")
	}
	return nil
}

// PlanFor returns the plan for the branch that NameFor or CheckNameFor has accepted.
func (s Sources) PlanFor(ctx context.Context, pr PR, name string) (Plan, error) {
	plan := Plan{Kind: Copied, Commit: pr.Commit, From: pr.String(), remote: pr.Remote, ref: pr.Ref}
	if local := s.Known.Local[name]; local != "" {
		plan = Plan{Kind: Reused, Commit: local, From: "the local branch"}
	} else if pr.OnOrigin {
		plan = Plan{Kind: Tracked, Commit: pr.Commit, From: s.Origin.Branch(name).String()}
	} else if err := s.checkNotRemoteName(ctx, name); err != nil {
		return Plan{}, err
	}
	return plan, CheckFree(name, s.Known, s.Repo.Store().Spelling())
}

// Follow moves a PR's local branch to the PR's head.
func (pr PR) Follow(ctx context.Context, repo *gitops.Repo, name string, from gitops.OID) error {
	return repo.ReplaceTip(ctx, name, from, pr.Commit, followed+pr.String())
}

// followed starts the reflog's message for a move to a PR's head.
const followed = "fr: follow "

// CanFollow reports whether moving a PR's local branch from tip to the PR's head would drop no commit but the PR's own earlier ones.
func (pr PR) CanFollow(ctx context.Context, repo *gitops.Repo, name string, tip gitops.OID) (bool, error) {
	if forward, err := repo.Descends(ctx, pr.Commit, tip); forward || err != nil {
		return forward, err
	}
	heads, err := earlierHeads(ctx, repo, name, pr.Number)
	return slices.Contains(heads, tip), err
}

// LastHead returns the PR's head that a local branch was last moved to, or "" if its reflog does not say.
func LastHead(ctx context.Context, repo *gitops.Repo, name string, number int) (gitops.OID, error) {
	heads, err := earlierHeads(ctx, repo, name, number)
	if len(heads) == 0 {
		return "", err
	}
	return heads[len(heads)-1], err
}

// earlierHeads returns the commits that a local branch got from a PR, oldest first.
func earlierHeads(ctx context.Context, repo *gitops.Repo, name string, number int) (heads []gitops.OID, err error) {
	reflog, err := repo.Reflog(ctx, name)
	messages := []string{
		followed + prName(number), gitops.CreatedFrom + prName(number), gitops.CreatedFrom + gitops.OriginName + "/" + name,
	}
	for _, entry := range reflog {
		if slices.Contains(messages, entry.Message) {
			heads = append(heads, entry.To)
		}
	}
	return heads, err
}
