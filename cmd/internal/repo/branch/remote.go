package branch

import (
	"context"

	"fr/gitops"
	"fr/state"
)

// Remote is origin, with what the repository last fetched from it.
type Remote struct {
	Repo    *gitops.Repo
	Origin  *gitops.Origin
	Fetched gitops.Branches
}

// Answer lists some of origin's branches. Its Default is "" only if origin names no default branch and has none
// of the likely ones.
type Answer = gitops.Advertisement

// Ask asks origin for its default branch and the given branches. The local origin/HEAD may be out of date, so it
// is used only if origin names no default branch.
func (r Remote) Ask(ctx context.Context, branches ...string) (Answer, error) {
	answer, err := r.Origin.Ask(ctx, append(r.Fetched.LikelyDefaults(), branches...)...)
	return r.withDefault(answer), err
}

// LastFetched builds an Answer from the remote-tracking branches, for when origin can't or mustn't be asked.
func (r Remote) LastFetched() Answer { return r.withDefault(Answer{Tips: r.Fetched.Origin}) }

func (r Remote) withDefault(answer Answer) Answer {
	if answer.Default == "" {
		answer.Default, _ = r.Fetched.DefaultAmong(answer.Tips)
	}
	return answer
}

// Update brings origin/<branch> up to date and returns its commit. It skips the
// fetch when the answer shows that there is nothing new.
func (r Remote) Update(ctx context.Context, answer Answer, branch string) (gitops.OID, error) {
	tip := r.Fetched.Origin[branch]
	stale := tip != answer.Tips[branch]
	newDefault := branch == answer.Default && branch != r.Fetched.OriginDefault
	if !stale && !newDefault {
		return tip, nil
	}
	err := state.StoreIn(r.Repo.CommonDir).WithGitLock(ctx, func() (err error) {
		if stale {
			tip, err = r.fetch(ctx, answer, branch)
		}
		if err != nil || !newDefault {
			return err
		}
		return r.Origin.RememberDefault(ctx, branch)
	})
	return tip, err
}

func (r Remote) fetch(ctx context.Context, answer Answer, branch string) (gitops.OID, error) {
	// Another fr may have fetched while this one waited for the lock.
	if tip, err := r.Repo.Resolve(ctx, gitops.OriginRef(branch)); err != nil || tip == answer.Tips[branch] {
		return tip, err
	}
	return r.Origin.Fetch(ctx, branch)
}
