package forge_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"fr/forge"
	"fr/integration/forgebed"
)

// wantFeedback checks the feedback of the newest PR of the branch topic.
func (f *fixture) wantFeedback(checks forge.Checks, review forge.Review) {
	f.Helper()
	if pr := f.lookup("topic")["topic"][0]; pr.Checks != checks || pr.Review != review || pr.FeedbackErr != nil {
		f.Errorf("got %q, %q and %v; want %q and %q", pr.Checks, pr.Review, pr.FeedbackErr, checks, review)
	}
}

func testChecks(f *fixture) {
	f.addRepo()
	f.forge = forge.WithFeedback(f.forge)
	head := f.push("topic", "first")
	number := f.open("topic")
	f.wantFeedback("", "")

	f.check(f.repo.SetCheck(head, "test", forge.ChecksPassed))
	f.wantFeedback(forge.ChecksPassed, "")
	f.check(f.repo.SetCheck(head, "lint", forge.ChecksPending))
	f.wantFeedback(forge.ChecksPending, "")
	f.check(f.repo.SetCheck(head, "test", forge.ChecksFailed))
	for i := range 6 { // these push the failure off Gitea's first page
		f.check(f.repo.SetCheck(head, fmt.Sprint("shard-", i), forge.ChecksPassed))
	}
	f.wantFeedback(forge.ChecksFailed, "")
	f.check(f.repo.SetCheck(head, "test", forge.ChecksPassed))
	f.wantFeedback(forge.ChecksPending, "")

	f.push("topic", "second")
	_, err := f.repo.Head(number)
	f.check(err)
	f.wantFeedback("", "")
}

func testReviews(f *fixture) {
	f.addRepo()
	f.forge = forge.WithFeedback(f.forge)
	f.push("topic", "file")
	number := f.open("topic")
	for _, step := range []struct {
		reviewer string
		verdict  forgebed.Verdict
		want     forge.Review
	}{
		{"alice", forgebed.Comment, ""},
		{"alice", forgebed.Approve, forge.Approved},
		{"bob", forgebed.RequestChanges, forge.ChangesRequested},
		{"bob", forgebed.Comment, forge.ChangesRequested},
		{"bob", forgebed.Approve, forge.Approved},
		{"alice", forgebed.RequestChanges, forge.ChangesRequested}, // on Gitea's second page
		{"alice", forgebed.Dismiss, forge.Approved},
		{"bob", forgebed.Dismiss, ""},
	} {
		f.check(f.repo.Review(number, step.reviewer, step.verdict))
		f.wantFeedback("", step.want)
	}
}

// addFailingPR opens a PR for the branch topic, whose CI failed and whose reviewer wants changes.
func (f *fixture) addFailingPR() int {
	f.Helper()
	head := f.push("topic", "file")
	number := f.open("topic")
	f.check(f.repo.SetCheck(head, "test", forge.ChecksFailed))
	f.check(f.repo.Review(number, "alice", forgebed.RequestChanges))
	return number
}

func testFeedbackCost(f *fixture) {
	f.addRepo()
	number := f.addFailingPR()
	f.wantFeedback("", "")
	f.wantRequests(1)

	f.forge = forge.WithFeedback(f.forge)
	f.wantFeedback(forge.ChecksFailed, forge.ChangesRequested)
	requests := map[forge.Kind]int{forge.GitHub: 2, forge.GitLab: 2, forge.Gitea: 4}[f.site.Kind]
	f.wantRequests(requests)

	f.check(f.repo.Close(number))
	f.wantFeedback("", "")
	f.wantRequests(requests + 1)
}

// refusing answers each request that has one of the words in its path or body as a server does to a token that lacks a scope.
func refusing(kind forge.Kind, words ...string) forgebed.Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		status := http.StatusOK
		if kind == forge.Gitea {
			status = http.StatusForbidden
		}
		for _, word := range words {
			if strings.Contains(r.URL.Path+string(body), word) {
				forgebed.Reply(status, `{"errors":[{"message":"not accessible by this token"}]}`)(w, r, server)
				return
			}
		}
		server.ServeHTTP(w, r)
	}
}

func testUnreadableFeedback(f *fixture) {
	f.addRepo()
	f.addFailingPR()
	f.forge = forge.WithFeedback(f.forge)
	for _, c := range []struct {
		refused []string
		checks  forge.Checks
		review  forge.Review
	}{
		{[]string{"status"}, "", forge.ChangesRequested},
		{[]string{"eview"}, forge.ChecksFailed, ""},
		{[]string{"status", "eview"}, "", ""},
	} {
		f.site.SetFault(refusing(f.site.Kind, c.refused...))
		pr := f.lookup("topic")["topic"][0]
		if pr.State != forge.Open || pr.Checks != c.checks || pr.Review != c.review {
			f.Errorf("without %v: got %+v", c.refused, pr)
		}
		wantError(f.T, pr.FeedbackErr, "not accessible by this token")
	}
	f.site.SetFault(forgebed.Down)
	_, err := f.forge.Lookup(f.Context(), []string{"topic"})
	wantError(f.T, err, "EOF")
}
