package forge_test

import (
	"errors"
	"os/exec"
	"strings"

	"fr/forge"
	"fr/integration/forgebed"
)

func (f *fixture) get(number int) forge.Details {
	f.Helper()
	details, err := forge.Get(f.Context(), f.forge, number)
	f.check(err)
	return details
}

// wantDetails checks a PR, and that git finds its head at its ref.
func (f *fixture) wantDetails(pr brief, want forge.Details) {
	f.Helper()
	got := f.get(pr.number)
	f.wantPRs(map[string][]forge.PR{"got": {got.PR}}, map[string][]brief{"got": {pr}})
	listed, err := exec.CommandContext(f.Context(), "git", "ls-remote", f.repo.URL, got.Ref).Output()
	if err != nil || !strings.HasPrefix(string(listed), pr.head+"\t") {
		f.Errorf("git lists %s as %q (%v), want %s", got.Ref, listed, err, pr.head)
	}
	got.PR, got.Ref = forge.PR{}, ""
	if got != want {
		f.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func testGet(f *fixture) {
	f.addRepo()
	head := f.push("ours", "file")
	f.open("ours")
	ours := forge.Details{Title: "ours", Branch: "ours", Own: true}
	f.wantDetails(brief{1, forge.Open, head}, ours)
	f.check(f.repo.Merge(1, forgebed.Squash))
	f.push("ours", "after-the-merge")
	f.wantDetails(brief{1, forge.Merged, head}, ours)

	fork, head := f.addStrangersPR("fix")
	theirs := forge.Details{Title: "fix", Branch: "fix", CrossRepository: true, Source: fork.Path}
	f.wantDetails(brief{2, forge.Open, head}, theirs)
	head, err := fork.Commit("fix", "more", "more\n")
	f.check(err)
	_, err = f.repo.Head(2)
	f.check(err)
	f.check(f.repo.Close(2))
	f.check(fork.DeleteBranch("fix"))
	f.wantDetails(brief{2, forge.Closed, head}, theirs)
}

func testGetMissing(f *fixture) {
	if _, err := forge.Get(f.Context(), f.forge, 1); err == nil || errors.Is(err, forge.ErrNoPR) {
		f.Errorf("a missing repository gave %v", err)
	}
	f.addRepo()
	for _, number := range []int{1, 0, -1, 1 << 40} {
		if _, err := forge.Get(f.Context(), f.forge, number); !errors.Is(err, forge.ErrNoPR) {
			f.Errorf("PR %d: got %v, want ErrNoPR", number, err)
		}
	}
	f.site.SetFault(forgebed.Unauthorized)
	if _, err := forge.Get(f.Context(), f.forge, 1); err == nil || errors.Is(err, forge.ErrNoPR) {
		f.Errorf("a refused token gave %v", err)
	}
}

func testRetarget(f *fixture) {
	f.addRepo()
	const parent = "@parent,1"
	f.push(parent, "parent")
	head := f.push("child", "child")
	number, err := f.repo.OpenInto("child", parent)
	f.check(err)

	_, err = forge.Retarget(f.Context(), f.forge, number, "absent")
	wantError(f.T, err, "changing the base of PR 1", "not exist")
	changed, err := forge.Retarget(f.Context(), f.forge, number, "main")
	f.check(err)
	want := map[string][]brief{"child": {{number, forge.Open, head}}}
	f.wantPRs(map[string][]forge.PR{"child": {changed}}, want)
	f.wantPRs(f.lookup("child"), want)

	_, err = forge.Retarget(f.Context(), f.forge, number, parent)
	f.check(err)
	f.check(f.repo.Merge(number, forgebed.MergeCommit))
	_, err = forge.Retarget(f.Context(), f.forge, number, "main")
	wantError(f.T, err, "changing the base of PR 1")
}
