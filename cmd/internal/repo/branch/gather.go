package branch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/state"
)

// Request is what the user asked for.
type Request struct {
	Branch string
	// Base is a revision to start from, or "".
	Base    string
	NoFetch bool
}

// Sources are where a branch can come from.
type Sources struct {
	Repo  *gitops.Repo
	Known gitops.Branches
	// Origin and Upstream are the same unless origin is a fork, and nil if there is no origin.
	Origin, Upstream *gitops.Remote
	// Remotes has the names of all remotes.
	Remotes []string
}

func (s Sources) remote(remote *gitops.Remote) Remote {
	return Remote{Repo: s.Repo, Origin: remote, Fetched: s.Known}
}

// Resolve decides where the branch starts, and prints any warnings. It refuses a name that conflicts with
// another branch, and contacts the remotes unless the request forbids that. It does not create the branch.
func (s Sources) Resolve(ctx context.Context, request Request, log *ui.Reporter) (Plan, error) {
	if err := s.checkNotRemoteName(ctx, request.Branch); err != nil {
		return Plan{}, err
	}
	if err := CheckFree(request.Branch, s.Known, s.Repo.Store().Spelling()); err != nil {
		return Plan{}, err
	}
	f, err := s.gather(ctx, request)
	if err = cmp.Or(context.Cause(ctx), err); err != nil { // an interrupt must not be reported as an unreachable origin
		return Plan{}, err
	}
	for _, stale := range f.pruned {
		log.Noticef("pruned %s (was %s): origin has deleted it, and it was in the way of %s", stale, stale.Tip.Short(), f.branch)
	}
	if f.blockedBy != "" {
		log.Warnf("origin has a branch %s, so it will not accept one named %s", f.blockedBy, f.branch)
	}
	plan, err := decide(f)
	if err != nil {
		return Plan{}, err
	}
	failures := []error{f.sameName.askErr, f.sameName.fetchErr, f.defaultBranch.fetchErr}
	if s.Upstream != s.Origin {
		failures = append(failures, f.defaultBranch.askErr)
	}
	if failure := errors.Join(failures...); failure != nil {
		log.Verbatim(failure.Error())
	}
	for _, warning := range plan.Warnings {
		log.Warnf("%s", warning)
	}
	return plan, nil
}

func (s Sources) gather(ctx context.Context, request Request) (f facts, err error) {
	f = facts{branch: request.Branch, base: request.Base, local: s.Known.Local[request.Branch]}
	if s.Origin != nil {
		if err := s.gatherFromRemotes(ctx, &f, request.NoFetch); err != nil {
			return f, err
		}
	}
	switch {
	case f.local != "":
		if f.sameName.tip != "" && f.sameName.tip != f.local {
			f.ahead, f.behind, err = s.Repo.Divergence(ctx, f.local, f.sameName.tip)
		}
	case f.base != "":
		f.baseCommit, err = s.Repo.Resolve(ctx, f.base)
	case !f.sameName.exists && !f.defaultBranch.exists:
		f.head, err = s.Repo.Resolve(ctx, "HEAD")
	}
	return f, err
}

// gatherFromRemotes fills in the facts about origin and the upstream, and fetches only the branch that the decision will use. Its error
// is the refusal of a new name that clashes with one of origin's.
func (s Sources) gatherFromRemotes(ctx context.Context, f *facts, noFetch bool) error {
	var origin, upstream reply
	var asking conc.WaitGroup
	if s.Upstream != s.Origin {
		asking.Go(func() { upstream = s.remote(s.Upstream).consult(ctx, noFetch || f.local != "" || f.base != "") })
		if s.Upstream.MayPrompt() { // two prompts at once would garble each other
			asking.Wait()
		}
	}
	origin = s.remote(s.Origin).consult(ctx, noFetch, f.branch)
	asking.Wait()
	if s.Upstream == s.Origin {
		upstream = origin
	}
	if f.local == "" {
		if err := CheckAgainstOrigin(f.branch, slices.Values(origin.Names), s.Repo.Store().Spelling()); err != nil {
			return err
		}
		if err := origin.makeRoom(ctx, f); err != nil {
			return err
		}
	}
	f.sameName = origin.describe(ctx, f.branch, f.base == "")
	f.defaultBranch = upstream.describe(ctx, upstream.Default, f.base == "" && f.local == "" && !f.sameName.exists)
	return nil
}

// reply is a remote's answer or, if there is none, what was last fetched from it.
type reply struct {
	Answer
	from    Remote
	contact contact
	err     error
}

func (r Remote) consult(ctx context.Context, offline bool, branches ...string) reply {
	if offline {
		return reply{Answer: r.LastFetched(), from: r, contact: notAsked}
	}
	answer, err := r.Ask(ctx, branches...)
	if err != nil {
		return reply{Answer: r.LastFetched(), from: r, contact: unreachable, err: err}
	}
	return reply{Answer: answer, from: r, contact: answered}
}

// makeRoom prepares for a new branch whose name is a folder of one of origin's branches, or the other way round. If origin has deleted
// that branch, it prunes what was fetched of it.
func (r reply) makeRoom(ctx context.Context, f *facts) error {
	if r.contact != answered {
		return nil
	}
	if i := slices.IndexFunc(r.Names, func(name string) bool { return nests(name, f.branch) }); i >= 0 {
		f.blockedBy = r.Names[i]
	}
	f.pruned = r.from.staleInTheWay(r.Answer, f.branch)
	if len(f.pruned) == 0 {
		return nil
	}
	return state.StoreIn(r.from.Repo.CommonDir).WithGitLock(ctx, func() error { return r.from.pruneInTheWay(ctx, r.Answer, f.branch) })
}

// describe returns what is known of one of the remote's branches, which it fetches if that is needed and the remote answered.
func (r reply) describe(ctx context.Context, name string, needed bool) remoteBranch {
	branch := remoteBranch{remote: r.from.Origin.Name(), name: name, contact: r.contact, askErr: r.err}
	if r.Tips[name] == "" {
		return branch
	}
	branch.exists, branch.tip = true, r.from.copies().Tips[name]
	if needed && r.contact == answered {
		var fetched gitops.OID
		fetched, branch.fetchErr = r.from.Update(ctx, r.Answer, name)
		branch.tip = cmp.Or(fetched, branch.tip)
	}
	return branch
}
