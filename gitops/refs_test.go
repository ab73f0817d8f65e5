package gitops_test

import (
	"errors"
	"testing"
	"time"

	"fr/gitops"
	"fr/integration/testrepo"
)

type tips = map[string]gitops.OID

func TestBranches(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, `git branch origin/main; git tag v1
		git update-ref refs/remotes/origin/release/2 HEAD; git update-ref refs/remotes/fork/main HEAD
		git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/2
		git commit -q --allow-empty -m second; git branch feat/ü`)
	first, second := revParse(t, dir, "HEAD~"), revParse(t, dir, "HEAD")
	want := gitops.Branches{
		Local:         tips{"main": second, "feat/ü": second, "origin/main": first},
		Origin:        tips{"release/2": first},
		OriginDefault: "release/2",
	}
	for _, script := range []string{"true", "git pack-refs --all"} {
		dir.Sh(t, script)
		branches, err := dir.Repo(t).Branches(t.Context())
		testrepo.Must(t, err)
		expect(t, "Branches after "+script, branches, want)
		name, err := dir.Repo(t).OriginDefault(t.Context())
		testrepo.Must(t, err)
		expect(t, "OriginDefault after "+script, name, "release/2")
	}
}

func TestGuessingTheDefaultBranch(t *testing.T) {
	const head = "; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/develop"
	for name, c := range map[string]struct {
		script string
		likely []string
		want   string
	}{
		"origin/HEAD comes first":  {"fetched develop main master" + head, []string{"develop", "main", "master"}, "develop"},
		"origin/HEAD is dangling":  {"fetched master" + head, []string{"main", "master"}, "master"},
		"main comes before master": {"fetched main master", []string{"main", "master"}, "main"},
		"no likely name":           {"fetched develop", []string{"main", "master"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newRepo(t)
			dir.Sh(t, `fetched() { for b; do git commit -q --allow-empty -m $b; git update-ref refs/remotes/origin/$b HEAD; done; }
				`+c.script)
			branches, err := dir.Repo(t).Branches(t.Context())
			testrepo.Must(t, err)
			expect(t, "LikelyDefaults", branches.LikelyDefaults(), c.likely)
			var wantTip gitops.OID
			if c.want != "" {
				wantTip = revParse(t, dir, gitops.OriginRef(c.want))
			}
			got, tip := branches.DefaultAmong(branches.Origin)
			expect(t, "name", got, c.want)
			expect(t, "tip", tip, wantTip)
		})
	}
}

func TestResolve(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, `git tag -am release v1; git branch topic; git commit -q --allow-empty -m second`)
	first, second := revParse(t, dir, "HEAD~"), revParse(t, dir, "HEAD")
	work, _, _ := dir.Workspace(t, "topic")
	for revision, want := range (tips{
		"main": second, "HEAD": first, "v1": first, ":/second": second, "unknown": "", "main:a": "", "^main": "", "--all": "",
	}) {
		got, err := work.Repo(t).Resolve(t.Context(), revision)
		testrepo.Must(t, err)
		expect(t, revision, got, want)
	}
}

func TestCreateAndDeleteBranchNeverLoseACommit(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, `git commit -q --allow-empty -m second`)
	repo, first, second := dir.Repo(t), revParse(t, dir, "HEAD~"), revParse(t, dir, "HEAD")
	expectTip := func(want gitops.OID) {
		t.Helper()
		tip, err := repo.BranchTip(t.Context(), "topic")
		testrepo.Must(t, err)
		expect(t, "BranchTip", tip, want)
	}
	testrepo.Must(t, repo.CreateBranch(t.Context(), "topic", second, "main"))
	if repo.CreateBranch(t.Context(), "topic", first, "main") == nil {
		t.Error("CreateBranch replaced a branch")
	}
	if repo.DeleteBranch(t.Context(), "topic", first) == nil {
		t.Error("DeleteBranch deleted a branch that is at another commit")
	}
	expectTip(second)
	testrepo.Must(t, repo.DeleteBranch(t.Context(), "topic", second))
	expectTip("")
}

func TestCreateBranchRefusesASymbolicLink(t *testing.T) {
	for _, link := range []string{".git/refs/heads/feat", ".git/logs/refs/heads/feat"} {
		dir := newRepo(t)
		dir.Sh(t, `mkdir elsewhere; ln -s "$PWD/elsewhere" "$1"`, link)
		err := dir.Repo(t).CreateBranch(t.Context(), "feat/x", revParse(t, dir, "HEAD"), "main")
		if linkErr, ok := errors.AsType[*gitops.LinkError](err); !ok || linkErr.Path != dir.Path(link) {
			t.Errorf("got %v, want a LinkError for %s", err, link)
		}
		dir.Expect(t, "ls elsewhere", "")
	}
}

func TestTrackInASingleBranchClone(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, `git remote add -t main origin .; git branch topic; git update-ref refs/remotes/origin/topic HEAD`)
	before := dir.Sh(t, "git config --local --list")
	testrepo.Must(t, dir.Repo(t).Track(t.Context(), "topic"))
	dir.Expect(t, "git rev-parse --symbolic-full-name topic@{upstream}", "refs/remotes/origin/topic")
	for range 2 {
		testrepo.Must(t, dir.Repo(t).Untrack(t.Context(), "topic"))
		dir.Expect(t, "git config --local --list", before)
	}
}

func TestReflog(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, "git config core.logAllRefUpdates false")
	t.Setenv("GIT_COMMITTER_DATE", "1700000000 +0000")
	repo, first := dir.Repo(t), revParse(t, dir, "HEAD")
	testrepo.Must(t, repo.CreateBranch(t.Context(), "topic", first, "origin/main"))
	dir.Sh(t, `git switch -q topic
		GIT_COMMITTER_DATE='1700000010 +0200' git commit -q --allow-empty -m 'Fix @{it} für alle'
		GIT_COMMITTER_DATE='1700000020 +0000' git reset -q --hard main`)
	entries, err := repo.Reflog(t.Context(), "topic")
	testrepo.Must(t, err)
	expect(t, "Reflog", entries, []gitops.ReflogEntry{
		{To: first, At: time.Unix(1700000000, 0), Message: gitops.CreatedFrom + "origin/main"},
		{To: revParse(t, dir, "topic@{1}"), At: time.Unix(1700000010, 0), Message: "commit: Fix @{it} für alle"},
		{To: first, At: time.Unix(1700000020, 0), Message: "reset: moving to main"},
	})
	if entries, err := repo.Reflog(t.Context(), "unknown"); err == nil {
		t.Errorf("the reflog of a missing branch is %v, want an error", entries)
	}
}
