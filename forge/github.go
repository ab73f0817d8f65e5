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

// githubFeedbackPage is the size of a branch's first page when it includes feedback. GitHub charges a query for every PR that
// it could return, and few branches have more than one.
const githubFeedbackPage = 10

const (
	githubFields = "number state url headRefName headRefOid baseRefName isCrossRepository headRepository { id nameWithOwner } " +
		"createdAt mergedAt closedAt"
	githubChecksFields = "commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }"
	// With more than 50 reviewers for each PR, a full batch would pass GitHub's limit of 500,000 nodes.
	githubReviewFields = "latestOpinionatedReviews(first: 50) { nodes { state } }"
)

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
	ID, Title                            string
	HeadRepository                       githubRepository
	Commits                              struct {
		Nodes []struct {
			Commit struct{ StatusCheckRollup struct{ State string } }
		}
	}
	LatestOpinionatedReviews struct{ Nodes []struct{ State string } }
}

type githubRepository struct{ ID, NameWithOwner string }

func (r githubRepository) identity() identity { return identity{r.ID, r.NameWithOwner} }

func (p githubPR) checks() (sum Checks) {
	for _, node := range p.Commits.Nodes {
		sum = sum.and(parseChecks(node.Commit.StatusCheckRollup.State))
	}
	return sum
}

func (p githubPR) review() (sum Review) {
	for _, node := range p.LatestOpinionatedReviews.Nodes {
		sum = sum.and(parseReview(node.State))
	}
	return sum
}

func (p githubPR) listed() listedPR {
	return listedPR{
		PR: PR{
			Number: p.Number, State: p.State, URL: p.URL, Head: p.HeadRefOid, Base: p.BaseRefName,
			CreatedAt: p.CreatedAt, EndedAt: firstTime(p.MergedAt, p.ClosedAt), Checks: p.checks(), Review: p.review(),
		},
		branch: p.HeadRefName, fork: p.IsCrossRepository, source: p.HeadRepository.identity(), title: p.Title,
	}
}

func githubVariables(path string) variables {
	owner, name, _ := strings.Cut(path, "/")
	return variables{"owner": owner, "name": name}
}

func (g github) whoami(ctx context.Context) (string, error) {
	var data struct{ Viewer struct{ Login string } }
	err := g.graphql(ctx, "query { viewer { login } }", nil, &data)
	return data.Viewer.Login, err
}

// branchCursor is a branch and the cursor of its next page of PRs, which is "" for the first page.
type branchCursor struct{ branch, cursor string }

func (g github) list(ctx context.Context, branches []string, with feedback) ([]listedPR, error) {
	var pending []branchCursor
	for _, branch := range branches {
		pending = append(pending, branchCursor{branch: branch})
	}
	var all []listedPR
	for range maxPages {
		var unfinished []branchCursor
		for batch := range slices.Chunk(pending, githubBatch) {
			prs, more, err := g.pages(ctx, batch, with)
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
func (g github) pages(ctx context.Context, batch []branchCursor, with feedback) (all []listedPR, more []branchCursor, err error) {
	values := githubVariables(g.path)
	var parameters, fields strings.Builder
	for i, at := range batch {
		values[fmt.Sprint("branch", i)] = at.branch
		size := pageSize
		if at.cursor != "" {
			values[fmt.Sprint("after", i)] = at.cursor
		} else if with != (feedback{}) {
			size = githubFeedbackPage
		}
		fmt.Fprintf(&parameters, ", $branch%[1]d: String!, $after%[1]d: String", i)
		fmt.Fprintf(&fields, "b%[1]d: pullRequests(headRefName: $branch%[1]d, after: $after%[1]d, first: %[2]d, "+
			"orderBy: {field: CREATED_AT, direction: DESC}) { nodes { %[3]s } pageInfo { hasNextPage endCursor } }\n",
			i, size, githubFields+with.fields(githubChecksFields, githubReviewFields))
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

func (g github) identify(ctx context.Context, path string) (identity, error) {
	var data struct{ Repository githubRepository }
	err := g.graphql(ctx, "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id nameWithOwner } }",
		githubVariables(path), &data)
	if err == nil && data.Repository.ID == "" {
		err = errNotVisible
	}
	return data.Repository.identity(), err
}

func (github) headRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (g github) get(ctx context.Context, number int, with feedback) (listedPR, error) {
	pr, err := g.pullRequest(ctx, number, with)
	return pr.listed(), err
}

func (g github) pullRequest(ctx context.Context, number int, with feedback) (githubPR, error) {
	values := githubVariables(g.path)
	values["number"] = number
	var data struct {
		Repository struct{ PullRequest githubPR }
	}
	err := g.graphql(ctx, "query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) { "+
		"pullRequest(number: $number) { id title "+githubFields+with.fields(githubChecksFields, githubReviewFields)+" } } }", values, &data)
	if err != nil && strings.Contains(err.Error(), "Could not resolve to a PullRequest") {
		err = ErrNoPR
	}
	return data.Repository.PullRequest, err
}

func (g github) create(ctx context.Context, request Request, fork identity) (listedPR, error) {
	target, err := g.identify(ctx, g.path)
	if err != nil {
		return listedPR{}, err
	}
	input := variables{
		"repositoryId": target.id, "headRefName": fork.qualify(request.Branch), "baseRefName": request.Base,
		"title": request.Title, "body": request.Body, "draft": request.Draft,
	}
	if fork.owner() == target.owner() { // an organization's fork of its own repository, which the owner's name can't identify
		input["headRepositoryId"] = fork.id
	}
	var data struct {
		CreatePullRequest struct{ PullRequest githubPR }
	}
	err = g.graphql(ctx,
		"mutation($input: CreatePullRequestInput!) { createPullRequest(input: $input) { pullRequest { "+githubFields+" } } }",
		variables{"input": input}, &data)
	return data.CreatePullRequest.PullRequest.listed(), err
}

func (g github) retarget(ctx context.Context, number int, base string) (listedPR, error) {
	pr, err := g.pullRequest(ctx, number, feedback{})
	if err != nil {
		return listedPR{}, err
	}
	var data struct {
		UpdatePullRequest struct{ PullRequest githubPR }
	}
	err = g.graphql(ctx,
		"mutation($input: UpdatePullRequestInput!) { updatePullRequest(input: $input) { pullRequest { "+githubFields+" } } }",
		variables{"input": variables{"pullRequestId": pr.ID, "baseRefName": base}}, &data)
	return data.UpdatePullRequest.PullRequest.listed(), err
}
