package forge_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"fr/forge"
	"fr/integration/forgebed"
)

// These tests give the real clients answers that the test bed's servers never would.

const (
	lastPage   = `{"hasNextPage":false}`
	githubNode = `{"number":1,"state":"OPEN","url":"u","headRefName":"topic","createdAt":"2020-01-01T00:00:00Z"}`
	gitlabNode = `{"iid":"1","state":"opened","webUrl":"u","sourceBranch":"topic",` +
		`"createdAt":"2020-01-01T00:00:00Z","updatedAt":"2020-01-02T00:00:00Z"}`
	giteaNode = `{"number":1,"state":"open","html_url":"u","head":{"label":"topic"},"created_at":"2020-01-01T00:00:00Z"}`
)

func githubPage(nodes, info string) forgebed.Fault {
	return forgebed.Reply(http.StatusOK, fmt.Sprintf(`{"data":{"repository":{"b0":{"nodes":[%s],"pageInfo":%s}}}}`, nodes, info))
}

func gitlabPage(nodes, info string) forgebed.Fault {
	return forgebed.Reply(http.StatusOK, fmt.Sprintf(`{"data":{"project":{"mergeRequests":{"nodes":[%s],"pageInfo":%s}}}}`, nodes, info))
}

func giteaPage(nodes string, total int) forgebed.Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		w.Header().Set("X-Total-Count", fmt.Sprint(total))
		forgebed.Reply(http.StatusOK, "["+nodes+"]")(w, r, server)
	}
}

// withoutClosedAt imitates an older GitLab, which has no closedAt field.
func withoutClosedAt(answer forgebed.Fault) forgebed.Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if query, _ := io.ReadAll(r.Body); bytes.Contains(query, []byte("closedAt")) {
			forgebed.Reply(http.StatusOK, `{"errors":[{"message":"Field 'closedAt' doesn't exist on type 'MergeRequest'"}]}`)(w, r, server)
			return
		}
		answer(w, r, server)
	}
}

func testIncompleteAnswers(f *fixture) {
	const timedOut = `"errors":[{"message":"timed out"}]}`
	endless := `{"hasNextPage":true,"endCursor":"more"}`
	for _, c := range map[forge.Kind][]struct {
		answer forgebed.Fault
		want   string
	}{
		forge.GitHub: {
			{githubPage("null", lastPage), "incomplete"},
			{githubPage(githubNode, "null"), "incomplete"},
			{githubPage(githubNode, `{"hasNextPage":true}`), "incomplete"},
			{githubPage(strings.Replace(githubNode, "OPEN", "MERGED", 1), lastPage), "incomplete"}, // merged, but with no time
			{githubPage(githubNode, endless), "more than 2000 PRs"},
			{forgebed.Reply(http.StatusOK, `{"data":{"repository":{}}}`), "incomplete"},
			{forgebed.Reply(http.StatusOK, `{"data":{"repository":{"b0":{"nodes":[],"pageInfo":{}}}},`+timedOut), "timed out"},
		},
		forge.GitLab: {
			{gitlabPage(strings.Replace(gitlabNode, "opened", "novel", 1), lastPage), `state "NOVEL"`},
			{gitlabPage(gitlabNode, endless), "more than 2000 PRs"},
			{forgebed.Reply(http.StatusOK, `{"data":{"project":{"mergeRequests":null}}}`), "incomplete"},
			{forgebed.Reply(http.StatusOK, `{"data":{"project":{"mergeRequests":{"nodes":[],"pageInfo":{}}}},`+timedOut),
				"timed out"},
		},
		forge.Gitea: {
			{giteaPage("", 1), "only 0 of its 1 PRs"},
			{giteaPage("null", 1), "only 0 of its 1 PRs"},
			{giteaPage(giteaNode, 3), "only 1 of its 3 PRs"}, // every page is the same
			{giteaPage(giteaNode, 5001), "past the limit of 5000"},
			{forgebed.Reply(http.StatusOK, "[]"), "no X-Total-Count"},
		},
	}[f.site.Kind] {
		f.site.SetFault(c.answer)
		_, err := forge.WithDeadline(f.forge, time.Minute).Lookup(f.Context(), []string{"topic"})
		wantError(f.T, err, c.want)
	}
}

func testUnusualAnswers(f *fixture) {
	open := forge.PR{Number: 1, State: forge.Open, URL: "u", CreatedAt: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	closed := open
	closed.State, closed.EndedAt = forge.Closed, open.CreatedAt.AddDate(0, 0, 1)
	for _, c := range map[forge.Kind][]struct {
		name   string
		answer forgebed.Fault
		want   forge.PR
	}{
		forge.GitHub: {{"listed twice", githubPage(githubNode+","+githubNode, lastPage), open}},
		forge.GitLab: {
			{"being merged", gitlabPage(strings.Replace(gitlabNode, "opened", "locked", 1), lastPage), open},
			{"older server", withoutClosedAt(gitlabPage(strings.Replace(gitlabNode, "opened", "closed", 1), lastPage)), closed},
		},
		forge.Gitea: {{"reopened", giteaPage(`{"closed_at":"2020-01-03T00:00:00Z",`+giteaNode[1:], 1), open}},
	}[f.site.Kind] {
		f.site.SetFault(c.answer)
		if got := f.lookup("topic")["topic"]; len(got) != 1 || got[0] != c.want {
			f.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
