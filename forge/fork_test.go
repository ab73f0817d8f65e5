package forge_test

import (
	"strings"

	"fr/forge"
	"fr/integration/forgebed"
)

// addFork makes the fixture's repository someone else's, and its forge that of a user who works in the fork that it returns.
func (f *fixture) addFork() *forgebed.Repo {
	f.Helper()
	var err error
	f.repo, err = f.site.NewUpstream()
	f.check(err)
	fork, err := f.repo.UserFork()
	f.check(err)
	f.forge, err = forge.FromFork(f.detect(f.repo.URL, forge.Hint{}), f.detect(fork.URL, forge.Hint{}))
	f.check(err)
	return fork
}

// addStrangersPR opens a PR from a stranger's fork, and returns that fork and the PR's head.
func (f *fixture) addStrangersPR(branch string) (*forgebed.Repo, string) {
	f.Helper()
	fork, err := f.repo.Fork()
	f.check(err)
	head, err := fork.Commit(branch, "theirs", "theirs\n")
	f.check(err)
	_, err = fork.Open(branch)
	f.check(err)
	return fork, head
}

func testFromFork(f *fixture) {
	fork := f.addFork()
	f.addStrangersPR("topic")
	f.push("topic", "upstream")
	f.open("topic")
	f.wantPRs(f.lookup("topic"), map[string][]brief{})

	head, err := fork.Commit("topic", "ours", "ours\n")
	f.check(err)
	request := forge.Request{Branch: "topic", Base: "main", Title: `Say "a, b"`, Body: "@- :id <é>\n", Draft: true}
	created, err := f.forge.Create(f.Context(), request)
	f.check(err)
	want := map[string][]brief{"topic": {{3, forge.Open, head}}}
	f.wantPRs(map[string][]forge.PR{"topic": {created}}, want)
	f.wantPRs(f.lookup("topic"), want)
	got, err := f.repo.PR(3)
	f.check(err)
	sent := forgebed.PR{
		State: forge.Open, Branch: "topic", Base: "main", Title: request.Title, Body: request.Body, Draft: true, Fork: fork.Path,
	}
	if got != sent {
		f.Errorf("the server has %#v\nwant %#v", got, sent)
	}
	_, err = f.forge.Create(f.Context(), request)
	wantError(f.T, err, "already exists")

	f.check(f.repo.SetCheck(head, "test", forge.ChecksPassed))
	f.forge = forge.WithFeedback(f.forge)
	f.wantFeedback(forge.ChecksPassed, "")
	for number, own := range map[int]bool{1: false, 2: false, 3: true} {
		if got := f.get(number); got.Own != own {
			f.Errorf("PR %d: got %+v, want Own to be %t", number, got, own)
		}
	}

	f.check(f.repo.Close(3))
	f.check(fork.DeleteBranch("topic"))
	f.check(fork.Rename("renamed"))
	f.wantPRs(f.lookup("topic"), map[string][]brief{"topic": {{3, forge.Closed, head}}})
}

func testWithinFork(f *fixture) {
	fork := f.addFork()
	for _, branch := range []string{"parent", "child"} {
		_, err := fork.Commit(branch, branch, "ours\n")
		f.check(err)
	}
	inner := forge.ForkOf(f.forge)
	created, err := inner.Create(f.Context(), forge.Request{Branch: "child", Base: "parent", Title: "Child"})
	f.check(err)
	found, err := inner.Lookup(f.Context(), []string{"child"})
	f.check(err)
	if !strings.Contains(created.URL, "/"+fork.Path+"/") || len(found["child"]) != 1 || found["child"][0].Base != "parent" {
		f.Errorf("created %+v, and found %+v", created, found)
	}
	f.wantPRs(f.lookup("child"), map[string][]brief{})
	if forge.ForkOf(inner) != nil {
		f.Error("the fork has a fork")
	}
}

func testNotAFork(f *fixture) {
	f.addRepo()
	same, err := forge.FromFork(f.forge, f.detect(strings.Replace(f.repo.URL, "app", "App", 1), forge.Hint{}))
	if err != nil || forge.ForkOf(same) != nil {
		f.Errorf("a repository is its own fork: %v", err)
	}
	_, err = forge.FromFork(f.forge, f.detect("http://127.0.0.1:1/dev/app.git", forge.Hint{Kind: f.site.Kind}))
	wantError(f.T, err, "on another server")

	f.forge, err = forge.FromFork(f.forge, f.detect("http://"+f.site.Host+"/dev/absent.git", forge.Hint{}))
	f.check(err)
	errs := f.callAll()
	wantError(f.T, errs["Lookup"], "the fork dev/absent")
	wantError(f.T, errs["Create"], "the fork dev/absent")
}
