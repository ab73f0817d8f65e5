package forge

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
)

const (
	gitlabFields = "iid state webUrl sourceBranch diffHeadSha targetBranch sourceProjectId targetProjectId " +
		"createdAt updatedAt mergedAt"
	gitlabChecksFields = "headPipeline { status }"
	// Someone can approve without being one of the reviewers.
	gitlabReviewFields = "approvedBy { nodes { username } } reviewers { nodes { mergeRequestInteraction { reviewState } } }"
)

type gitlab struct {
	account
	path string
}

type gitlabMR struct {
	IID                                      int `json:",string"`
	State, WebURL                            string
	SourceBranch, DiffHeadSha, TargetBranch  string
	SourceProjectID, TargetProjectID         int64
	CreatedAt, UpdatedAt, MergedAt, ClosedAt time.Time
	Title                                    string
	SourceProject                            struct{ FullPath string }
	HeadPipeline                             struct{ Status string }
	ApprovedBy                               struct{ Nodes []struct{ Username string } }
	Reviewers                                struct {
		Nodes []struct{ MergeRequestInteraction struct{ ReviewState string } }
	}
}

func (m gitlabMR) review() (sum Review) {
	if len(m.ApprovedBy.Nodes) > 0 {
		sum = Approved
	}
	for _, reviewer := range m.Reviewers.Nodes {
		// A reviewer's state can stay APPROVED after a push has reset the approvals.
		if parseReview(reviewer.MergeRequestInteraction.ReviewState) == ChangesRequested {
			return ChangesRequested
		}
	}
	return sum
}

func (m gitlabMR) listed() listedPR {
	state := State(strings.ToUpper(m.State))
	if m.State == "opened" || m.State == "locked" { // locked while a merge is under way
		state = Open
	}
	return listedPR{
		PR: PR{
			Number: m.IID, State: state, URL: m.WebURL, Head: m.DiffHeadSha, Base: m.TargetBranch,
			// An imported MR may have neither MergedAt nor ClosedAt. UpdatedAt is a safe substitute, since it is never
			// earlier.
			CreatedAt: m.CreatedAt, EndedAt: firstTime(m.MergedAt, m.ClosedAt, m.UpdatedAt),
			Checks: parseChecks(m.HeadPipeline.Status), Review: m.review(),
		},
		branch: m.SourceBranch, fork: m.SourceProjectID != m.TargetProjectID,
		source: identity{strconv.FormatInt(m.SourceProjectID, 10), m.SourceProject.FullPath}, title: m.Title,
	}
}

func (g gitlab) whoami(ctx context.Context) (string, error) {
	var data struct{ CurrentUser struct{ Username string } }
	err := g.graphql(ctx, "query { currentUser { username } }", nil, &data)
	return data.CurrentUser.Username, err
}

// list uses GraphQL, which unlike REST filters by many branches at once.
func (g gitlab) list(ctx context.Context, branches []string, with feedback) ([]listedPR, error) {
	return withGitLabFields(func(fields string) ([]listedPR, error) {
		return g.listFields(ctx, branches, fields+with.fields(gitlabChecksFields, gitlabReviewFields))
	})
}

// withGitLabFields runs a query for an MR's fields, and repeats it without closedAt if the server is too old to have that.
func withGitLabFields[Result any](query func(fields string) (Result, error)) (Result, error) {
	result, err := query(gitlabFields + " closedAt")
	if err != nil && strings.Contains(err.Error(), "closedAt") {
		return query(gitlabFields)
	}
	return result, err
}

func (g gitlab) listFields(ctx context.Context, branches []string, fields string) ([]listedPR, error) {
	query := fmt.Sprintf("query($path: ID!, $branches: [String!], $after: String) { project(fullPath: $path) { "+
		"mergeRequests(sourceBranches: $branches, after: $after, first: %d, sort: CREATED_DESC) { "+
		"nodes { %s } pageInfo { hasNextPage endCursor } } } }", pageSize, fields)
	values := variables{"path": g.path, "branches": branches}
	var all []listedPR
	for range maxPages {
		var data struct {
			Project *struct{ MergeRequests *connection[gitlabMR] }
		}
		if err := g.graphql(ctx, query, values, &data); err != nil {
			return nil, err
		}
		if data.Project == nil {
			return nil, errNotVisible
		}
		prs, next, err := page(data.Project.MergeRequests)
		if err != nil {
			return nil, err
		}
		all = append(all, prs...)
		if next == "" {
			return all, nil
		}
		values["after"] = next
	}
	return nil, errTooManyPages
}

