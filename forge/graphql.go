package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"fr/runner"
)

const (
	// pageSize is the most that GitHub and GitLab return at once.
	pageSize = 100
	// maxPages limits one listing. A longer one is an error, because a partial list could hide a PR.
	maxPages = 20
)

var (
	errTooManyPages = fmt.Errorf("more than %d PRs match, which is past the limit", maxPages*pageSize)
	errNotVisible   = errors.New("the repository does not exist, or this login can't see it")
	errAnonymous    = errors.New("the server treated the request as anonymous")
)

// variables holds a query's GraphQL variables. All user text is passed this way, so it is never parsed as part of a query.
type variables map[string]any

// connection is one page of a GraphQL list.
type connection[Node any] struct {
	Nodes    []*Node
	PageInfo *struct {
		HasNextPage bool
		EndCursor   string
	}
}

// page returns the PRs, and the cursor of the next page if there is one.
func page[Node interface{ listed() listedPR }](c *connection[Node]) (prs []listedPR, next string, err error) {
	incomplete := errors.New("the server's list of PRs is incomplete")
	if c == nil || c.Nodes == nil || c.PageInfo == nil || c.PageInfo.HasNextPage && c.PageInfo.EndCursor == "" {
		return nil, "", incomplete
	}
	for _, node := range c.Nodes {
		if node == nil {
			return nil, "", incomplete
		}
		prs = append(prs, (*node).listed())
	}
	if c.PageInfo.HasNextPage {
		next = c.PageInfo.EndCursor
	}
	return prs, next, nil
}

// graphql runs a query and decodes its data into result. The request is passed on stdin, because in arguments the client
// would interpret "@file", numbers and placeholders.
func (a account) graphql(ctx context.Context, query string, values variables, result any) error {
	request, err := json.Marshal(struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables,omitempty"`
	}{query, values})
	if err != nil {
		return err
	}
	out, err := a.post(ctx, "graphql", request)
	if err != nil {
		return err
	}
	var answer struct {
		Data   json.RawMessage
		Errors []struct{ Message string }
	}
	if err := json.Unmarshal(out.Stdout, &answer); err != nil {
		return unexpected(out.Stdout)
	}
	if len(answer.Errors) > 0 { // any data that comes with an error is incomplete
		var messages []string
		for _, problem := range answer.Errors {
			messages = append(messages, problem.Message)
		}
		return fmt.Errorf("the server answered: %s", strings.Join(messages, "; "))
	}
	if err := json.Unmarshal(answer.Data, result); err != nil {
		return unexpected(out.Stdout)
	}
	return nil
}

// post sends JSON through gh or glab.
func (a account) post(ctx context.Context, endpoint string, body []byte) (runner.Output, error) {
	return a.api(ctx, neutralDir, body, endpoint, "--method", "POST", "--header", "Content-Type: application/json", "--input", "-")
}

func unexpected(answer []byte) error { return fmt.Errorf("unexpected answer: %.200q", answer) }
