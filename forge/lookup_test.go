package forge_test

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"fr/forge"
	"fr/integration/forgebed"
)

// brief is the part of a PR that a test can predict.
type brief struct {
	number int
	state  forge.State
	head   string
}

func (f *fixture) wantPRs(found map[string][]forge.PR, want map[string][]brief) {
	f.Helper()
	got := map[string][]brief{}
	for branch, prs := range found {
		got[branch] = nil
		for _, pr := range prs {
			got[branch] = append(got[branch], brief{pr.Number, pr.State, pr.Head})
			located := strings.HasPrefix(pr.URL, strings.TrimSuffix(f.repo.URL, ".git")+"/") &&
				strings.HasSuffix(pr.URL, fmt.Sprint("/", pr.Number))
			dated := !pr.CreatedAt.IsZero() && pr.EndedAt.IsZero() == (pr.State == forge.Open)
			if !located || !dated || pr.Base != forgebed.DefaultBranch {
				f.Errorf("%s has a wrong URL, time or base: %+v", branch, pr)
			}
		}
	}
	if !reflect.DeepEqual(got, want) {
		f.Errorf("got  %v\nwant %v", got, want)
	}
}

func testStates(f *fixture) {
	f.addRepo()
	head := map[string]string{}
	for _, branch := range []string{"open", "merged", "squashed", "closed"} {
		head[branch] = f.push(branch, branch)
		f.open(branch)
	}
	f.check(f.repo.Merge(2, forgebed.MergeCommit))
	f.check(f.repo.Merge(3, forgebed.Squash))
	f.check(f.repo.Close(4))
	f.check(f.repo.DeleteBranch("merged"))
	f.push("squashed", "after-the-merge") // must not pass for the merged head

	f.wantPRs(f.lookup("open", "merged", "squashed", "closed", "none", "open"), map[string][]brief{
		"open":     {{1, forge.Open, head["open"]}},
		"merged":   {{2, forge.Merged, head["merged"]}},
		"squashed": {{3, forge.Merged, head["squashed"]}},
		"closed":   {{4, forge.Closed, head["closed"]}},
	})
	f.wantRequests(1)
	f.wantPRs(f.lookup("open"), map[string][]brief{"open": {{1, forge.Open, head["open"]}}})
}

func testNone(f *fixture) {
	f.addRepo()
	f.wantPRs(f.lookup(), map[string][]brief{})
	_, err := f.forge.Lookup(f.Context(), []string{"latin1-\xe9"})
	wantError(f.T, err, "not valid UTF-8")
	f.wantRequests(0)
	f.wantPRs(f.lookup("main", "never-pushed"), map[string][]brief{})
	f.wantRequests(1)
}

func testFork(f *fixture) {
	f.addRepo()
	fork, err := f.repo.Fork()
	f.check(err)
	_, err = fork.Commit("topic", "theirs", "theirs\n")
	f.check(err)
	_, err = fork.Open("topic")
	f.check(err)
	f.wantPRs(f.lookup("topic"), map[string][]brief{})

	head := f.push("topic", "ours")
	f.open("topic")
	f.wantPRs(f.lookup("topic"), map[string][]brief{"topic": {{2, forge.Open, head}}})
}

func testReusedName(f *fixture) {
	f.addRepo()
	first := f.push("topic", "first")
	f.check(f.repo.Merge(f.open("topic"), forgebed.Squash))
	f.check(f.repo.DeleteBranch("topic"))
	second := f.push("topic", "second")
	f.open("topic")
	f.wantPRs(f.lookup("topic"), map[string][]brief{"topic": {{2, forge.Open, second}, {1, forge.Merged, first}}})
}

func testPages(f *fixture) {
	f.addRepo()
	head := f.push("busy", "file")
	want := map[string][]brief{}
	for range f.site.PageSize + 1 {
		number := f.open("busy")
		f.check(f.repo.Close(number))
		want["busy"] = slices.Insert(want["busy"], 0, brief{number, forge.Closed, head})
	}
	head = f.push("quiet", "file")
	want["quiet"] = []brief{{f.open("quiet"), forge.Open, head}}
	f.wantPRs(f.lookup("busy", "quiet"), want)
	f.wantRequests(2)

	many := []string{"busy", "quiet"} // sorted, these fall into GitHub's first and last batch
	for i := range 120 {
		many = append(many, fmt.Sprint("idle-", i))
	}
	f.wantPRs(f.lookup(many...), want)

	second := len(f.site.Requests()) + 2
	f.site.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if len(f.site.Requests()) >= second {
			forgebed.Down(w, r, server)
		}
		server.ServeHTTP(w, r)
	})
	if found, err := f.forge.Lookup(f.Context(), []string{"busy"}); err == nil {
		f.Errorf("a lost second page gave %d PRs and no error", len(found["busy"]))
	}
}
