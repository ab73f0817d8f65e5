package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// githubBatch is how many branches share a query. It keeps each query far below GitHub's limits on size and time.
const githubBatch = 50

const githubFields = "number state url headRefName headRefOid baseRefName isCrossRepository createdAt mergedAt closedAt"

type github struct {
	account
	path string
}

type githubPR struct {
	Number                               int
	State                                State
	URL                                  string
	HeadRefName, HeadRefOid, BaseRefName string
	IsCrossRepository                    bool
	CreatedAt, MergedAt, ClosedAt        time.Time
}

func (p githubPR) listed() listedPR {
	return listedPR{
		PR: PR{
			Number: p.Number, State: p.State, URL: p.URL, Head: p.HeadRefOid, Base: p.BaseRefName,
			CreatedAt: p.CreatedAt, EndedAt: firstTime(p.MergedAt, p.ClosedAt),
		},
		branch: p.HeadRefName, fork: p.IsCrossRepository,
	}
}

func (g github) repository() variables {
	owner, name, _ := strings.Cut(g.path, "/")
	return variables{"owner": owner, "name": name}
}

func (g github) whoami(ctx context.Context) (string, error) {
	var data struct{ Viewer struct{ Login string } }
	err := g.graphql(ctx, "query { viewer { login } }", nil, &data)
	return data.Viewer.Login, err
}

// branchCursor is a branch and the cursor of its next page of PRs, which is "" for the first page.
type branchCursor struct{ branch, cursor string }

func (g github) list(ctx context.Context, branches []string) ([]listedPR, error) {
	var pending []branchCursor
	for _, branch := range branches {
		pending = append(pending, branchCursor{branch: branch})
	}
	var all []listedPR
	for range maxPages {
		var unfinished []branchCursor
		for batch := range slices.Chunk(pending, githubBatch) {
			prs, more, err := g.pages(ctx, batch)
			if err != nil {
				return nil, err
			}
			all, unfinished = append(all, prs...), append(unfinished, more...)
		}
		if len(unfinished) == 0 {
			return all, nil
		}
		pending = unfinished
	}
	return nil, fmt.Errorf("branch %q: %w", pending[0].branch, errTooManyPages)
}

// pages reads one page for each branch in a single query.
func (g github) pages(ctx context.Context, batch []branchCursor) (all []listedPR, more []branchCursor, err error) {
	values := g.repository()
	var parameters, fields strings.Builder
	for i, at := range batch {
		values[fmt.Sprint("branch", i)] = at.branch
		if at.cursor != "" {
			values[fmt.Sprint("after", i)] = at.cursor
		}
		fmt.Fprintf(&parameters, ", $branch%[1]d: String!, $after%[1]d: String", i)
		fmt.Fprintf(&fields, "b%[1]d: pullRequests(headRefName: $branch%[1]d, after: $after%[1]d, first: %[2]d, "+
			"orderBy: {field: CREATED_AT, direction: DESC}) { nodes { %[3]s } pageInfo { hasNextPage endCursor } }\n",
			i, pageSize, githubFields)
	}
	query := fmt.Sprintf("query($owner: String!, $name: String!%s) { repository(owner: $owner, name: $name) {\n%s} }", &parameters, &fields)
	var data struct {
		Repository map[string]*connection[githubPR]
	}
	if err := g.graphql(ctx, query, values, &data); err != nil {
		return nil, nil, err
	}
	if data.Repository == nil {
		return nil, nil, errNotVisible
	}
	for i, at := range batch {
		prs, next, err := page(data.Repository[fmt.Sprint("b", i)])
		if err != nil {
			return nil, nil, err
		}
		all = append(all, prs...)
		if next != "" {
			more = append(more, branchCursor{at.branch, next})
		}
	}
	return all, more, nil
}

func (g github) create(ctx context.Context, request Request) (listedPR, error) {
	var found struct{ Repository struct{ ID string } }
	err := g.graphql(ctx, "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }",
		g.repository(), &found)
	if err != nil {
		return listedPR{}, err
	}
	if found.Repository.ID == "" {
		return listedPR{}, errNotVisible
	}
	var data struct {
		CreatePullRequest struct{ PullRequest githubPR }
	}
	err = g.graphql(ctx,
		"mutation($input: CreatePullRequestInput!) { createPullRequest(input: $input) { pullRequest { "+githubFields+" } } }",
		variables{"input": variables{
			"repositoryId": found.Repository.ID, "headRefName": request.Branch, "baseRefName": request.Base,
			"title": request.Title, "body": request.Body, "draft": request.Draft,
		}}, &data)
	return data.CreatePullRequest.PullRequest.listed(), err
}
