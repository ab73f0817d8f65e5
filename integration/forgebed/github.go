package forgebed

import (
	"context"
	"fmt"
	"time"

	"github.com/graph-gophers/graphql-go"

	"fr/forge"
)

// githubSchema has GitHub's names. Its scalars for times, URLs and commits are strings here.
const githubSchema = `
type Query {
	viewer: User!
	repository(owner: String!, name: String!): Repository
}
type Mutation { createPullRequest(input: CreatePullRequestInput!): CreatePullRequestPayload }
type User { login: String! }
type Repository {
	id: ID!
	pullRequests(headRefName: String!, after: String, first: Int!, orderBy: IssueOrder!): PullRequestConnection!
}
input IssueOrder { field: IssueOrderField!, direction: OrderDirection! }
enum IssueOrderField { CREATED_AT }
enum OrderDirection { DESC }
type PullRequestConnection { nodes: [PullRequest!]!, pageInfo: PageInfo! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
enum PullRequestState { OPEN CLOSED MERGED }
type PullRequest {
	number: Int!, state: PullRequestState!, url: String!
	headRefName: String!, headRefOid: String!, baseRefName: String!, isCrossRepository: Boolean!
	createdAt: String!, mergedAt: String, closedAt: String
}
input CreatePullRequestInput {
	repositoryId: ID!, headRefName: String!, baseRefName: String!, title: String!, body: String = "", draft: Boolean = false
}
type CreatePullRequestPayload { pullRequest: PullRequest! }
`

func newGitHub(root string) standIn {
	store := newStore(root, user, "refs/pull/%d/head")
	return standIn{store: store, schema: mustSchema(githubSchema, &githubRoot{store}), refusal: `{"message":"Bad credentials"}`}
}

type (
	githubRoot       struct{ store *store }
	githubUser       struct{ Login string }
	githubRepository struct {
		// ID is the path.
		ID    graphql.ID
		store *store
	}
	githubPR struct {
		Number                               int32
		State, URL                           string
		HeadRefName, HeadRefOid, BaseRefName string
		IsCrossRepository                    bool
		CreatedAt                            string
		MergedAt, ClosedAt                   *string
	}
	githubCreation struct {
		RepositoryID                          graphql.ID
		HeadRefName, BaseRefName, Title, Body string
		Draft                                 bool
	}
	githubCreated struct{ PullRequest githubPR }
)

func (*githubRoot) Viewer() githubUser { return githubUser{Login: user} }

func (g *githubRoot) Repository(args struct{ Owner, Name string }) (*githubRepository, error) {
	path := args.Owner + "/" + args.Name
	if !g.store.exists(path) {
		return nil, fmt.Errorf("could not resolve to a Repository with the name '%s'", path)
	}
	return &githubRepository{ID: graphql.ID(path), store: g.store}, nil
}

func (g *githubRepository) PullRequests(ctx context.Context, args struct {
	HeadRefName string
	After       *string
	First       int32
	OrderBy     struct{ Field, Direction string }
},
) (*connection[githubPR], error) {
	prs, err := g.store.list(string(g.ID), []string{args.HeadRefName})
	if err != nil {
		return nil, err
	}
	return paginate(prs, args.First, args.After, callerOf(ctx).githubPR)
}

func (g *githubRoot) CreatePullRequest(ctx context.Context, args struct{ Input githubCreation }) (*githubCreated, error) {
	in, path := args.Input, string(args.Input.RepositoryID)
	pr, err := g.store.add(path, path, PR{Branch: in.HeadRefName, Base: in.BaseRefName, Title: in.Title, Body: in.Body, Draft: in.Draft})
	if err != nil {
		return nil, err
	}
	return &githubCreated{PullRequest: callerOf(ctx).githubPR(pr)}, nil
}

func (c caller) githubPR(pr storedPR) githubPR {
	return githubPR{
		Number: int32(pr.number), State: string(pr.State), URL: fmt.Sprintf("http://%s/%s/pull/%d", c.host, pr.target, pr.number),
		HeadRefName: pr.Branch, HeadRefOid: pr.head, BaseRefName: pr.Base, IsCrossRepository: pr.source != pr.target,
		CreatedAt: pr.created.Format(time.RFC3339),
		MergedAt:  timeIf(pr.State == forge.Merged, pr.ended), ClosedAt: timeIf(pr.State != forge.Open, pr.ended),
	}
}
