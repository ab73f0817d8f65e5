package branch

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"fr/gitops"
	"fr/state"
)

// Remote is origin or the upstream, with what the repository last fetched.
type Remote struct {
	Repo *gitops.Repo
	// Origin is the remote that is asked and fetched from.
	Origin  *gitops.Remote
	Fetched gitops.Branches
}

// Answer lists some of a remote's branches. Its Default is "" only if the remote names no default branch and has none
// of the likely ones.
type Answer = gitops.Advertisement

// copies returns the remote-tracking branches of this remote.
func (r Remote) copies() gitops.Fetched { return r.Fetched.Of(r.Origin.Name()) }

// Ask asks the remote for its default branch and the given branches. The local copy of its HEAD may be out of date, so that
// is used only if the remote names no default branch.
func (r Remote) Ask(ctx context.Context, branches ...string) (Answer, error) {
	answer, err := r.Origin.Ask(ctx, append(r.copies().LikelyDefaults(), branches...)...)
	return r.withDefault(answer), err
}

// LastFetched builds an Answer from the remote-tracking branches, for when the remote can't or mustn't be asked.
func (r Remote) LastFetched() Answer { return r.withDefault(Answer{Tips: r.copies().Tips}) }

func (r Remote) withDefault(answer Answer) Answer {
	if answer.Default == "" {
		answer.Default = r.copies().DefaultAmong(answer.Tips).Name
	}
	return answer
}

// Update brings a remote-tracking branch up to date and returns its commit. It skips the fetch when the answer shows that there is
// nothing new. The download runs under no lock, so that a remote which stalls holds up no other command.
func (r Remote) Update(ctx context.Context, answer Answer, branch string) (tip gitops.OID, err error) {
	tip = answer.Tips[branch]
	stale := tip != r.copies().Tips[branch]
	newDefault := branch == answer.Default && branch != r.copies().Head
	if !stale && !newDefault {
		return tip, nil
	}
	if stale {
		if tip, err = r.download(ctx, gitops.LocalRef(branch), tip); err != nil {
			return "", err
		}
	}
	if r.CheckTrackable(branch) != nil {
		return tip, nil //nolint:nilerr // the commit is usable without a ref, and writing the ref would overwrite another
	}
	err = state.StoreIn(r.Repo.CommonDir).WithGitLock(ctx, func() error {
		if err := r.pruneInTheWay(ctx, answer, branch); err != nil {
			return err
		}
		if err := r.remember(ctx, branch, tip); err != nil || !newDefault {
			return err
		}
		return r.Origin.RememberDefault(ctx, branch)
	})
	if err != nil {
		return "", err
	}
	return tip, nil
}

// staleInTheWay returns the remote-tracking branches that the remote has deleted, and that keep git from having one for the given branch.
func (r Remote) staleInTheWay(answer Answer, branch string) (stale []gitops.RemoteBranch) {
	for name, tip := range r.copies().Tips {
		if nests(name, branch) && !slices.Contains(answer.Names, name) {
			stale = append(stale, gitops.RemoteBranch{Remote: r.Origin.Name(), Name: name, Tip: tip})
		}
	}
	return stale
}

// pruneInTheWay deletes what staleInTheWay returns, as `git fetch --prune` would. The caller must hold the git lock.
func (r Remote) pruneInTheWay(ctx context.Context, answer Answer, branch string) error {
	deletions := map[string]gitops.OID{}
	for _, stale := range r.staleInTheWay(answer, branch) {
		deletions[stale.Ref()] = ""
	}
	if len(deletions) == 0 {
		return nil
	}
	return r.Repo.SetRefs(ctx, deletions)
}

// CheckTrackable refuses a branch that has no remote-tracking branch yet, if the disk would confuse that with another.
func (r Remote) CheckTrackable(branch string) error {
	if r.copies().Tips[branch] != "" {
		return nil
	}
	return CheckAgainstOrigin(branch, maps.Keys(r.copies().Tips), r.Repo.Store().Spelling())
}

// download fetches a ref's objects and returns its commit, which is tip unless the ref has just been rewritten.
func (r Remote) download(ctx context.Context, ref string, tip gitops.OID) (gitops.OID, error) {
	const attempts = 5
	err := r.Origin.DownloadRef(ctx, ref)
	for attempt := 1; attempt < attempts && errors.Is(err, gitops.ErrWorktreeHalfAdded); attempt++ {
		// Whoever is adding the worktree holds the git lock until it is whole.
		if err := state.StoreIn(r.Repo.CommonDir).WithGitLock(ctx, func() error { return nil }); err != nil {
			return "", err
		}
		err = r.Origin.DownloadRef(ctx, ref)
	}
	if err != nil {
		return "", err
	}
	if r.Repo.CheckHistory(ctx, tip) == nil {
		return tip, nil
	}
	newer, err := r.Origin.AskRef(ctx, ref)
	if err != nil {
		return "", err
	}
	tip = cmp.Or(newer, tip)
	return tip, r.Repo.CheckHistory(ctx, tip)
}

// remember points a remote-tracking branch at tip. If another command has moved that ref since r.Fetched was listed, its answer
// may be the newer one, so the ref is then only moved forward. The caller must hold the git lock.
func (r Remote) remember(ctx context.Context, branch string, tip gitops.OID) error {
	ref := r.Origin.Branch(branch).Ref()
	current, err := r.Repo.Resolve(ctx, ref)
	if err != nil || current == tip {
		return err
	}
	if current != "" && current != r.copies().Tips[branch] {
		if forward, err := r.Repo.Descends(ctx, tip, current); err != nil || !forward {
			return err
		}
	}
	return r.Repo.Store().MoveRefs(ctx, "fr: fetch", time.Now(), gitops.RefMove{Ref: ref, From: current, To: tip})
}
