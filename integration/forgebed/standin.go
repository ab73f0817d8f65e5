package forgebed

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/graph-gophers/graphql-go"
)

const (
	standInToken    = "stand-in-token"
	standInPageSize = 100
)

// standIn serves git, and the part of a forge's GraphQL API that fr uses. Queries
// run against a schema, so a wrong field, type or variable is an error here too.
type standIn struct {
	*store
	schema *graphql.Schema
	// refusal is the body of a 401.
	refusal string
	// anonymous lets a request without a token through.
	anonymous bool
	// rest answers the requests that are not GraphQL, if the forge has any that fr makes.
	rest http.Handler
}

// caller is what a resolver knows about its request.
type caller struct {
	host     string
	loggedIn bool
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

func mustSchema(text string, resolver any) *graphql.Schema {
	return graphql.MustParseSchema(text, resolver, graphql.UseFieldResolvers())
}

func (standIn) token() string { return standInToken }
func (standIn) pageSize() int { return standInPageSize }

func (s standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch token := tokenOf(r); {
	case isGit(r):
		s.serveGit(w, r)
	case token != standInToken && (token != "" || !s.anonymous):
		reply(w, http.StatusUnauthorized, s.refusal)
	case s.rest != nil && token != "" && strings.HasPrefix(r.URL.Path, "/api/v4/"):
		s.rest.ServeHTTP(w, r)
	case r.Method != http.MethodPost || r.URL.Path != "/api/graphql" && r.URL.Path != "/api/graphql/":
		reply(w, http.StatusNotFound, `{"message":"Not Found"}`)
	default:
		s.query(context.WithValue(r.Context(), callerKey{}, caller{host: r.Host, loggedIn: token != ""}), w, r)
	}
}

// serveGit shows each PR's ref at the tip of its branch.
func (s standIn) serveGit(w http.ResponseWriter, r *http.Request) {
	if path, first := strings.CutSuffix(r.URL.Path[1:], ".git/info/refs"); first {
		if err := s.followAll(path); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	serveGit(w, r, s.root)
}

func (s standIn) query(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables map[string]any
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		reply(w, http.StatusBadRequest, `{"message":"Problems parsing JSON"}`)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(s.schema.Exec(ctx, request.Query, "", request.Variables))
}

type connection[Node any] struct {
	Nodes    []Node
	PageInfo pageInfo
}

// list is a connection that fits on one page.
type list[Node any] struct{ Nodes []Node }

type pageInfo struct {
	HasNextPage bool
	EndCursor   *string
}

// paginate cuts a page out of a list that is newest first. A cursor is a PR's number.
func paginate[Node any](prs []storedPR, first int32, after *string, node func(storedPR) Node) (*connection[Node], error) {
	if first < 1 || first > standInPageSize {
		return nil, fmt.Errorf("first must be between 1 and %d", standInPageSize)
	}
	if after != nil {
		last, err := strconv.Atoi(*after)
		if err != nil {
			return nil, fmt.Errorf("%q is not a cursor", *after)
		}
		for len(prs) > 0 && prs[0].number >= last {
			prs = prs[1:]
		}
	}
	page := &connection[Node]{PageInfo: pageInfo{HasNextPage: len(prs) > int(first)}}
	for _, pr := range prs[:min(len(prs), int(first))] {
		page.Nodes = append(page.Nodes, node(pr))
		page.PageInfo.EndCursor = new(strconv.Itoa(pr.number))
	}
	return page, nil
}

// timeIf is null unless the time applies.
func timeIf(applies bool, t time.Time) *string {
	if !applies {
		return nil
	}
	return new(t.Format(time.RFC3339))
}
