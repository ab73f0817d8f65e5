package branch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"fr/cmd/internal/ui"
	"fr/gitops"
)

// Request is what the user asked for.
type Request struct {
	Branch string
	// Base is a revision to start from, or "".
	Base    string
	NoFetch bool
}

// Resolve decides where the branch starts, and prints any warnings. It refuses a name that conflicts with
// another branch, and contacts origin unless the request forbids that. It does not create the branch. origin is
// nil if there is none.
func Resolve(ctx context.Context, repo *gitops.Repo, origin *gitops.Origin, request Request, log *ui.Reporter) (Plan, error) {
	known, err := repo.Branches(ctx)
	if err != nil {
		return Plan{}, err
	}
	if err := CheckFree(request.Branch, known, repo.Store().Spelling()); err != nil {
		return Plan{}, err
	}
	f, err := gather(ctx, repo, origin, request, known)
	if err = cmp.Or(context.Cause(ctx), err); err != nil { // an interrupt must not be reported as an unreachable origin
		return Plan{}, err
	}
	plan, err := decide(f)
	if err != nil {
		return Plan{}, err
	}
	if failure := errors.Join(f.askErr, f.sameName.fetchErr, f.defaultBranch.fetchErr); failure != nil {
		log.Verbatim(failure.Error())
	}
	for _, warning := range plan.Warnings {
		log.Warnf("%s", warning)
	}
	return plan, nil
}

func gather(ctx context.Context, repo *gitops.Repo, origin *gitops.Origin, request Request, known gitops.Branches) (f facts, err error) {
	f = facts{branch: request.Branch, base: request.Base, local: known.Local[request.Branch]}
	if origin != nil {
		if err := (Remote{Repo: repo, Origin: origin, Fetched: known}).gatherFromOrigin(ctx, &f, request); err != nil {
			return f, err
		}
	}
	switch {
	case f.local != "":
		if f.sameName.tip != "" && f.sameName.tip != f.local {
			f.ahead, f.behind, err = repo.Divergence(ctx, f.local, f.sameName.tip)
		}
	case f.base != "":
		f.baseCommit, err = repo.Resolve(ctx, f.base)
	case !f.sameName.exists && !f.defaultBranch.exists:
		f.head, err = repo.Resolve(ctx, "HEAD")
	}
	return f, err
}

// gatherFromOrigin fills in the facts about origin, and fetches only the branch that the decision will use. Its error
// is the refusal of a new name that clashes with one of origin's.
func (r Remote) gatherFromOrigin(ctx context.Context, f *facts, request Request) error {
	f.contact = notAsked
	var answer Answer
	if !request.NoFetch {
		f.contact = answered
		answer, f.askErr = r.Ask(ctx, f.branch)
		if f.askErr != nil {
			f.contact = unreachable
		}
	}
	if f.contact != answered {
		answer = r.LastFetched()
	}
	if f.local == "" {
		if err := CheckAgainstOrigin(f.branch, slices.Values(answer.Names), r.Repo.Store().Spelling()); err != nil {
			return err
		}
	}
	describe := func(name string, needed bool) originBranch {
		if answer.Tips[name] == "" {
			return originBranch{name: name}
		}
		branch := originBranch{name: name, exists: true, tip: r.Fetched.Origin[name]}
		if needed && f.contact == answered && f.base == "" {
			var fetched gitops.OID
			fetched, branch.fetchErr = r.Update(ctx, answer, name)
			branch.tip = cmp.Or(fetched, branch.tip)
		}
		return branch
	}
	f.sameName = describe(f.branch, true)
	f.defaultBranch = describe(answer.Default, f.local == "" && !f.sameName.exists)
	return nil
}
