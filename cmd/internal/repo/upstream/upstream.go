// Package upstream asks the upstream and its forge about a repository's branches. Each is asked on first use, in one
// request for all the branches.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/landed"
	"fr/forge"
	"fr/gitops"
	"fr/state"
)

// ErrNoOrigin means that the repository has no origin, and so no default branch on which work could land.
var ErrNoOrigin = errors.New("the repository has no remote named origin")

// DefaultBranch is the branch on which work lands: the upstream's default branch in a fork, and otherwise origin's.
type DefaultBranch gitops.RemoteBranch

// String returns the name by which git knows the branch, such as upstream/main.
func (d DefaultBranch) String() string { return gitops.RemoteBranch(d).String() }

// Lookup caches the answers about a set of branches. It is safe for concurrent use.
type Lookup struct {
	project       *repo.Project
	prs           *prCache
	branches      func() (gitops.Branches, error)
	defaultBranch func() (DefaultBranch, error)
}

// Of returns a Lookup for the given branches. It asks nothing yet.
func Of(ctx context.Context, p *repo.Project, branches ...string) *Lookup {
	l := &Lookup{project: p, prs: newPRCache(ctx, p, branches)}
	l.branches = sync.OnceValues(func() (gitops.Branches, error) { return p.Branches(ctx) })
	l.defaultBranch = sync.OnceValues(func() (DefaultBranch, error) { return l.fetchDefaultBranch(ctx) })
	return l
}

// OfRecords returns a Lookup for the branches of the given workspaces.
func OfRecords(ctx context.Context, p *repo.Project, records ...state.Record) *Lookup {
	branches := make([]string, len(records))
	for i, record := range records {
		branches[i] = record.Branch
	}
	return Of(ctx, p, branches...)
}

// Branches returns the repository's branches as they were on first use.
func (l *Lookup) Branches() (gitops.Branches, error) { return l.branches() }

// DefaultBranch fetches the default branch. Without an origin, the error is ErrNoOrigin.
func (l *Lookup) DefaultBranch() (DefaultBranch, error) { return l.defaultBranch() }

// LastFetchedDefault returns the default branch as it was on the first use of Branches, and contacts nothing. Its Name and Tip are ""
// if it was never fetched.
func (l *Lookup) LastFetchedDefault() (DefaultBranch, error) {
	known, err := l.branches()
	return DefaultBranch(known.Default()), err
}

func (l *Lookup) fetchDefaultBranch(ctx context.Context) (DefaultBranch, error) {
	upstream, err := l.project.Upstream(ctx)
	if err != nil {
		return DefaultBranch{}, err
	} else if upstream == nil {
		return DefaultBranch{}, ErrNoOrigin
	}
	known, err := l.branches()
	if err != nil {
		return DefaultBranch{}, err
	}
	remote := branch.Remote{Repo: l.project.Git, Origin: upstream, Fetched: known}
	answer, err := remote.Ask(ctx)
	if err != nil {
		return DefaultBranch{}, err
	} else if answer.Default == "" {
		return DefaultBranch{}, fmt.Errorf("%s has no default branch", upstream.Name())
	}
	found := upstream.Branch(answer.Default)
	if found.Tip, err = remote.Update(ctx, answer, answer.Default); err != nil {
		return DefaultBranch{}, fmt.Errorf("fetch %s: %w", found, err)
	}
	return DefaultBranch(found), nil
}

// Question builds the question of whether tip has landed on the default branch. pr is the branch's PR, or nil.
func (d DefaultBranch) Question(tip gitops.OID, pr *forge.PR) landed.Question {
	question := landed.Question{Tip: tip, Default: d.Tip}
	if pr != nil && pr.State == forge.Merged && pr.Base == d.Name {
		question.MergedHead = gitops.OID(pr.Head)
	}
	return question
}
