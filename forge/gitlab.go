package forge

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const gitlabFields = "iid state webUrl sourceBranch diffHeadSha targetBranch sourceProjectId targetProjectId createdAt updatedAt mergedAt"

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
		},
		branch: m.SourceBranch, fork: m.SourceProjectID != m.TargetProjectID,
	}
}

func (g gitlab) whoami(ctx context.Context) (string, error) {
	var data struct{ CurrentUser struct{ Username string } }
	err := g.graphql(ctx, "query { currentUser { username } }", nil, &data)
	return data.CurrentUser.Username, err
}

// list uses GraphQL, which unlike REST filters by many branches at once.
func (g gitlab) list(ctx context.Context, branches []string) ([]listedPR, error) {
	all, err := g.listFields(ctx, branches, gitlabFields+" closedAt")
	if err != nil && strings.Contains(err.Error(), "closedAt") { // an older server lacks the field
		return g.listFields(ctx, branches, gitlabFields)
	}
	return all, err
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

func (g gitlab) create(ctx context.Context, request Request) (listedPR, error) {
	if request.Draft {
		request.Title = "Draft: " + request.Title
	}
	var data struct {
		MergeRequestCreate struct {
			MergeRequest gitlabMR
			Errors       []string
		}
	}
	err := g.graphql(ctx,
		"mutation($input: MergeRequestCreateInput!) { mergeRequestCreate(input: $input) { errors mergeRequest { "+gitlabFields+" } } }",
		variables{"input": variables{
			"projectPath": g.path, "sourceBranch": request.Branch, "targetBranch": request.Base,
			"title": request.Title, "description": request.Body,
		}}, &data)
	if problems := data.MergeRequestCreate.Errors; len(problems) > 0 {
		err = fmt.Errorf("the server answered: %s", strings.Join(problems, "; "))
	}
	return data.MergeRequestCreate.MergeRequest.listed(), err
}
