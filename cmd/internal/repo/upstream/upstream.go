// Package upstream is what origin and its forge say about a repository's
// branches. Each of the two is asked when first needed, once for all branches.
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

// ErrNoOrigin means that there is nowhere for a branch to land.
var ErrNoOrigin = errors.New("the repository has no remote named origin")

// DefaultBranch is the branch on which work lands, freshly fetched.
type DefaultBranch struct {
	Name string
	Tip  gitops.OID
}

// Lookup is safe for concurrent use.
type Lookup struct {
	project       *repo.Project
	prs           func() (map[string][]forge.PR, error)
	branches      func() (gitops.Branches, error)
	defaultBranch func() (DefaultBranch, error)
}

// Of prepares to ask about some branches.
func Of(ctx context.Context, p *repo.Project, branches ...string) *Lookup {
	v := &Lookup{project: p}
	v.branches = sync.OnceValues(func() (gitops.Branches, error) { return p.Git.Branches(ctx) })
	v.defaultBranch = sync.OnceValues(func() (DefaultBranch, error) { return v.fetchDefaultBranch(ctx) })
	v.prs = sync.OnceValues(func() (map[string][]forge.PR, error) {
		server, err := p.Forge(ctx)
		if err != nil || server == nil {
			return nil, err
		}
		return server.Lookup(ctx, branches)
	})
	return v
}

// OfRecords is Of for the branches of workspaces.
func OfRecords(ctx context.Context, p *repo.Project, records ...state.Record) *Lookup {
	branches := make([]string, len(records))
	for i, record := range records {
		branches[i] = record.Branch
	}
	return Of(ctx, p, branches...)
}

// Branches is the repository's branches as they were when first needed.
func (v *Lookup) Branches() (gitops.Branches, error) { return v.branches() }

// DefaultBranch fetches origin's default branch. Without an origin, the error is ErrNoOrigin.
func (v *Lookup) DefaultBranch() (DefaultBranch, error) { return v.defaultBranch() }

func (v *Lookup) fetchDefaultBranch(ctx context.Context) (DefaultBranch, error) {
	origin, err := v.project.Origin(ctx)
	if err != nil {
		return DefaultBranch{}, err
	} else if origin == nil {
		return DefaultBranch{}, ErrNoOrigin
	}
	known, err := v.branches()
	if err != nil {
		return DefaultBranch{}, err
	}
	remote := branch.Remote{Repo: v.project.Git, Origin: origin, Fetched: known}
	answer, err := remote.Ask(ctx)
	if err != nil {
		return DefaultBranch{}, err
	} else if answer.Default == "" {
		return DefaultBranch{}, errors.New("origin has no default branch")
	}
	tip, err := remote.Update(ctx, answer, answer.Default)
	if err != nil {
		return DefaultBranch{}, fmt.Errorf("fetch origin/%s: %w", answer.Default, err)
	}
	return DefaultBranch{Name: answer.Default, Tip: tip}, nil
}

// Question asks whether a commit is on the trunk. pr is the branch's, or nil.
func (t DefaultBranch) Question(tip gitops.OID, pr *forge.PR) landed.Question {
	question := landed.Question{Tip: tip, Default: t.Tip}
	if pr != nil && pr.State == forge.Merged && pr.Base == t.Name {
		question.MergedHead = gitops.OID(pr.Head)
	}
	return question
}
