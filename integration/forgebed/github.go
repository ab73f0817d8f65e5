package forgebed

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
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
type Mutation {
	createPullRequest(input: CreatePullRequestInput!): CreatePullRequestPayload
	updatePullRequest(input: UpdatePullRequestInput!): UpdatePullRequestPayload
}
type User { login: String! }
type Repository {
	id: ID!, nameWithOwner: String!
	pullRequest(number: Int!): PullRequest
	pullRequests(headRefName: String!, after: String, first: Int!, orderBy: IssueOrder!): PullRequestConnection!
}
input IssueOrder { field: IssueOrderField!, direction: OrderDirection! }
enum IssueOrderField { CREATED_AT }
enum OrderDirection { DESC }
type PullRequestConnection { nodes: [PullRequest!]!, pageInfo: PageInfo! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
enum PullRequestState { OPEN CLOSED MERGED }
type PullRequest {
	id: ID!, title: String!, number: Int!, state: PullRequestState!, url: String!
	headRefName: String!, headRefOid: String!, baseRefName: String!, isCrossRepository: Boolean!
	createdAt: String!, mergedAt: String, closedAt: String
	headRepository: Repository
	commits(last: Int!): PullRequestCommitConnection!
	latestOpinionatedReviews(first: Int!): PullRequestReviewConnection!
}
type PullRequestCommitConnection { nodes: [PullRequestCommit!]! }
type PullRequestCommit { commit: Commit! }
type Commit { statusCheckRollup: StatusCheckRollup }
type StatusCheckRollup { state: StatusState! }
enum StatusState { ERROR EXPECTED FAILURE PENDING SUCCESS }
type PullRequestReviewConnection { nodes: [PullRequestReview!]! }
type PullRequestReview { state: PullRequestReviewState! }
enum PullRequestReviewState { APPROVED CHANGES_REQUESTED COMMENTED DISMISSED PENDING }
input CreatePullRequestInput {
	repositoryId: ID!, headRefName: String!, baseRefName: String!, title: String!, body: String = "", draft: Boolean = false
	headRepositoryId: ID
}
type CreatePullRequestPayload { pullRequest: PullRequest! }
input UpdatePullRequestInput { pullRequestId: ID!, baseRefName: String! }
type UpdatePullRequestPayload { pullRequest: PullRequest! }
`

func newGitHub(root string) standIn {
	store := newStore(root, user, "refs/pull/%d/head")
	return standIn{store: store, schema: mustSchema(githubSchema, &githubRoot{store}), refusal: `{"message":"Bad credentials"}`}
}

type (
	githubRoot       struct{ store *store }
	githubUser       struct{ Login string }
	githubRepository struct {
		// ID is the first path that it had.
		ID            graphql.ID
		NameWithOwner string
		store         *store
	}
	githubPR struct {
		Number                               int32
		State, URL                           string
		HeadRefName, HeadRefOid, BaseRefName string
		IsCrossRepository                    bool
		CreatedAt                            string
		MergedAt, ClosedAt                   *string
		// ID is like "owner/name#1".
		ID             graphql.ID
		Title          string
		HeadRepository *githubRepository
		stored         storedPR
	}
	githubState    struct{ State string }
	githubCommit   struct{ StatusCheckRollup *githubState }
	githubPRCommit struct{ Commit githubCommit }
	githubUpdate   struct {
		PullRequestID graphql.ID
		BaseRefName   string
	}
	githubCreation struct {
		RepositoryID                          graphql.ID
		HeadRefName, BaseRefName, Title, Body string
		Draft                                 bool
		HeadRepositoryID                      *graphql.ID
	}
	githubPayload struct{ PullRequest githubPR }
)

func (*githubRoot) Viewer() githubUser { return githubUser{Login: user} }

func (g *githubRoot) Repository(args struct{ Owner, Name string }) (*githubRepository, error) {
	path := args.Owner + "/" + args.Name
	if !g.store.exists(path) {
		return nil, fmt.Errorf("could not resolve to a Repository with the name '%s'", path)
	}
	return &githubRepository{ID: graphql.ID(path), NameWithOwner: g.store.presentPath(path), store: g.store}, nil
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

func (g *githubRoot) CreatePullRequest(ctx context.Context, args struct{ Input githubCreation }) (*githubPayload, error) {
	in, path := args.Input, string(args.Input.RepositoryID)
	source, branch := path, in.HeadRefName
	if owner, name, qualified := strings.Cut(branch, ":"); qualified {
		source, branch = owner+"/"+filepath.Base(path), name
	}
	if in.HeadRepositoryID != nil {
		source = string(*in.HeadRepositoryID)
	}
	pr, err := g.store.add(path, source, PR{Branch: branch, Base: in.BaseRefName, Title: in.Title, Body: in.Body, Draft: in.Draft})
	if err != nil {
		return nil, err
	}
	return &githubPayload{PullRequest: callerOf(ctx).githubPR(pr)}, nil
}

func (g *githubRepository) PullRequest(ctx context.Context, args struct{ Number int32 }) (*githubPR, error) {
	pr, err := g.store.get(string(g.ID), int(args.Number))
	if err != nil {
		//nolint:revive,staticcheck // these are GitHub's words
		return nil, fmt.Errorf("Could not resolve to a PullRequest with the number of %d.", args.Number)
	}
	return new(callerOf(ctx).githubPR(pr)), nil
}

func (g *githubRoot) UpdatePullRequest(ctx context.Context, args struct{ Input githubUpdate }) (*githubPayload, error) {
	path, digits, _ := strings.Cut(string(args.Input.PullRequestID), "#")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return nil, err
	}
	pr, err := g.store.retarget(path, number, args.Input.BaseRefName)
	if err != nil {
		return nil, err
	}
	return &githubPayload{PullRequest: callerOf(ctx).githubPR(pr)}, nil
}

func (p githubPR) Commits(struct{ Last int32 }) list[githubPRCommit] {
	var head githubCommit
	states := map[forge.Checks]string{forge.ChecksPassed: "SUCCESS", forge.ChecksPending: "PENDING", forge.ChecksFailed: "FAILURE"}
	if state, checked := states[p.stored.checks]; checked {
		head.StatusCheckRollup = &githubState{state}
	}
	return list[githubPRCommit]{Nodes: []githubPRCommit{{head}}}
}

func (p githubPR) LatestOpinionatedReviews(struct{ First int32 }) (reviews list[githubState]) {
	states := map[Verdict]string{Approve: "APPROVED", RequestChanges: "CHANGES_REQUESTED", Dismiss: "DISMISSED"}
	for _, verdict := range p.stored.reviews {
		if state, opinionated := states[verdict]; opinionated {
			reviews.Nodes = append(reviews.Nodes, githubState{state})
		}
	}
	return reviews
}

func (c caller) githubPR(pr storedPR) githubPR {
	return githubPR{
		ID: graphql.ID(fmt.Sprint(pr.target, "#", pr.number)), Title: pr.Title, stored: pr,
		HeadRepository: &githubRepository{ID: graphql.ID(pr.source), NameWithOwner: pr.sourcePath},
		Number:         int32(pr.number), State: string(pr.State), URL: fmt.Sprintf("http://%s/%s/pull/%d", c.host, pr.target, pr.number),
		HeadRefName: pr.Branch, HeadRefOid: pr.head, BaseRefName: pr.Base, IsCrossRepository: pr.source != pr.target,
		CreatedAt: pr.created.Format(time.RFC3339),
		MergedAt:  timeIf(pr.State == forge.Merged, pr.ended), ClosedAt: timeIf(pr.State != forge.Open, pr.ended),
	}
}
