package forgebed

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/graph-gophers/graphql-go"

	"fr/forge"
)

// gitlabSchema has GitLab's names. Its scalar for times is a string here.
const gitlabSchema = `
type Query {
	currentUser: CurrentUser
	project(fullPath: ID!): Project
}
type Mutation { mergeRequestCreate(input: MergeRequestCreateInput!): MergeRequestCreatePayload }
type CurrentUser { username: String! }
type Project {
	mergeRequests(sourceBranches: [String!] = [], after: String, first: Int!, sort: MergeRequestSort!): MergeRequestConnection
}
enum MergeRequestSort { CREATED_DESC }
type MergeRequestConnection { nodes: [MergeRequest!]!, pageInfo: PageInfo! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
enum MergeRequestState { opened closed merged }
type MergeRequest {
	iid: String!, state: MergeRequestState!, webUrl: String!
	sourceBranch: String!, diffHeadSha: String!, targetBranch: String!, sourceProjectId: Int!, targetProjectId: Int!
	createdAt: String!, updatedAt: String!, mergedAt: String, closedAt: String
}
input MergeRequestCreateInput {
	projectPath: ID!, sourceBranch: String!, targetBranch: String!, title: String!, description: String = ""
}
type MergeRequestCreatePayload { mergeRequest: MergeRequest, errors: [String!]! }
`

// newGitLab's projects are private: without a token there is no 401, but no
// user and no project either.
func newGitLab(root string) standIn {
	store := newStore(root, "group/sub", "refs/merge-requests/%d/head")
	return standIn{
		store: store, schema: mustSchema(gitlabSchema, &gitlabRoot{store}),
		refusal: `{"errors":[{"message":"Invalid token"}]}`, anonymous: true,
	}
}

type (
	gitlabRoot    struct{ store *store }
	gitlabUser    struct{ Username string }
	gitlabProject struct {
		path  string
		store *store
	}
	gitlabMR struct {
		IID, State, WebURL                      string
		SourceBranch, DiffHeadSha, TargetBranch string
		SourceProjectID, TargetProjectID        int32
		CreatedAt, UpdatedAt                    string
		MergedAt, ClosedAt                      *string
	}
	gitlabCreation struct {
		ProjectPath                                    graphql.ID
		SourceBranch, TargetBranch, Title, Description string
	}
	gitlabCreated struct {
		MergeRequest *gitlabMR
		Errors       []string
	}
)

func (*gitlabRoot) CurrentUser(ctx context.Context) *gitlabUser {
	if !callerOf(ctx).loggedIn {
		return nil
	}
	return &gitlabUser{Username: user}
}

func (g *gitlabRoot) Project(ctx context.Context, args struct{ FullPath graphql.ID }) *gitlabProject {
	if !callerOf(ctx).loggedIn || !g.store.exists(string(args.FullPath)) {
		return nil
	}
	return &gitlabProject{path: string(args.FullPath), store: g.store}
}

func (g *gitlabProject) MergeRequests(ctx context.Context, args struct {
	SourceBranches []string
	After          *string
	First          int32
	Sort           string
},
) (*connection[gitlabMR], error) {
	prs, err := g.store.list(g.path, args.SourceBranches)
	if err != nil {
		return nil, err
	}
	return paginate(prs, args.First, args.After, callerOf(ctx).gitlabMR)
}

func (g *gitlabRoot) MergeRequestCreate(ctx context.Context, args struct{ Input gitlabCreation }) (*gitlabCreated, error) {
	in, path := args.Input, string(args.Input.ProjectPath)
	if !callerOf(ctx).loggedIn || !g.store.exists(path) {
		return nil, errors.New("the resource does not exist or you don't have permission to perform this action")
	}
	title, draft := strings.CutPrefix(in.Title, "Draft: ")
	pr, err := g.store.add(path, path, PR{Branch: in.SourceBranch, Base: in.TargetBranch, Title: title, Body: in.Description, Draft: draft})
	if err != nil {
		return &gitlabCreated{Errors: []string{err.Error()}}, nil //nolint:nilerr // GitLab reports a refusal as data
	}
	return &gitlabCreated{MergeRequest: new(callerOf(ctx).gitlabMR(pr))}, nil
}

func (c caller) gitlabMR(pr storedPR) gitlabMR {
	state, updated := strings.ToLower(string(pr.State)), pr.ended
	if pr.State == forge.Open {
		state, updated = "opened", pr.created
	}
	id := func(path string) int32 { return int32(crc32.ChecksumIEEE([]byte(path)) >> 1) }
	return gitlabMR{
		IID: strconv.Itoa(pr.number), State: state, WebURL: fmt.Sprintf("http://%s/%s/-/merge_requests/%d", c.host, pr.target, pr.number),
		SourceBranch: pr.Branch, DiffHeadSha: pr.head, TargetBranch: pr.Base,
		SourceProjectID: id(pr.source), TargetProjectID: id(pr.target),
		CreatedAt: pr.created.Format(time.RFC3339), UpdatedAt: updated.Format(time.RFC3339),
		MergedAt: timeIf(pr.State == forge.Merged, pr.ended), ClosedAt: timeIf(pr.State == forge.Closed, pr.ended),
	}
}
