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
type Mutation {
	mergeRequestCreate(input: MergeRequestCreateInput!): MergeRequestCreatePayload
	mergeRequestUpdate(input: MergeRequestUpdateInput!): MergeRequestUpdatePayload
}
type CurrentUser { username: String! }
type Project {
	id: ID!, fullPath: ID!
	mergeRequest(iid: String!): MergeRequest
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
	title: String!, sourceProject: Project, headPipeline: Pipeline
	approvedBy: UserCoreConnection!, reviewers: MergeRequestReviewerConnection!
}
type Pipeline { status: PipelineStatusEnum! }
enum PipelineStatusEnum { RUNNING FAILED SUCCESS }
type UserCoreConnection { nodes: [UserCore!]! }
type UserCore { username: String! }
type MergeRequestReviewerConnection { nodes: [MergeRequestReviewer!]! }
type MergeRequestReviewer { mergeRequestInteraction: UserMergeRequestInteraction! }
type UserMergeRequestInteraction { reviewState: MergeRequestReviewState! }
enum MergeRequestReviewState { UNREVIEWED REVIEWED REQUESTED_CHANGES APPROVED }
input MergeRequestCreateInput {
	projectPath: ID!, sourceBranch: String!, targetBranch: String!, title: String!, description: String = ""
}
type MergeRequestCreatePayload { mergeRequest: MergeRequest, errors: [String!]! }
input MergeRequestUpdateInput { projectPath: ID!, iid: String!, targetBranch: String! }
type MergeRequestUpdatePayload { mergeRequest: MergeRequest, errors: [String!]! }
`

// newGitLab's projects are private: without a token there is no 401, but no
// user and no project either.
func newGitLab(root string) standIn {
	store := newStore(root, "group/sub", "refs/merge-requests/%d/head")
	return standIn{
		store: store, schema: mustSchema(gitlabSchema, &gitlabRoot{store}),
		refusal: `{"errors":[{"message":"Invalid token"}]}`, anonymous: true, rest: gitlabREST(store),
	}
}

type (
	gitlabRoot    struct{ store *store }
	gitlabUser    struct{ Username string }
	gitlabProject struct {
		ID, FullPath graphql.ID
		path         string
		store        *store
	}
	gitlabMR struct {
		IID, State, WebURL                      string
		SourceBranch, DiffHeadSha, TargetBranch string
		SourceProjectID, TargetProjectID        int32
		CreatedAt, UpdatedAt                    string
		MergedAt, ClosedAt                      *string
		Title                                   string
		SourceProject                           *gitlabProject
		HeadPipeline                            *gitlabPipeline
		ApprovedBy                              list[gitlabUser]
		Reviewers                               list[gitlabReviewer]
	}
	gitlabPipeline    struct{ Status string }
	gitlabInteraction struct{ ReviewState string }
	gitlabReviewer    struct{ MergeRequestInteraction gitlabInteraction }
	gitlabUpdate      struct {
		ProjectPath       graphql.ID
		IID, TargetBranch string
	}
	gitlabCreation struct {
		ProjectPath                                    graphql.ID
		SourceBranch, TargetBranch, Title, Description string
	}
	gitlabPayload struct {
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
	project := newGitLabProject(string(args.FullPath), g.store.presentPath(string(args.FullPath)))
	project.store = g.store
	return project
}

func newGitLabProject(path, presentPath string) *gitlabProject {
	return &gitlabProject{
		ID: graphql.ID(fmt.Sprint("gid://gitlab/Project/", gitlabID(path))), FullPath: graphql.ID(presentPath), path: path,
	}
}

// gitlabID is the id of the project that first had the path.
func gitlabID(path string) int32 { return int32(crc32.ChecksumIEEE([]byte(path)) >> 1) }

func (g *gitlabProject) MergeRequest(ctx context.Context, args struct{ IID string }) *gitlabMR {
	number, _ := strconv.Atoi(args.IID) // no MR has the number 0
	pr, err := g.store.get(g.path, number)
	if err != nil {
		return nil
	}
	return new(callerOf(ctx).gitlabMR(pr))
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

func (g *gitlabRoot) MergeRequestCreate(ctx context.Context, args struct{ Input gitlabCreation }) (*gitlabPayload, error) {
	in, path := args.Input, string(args.Input.ProjectPath)
	if !callerOf(ctx).loggedIn || !g.store.exists(path) {
		return nil, errGitLabResource
	}
	return callerOf(ctx).gitlabPayload(g.store.add(path, path, in.pr())), nil
}

var errGitLabResource = errors.New("the resource does not exist or you don't have permission to perform this action")

func (in gitlabCreation) pr() PR {
	title, draft := strings.CutPrefix(in.Title, "Draft: ")
	return PR{Branch: in.SourceBranch, Base: in.TargetBranch, Title: title, Body: in.Description, Draft: draft}
}

func (g *gitlabRoot) MergeRequestUpdate(ctx context.Context, args struct{ Input gitlabUpdate }) (*gitlabPayload, error) {
	number, err := strconv.Atoi(args.Input.IID)
	if err != nil || !callerOf(ctx).loggedIn {
		return nil, errGitLabResource
	}
	return callerOf(ctx).gitlabPayload(g.store.retarget(string(args.Input.ProjectPath), number, args.Input.TargetBranch)), nil
}

// gitlabPayload reports a refusal as data, as GitLab does.
func (c caller) gitlabPayload(pr storedPR, err error) *gitlabPayload {
	if err != nil {
		return &gitlabPayload{Errors: []string{err.Error()}}
	}
	return &gitlabPayload{MergeRequest: new(c.gitlabMR(pr))}
}

func (c caller) gitlabMR(pr storedPR) gitlabMR {
	state, updated := strings.ToLower(string(pr.State)), pr.ended
	if pr.State == forge.Open {
		state, updated = "opened", pr.created
	}
	mr := gitlabMR{
		Title: pr.Title, SourceProject: newGitLabProject(pr.source, pr.sourcePath),
		IID: strconv.Itoa(pr.number), State: state, WebURL: fmt.Sprintf("http://%s/%s/-/merge_requests/%d", c.host, pr.target, pr.number),
		SourceBranch: pr.Branch, DiffHeadSha: pr.head, TargetBranch: pr.Base,
		SourceProjectID: gitlabID(pr.source), TargetProjectID: gitlabID(pr.target),
		CreatedAt: pr.created.Format(time.RFC3339), UpdatedAt: updated.Format(time.RFC3339),
		MergedAt: timeIf(pr.State == forge.Merged, pr.ended), ClosedAt: timeIf(pr.State == forge.Closed, pr.ended),
	}
	statuses := map[forge.Checks]string{forge.ChecksPassed: "SUCCESS", forge.ChecksPending: "RUNNING", forge.ChecksFailed: "FAILED"}
	if status, ran := statuses[pr.checks]; ran {
		mr.HeadPipeline = &gitlabPipeline{status}
	}
	states := map[Verdict]string{Approve: "APPROVED", RequestChanges: "REQUESTED_CHANGES", Comment: "REVIEWED", Dismiss: "UNREVIEWED"}
	for reviewer, verdict := range pr.reviews {
		mr.Reviewers.Nodes = append(mr.Reviewers.Nodes, gitlabReviewer{gitlabInteraction{states[verdict]}})
		if verdict == Approve {
			mr.ApprovedBy.Nodes = append(mr.ApprovedBy.Nodes, gitlabUser{reviewer})
		}
	}
	return mr
}