func (g gitlab) identify(ctx context.Context, project string) (identity, error) {
	var data struct{ Project struct{ ID, FullPath string } }
	err := g.graphql(ctx, "query($path: ID!) { project(fullPath: $path) { id fullPath } }", variables{"path": project}, &data)
	if err == nil && data.Project.ID == "" {
		err = errNotVisible
	}
	return identity{path.Base(data.Project.ID), data.Project.FullPath}, err // the id is like gid://gitlab/Project/7
}

func (gitlab) headRef(number int) string { return fmt.Sprintf("refs/merge-requests/%d/head", number) }

func (g gitlab) get(ctx context.Context, number int, with feedback) (listedPR, error) {
	return withGitLabFields(func(fields string) (listedPR, error) {
		var data struct {
			Project *struct{ MergeRequest *gitlabMR }
		}
		err := g.graphql(ctx, "query($path: ID!, $iid: String!) { project(fullPath: $path) { "+
			"mergeRequest(iid: $iid) { title sourceProject { fullPath } "+
			fields+with.fields(gitlabChecksFields, gitlabReviewFields)+" } } }",
			variables{"path": g.path, "iid": strconv.Itoa(number)}, &data)
		switch {
		case err != nil:
			return listedPR{}, err
		case data.Project == nil:
			return listedPR{}, errNotVisible
		case data.Project.MergeRequest == nil:
			return listedPR{}, ErrNoPR
		}
		return data.Project.MergeRequest.listed(), nil
	})
}

func (g gitlab) create(ctx context.Context, request Request, fork identity) (listedPR, error) {
	if request.Draft {
		request.Title = "Draft: " + request.Title
	}
	if fork.id != "" {
		return g.createFromFork(ctx, request, fork)
	}
	return g.mutate(ctx, "mergeRequestCreate", "MergeRequestCreateInput", variables{
		"projectPath": g.path, "sourceBranch": request.Branch, "targetBranch": request.Base,
		"title": request.Title, "description": request.Body,
	})
}

// createFromFork uses REST, because GraphQL can open an MR only within one project.
func (g gitlab) createFromFork(ctx context.Context, request Request, fork identity) (listedPR, error) {
	target, err := g.identify(ctx, g.path)
	if err != nil {
		return listedPR{}, err
	}
	body, err := json.Marshal(variables{
		"target_project_id": json.Number(target.id), "source_branch": request.Branch, "target_branch": request.Base,
		"title": request.Title, "description": request.Body,
	})
	if err != nil {
		return listedPR{}, err
	}
	out, err := g.post(ctx, "projects/"+url.PathEscape(fork.id)+"/merge_requests", body)
	if err != nil {
		// glab prints only the status of a refusal that has a list of messages.
		return listedPR{}, fmt.Errorf("%w\n%.500s", err, out.Stdout)
	}
	var mr struct {
		IID        int
		State, SHA string
		URL        string    `json:"web_url"`
		Base       string    `json:"target_branch"`
		CreatedAt  time.Time `json:"created_at"`
	}
	if err := json.Unmarshal(out.Stdout, &mr); err != nil {
		return listedPR{}, unexpected(out.Stdout)
	}
	created := gitlabMR{IID: mr.IID, State: mr.State, WebURL: mr.URL, DiffHeadSha: mr.SHA, TargetBranch: mr.Base, CreatedAt: mr.CreatedAt}
	return created.listed(), nil
}

func (g gitlab) retarget(ctx context.Context, number int, base string) (listedPR, error) {
	return g.mutate(ctx, "mergeRequestUpdate", "MergeRequestUpdateInput",
		variables{"projectPath": g.path, "iid": strconv.Itoa(number), "targetBranch": base})
}

// mutate runs a mutation that answers with an MR. GitLab reports a refusal as part of the data.
func (g gitlab) mutate(ctx context.Context, name, inputType string, input variables) (listedPR, error) {
	var data map[string]struct {
		MergeRequest gitlabMR
		Errors       []string
	}
	query := fmt.Sprintf("mutation($input: %s!) { %s(input: $input) { errors mergeRequest { %s } } }", inputType, name, gitlabFields)
	err := g.graphql(ctx, query, variables{"input": input}, &data)
	if problems := data[name].Errors; len(problems) > 0 {
		err = fmt.Errorf("the server answered: %s", strings.Join(problems, "; "))
	}
	return data[name].MergeRequest.listed(), err
}
