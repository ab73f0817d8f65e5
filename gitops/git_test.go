package gitops_test

import (
	"os"
	"testing"

	"fr/gitops"
	"fr/integration/testrepo"
)

// unusualConfig changes what git's commands show, and how they format it.
const unusualConfig = `
[status]
	showUntrackedFiles = no
	renames = copies
	branch = true
	short = true
	showStash = true
[core]
	abbrev = 4
	quotePath = true
[color]
	ui = always
[diff]
	renames = copies
	noprefix = true
	external = false
[log]
	date = relative
	decorate = full
	showSignature = true
[format]
	pretty = oneline
[i18n]
	logOutputEncoding = UTF-16
[branch]
	sort = -committerdate
[column]
	ui = always
`

// queryResults runs the main queries on a repository, and returns their results by name.
func queryResults(t *testing.T, dir testrepo.Dir) map[string]any {
	t.Helper()
	results := map[string]any{}
	save := func(name string) func(any, error) {
		return func(result any, err error) {
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			results[name] = result
		}
	}
	ctx, repo := t.Context(), dir.Repo(t)
	head, err := repo.Here.Head(ctx)
	save("Head")(head, err)
	save("Branches")(repo.Branches(ctx))
	save("Reflog")(repo.Reflog(ctx, "main"))
	save("Worktrees")(repo.Worktrees(ctx))
	save("Changes")(repo.Here.Changes(ctx))
	save("Survey")(repo.Here.Survey(ctx))
	save("Summary")(repo.Here.Summary(ctx))
	save("List")(repo.Here.List(ctx))
	save("Staged")(repo.Here.Staged(ctx, head))
	save("Tree")(repo.Here.Tree(ctx, head))
	save("IgnoredAmong")(repo.Here.IgnoredAmong(ctx, []string{"a", "x.log"}))
	return results
}

func TestUserSettingsAndVariablesChangeNoResult(t *testing.T) {
	dir, other := newRepo(t), testrepo.New(t)
	dir.Sh(t, `git commit -q --allow-empty -m 'für alle'; git branch topic; echo two >a; git stash -q
		git mv a 日本語; mkdir new; touch new/file x.log`)
	want := queryResults(t, dir)
	expect(t, "Changes", changesOf(t, dir.Repo(t).Here), kinds{"a": gitops.Deleted, "日本語": gitops.Modified, "new/file": gitops.Untracked})

	plainStatus := dir.Sh(t, "git status --porcelain")
	dir.Sh(t, `printf %s "$1" >>"$2"`, unusualConfig, os.Getenv("GIT_CONFIG_GLOBAL"))
	if dir.Sh(t, "git status --porcelain") == plainStatus {
		t.Fatal("git does not read the settings")
	}
	for name, value := range map[string]string{
		"GIT_DIR": other.Path(".git"), "GIT_WORK_TREE": string(other), "GIT_INDEX_FILE": other.Path(".git/index"),
		"GIT_OBJECT_DIRECTORY": other.Path(".git/objects"), "GIT_ICASE_PATHSPECS": "1", "GIT_EXTERNAL_DIFF": "false",
	} {
		t.Setenv(name, value)
	}
	for name, got := range queryResults(t, dir) {
		expect(t, name, got, want[name])
	}
}

func TestNoHookOrMonitorRuns(t *testing.T) {
	dir := newRepo(t)
	dir.Sh(t, `mkdir -p .git/hooks; cd .git/hooks
		for hook in reference-transaction post-checkout monitor; do printf '#!/bin/sh\ntouch %s.log\n' $hook >$hook; chmod +x $hook; done
		git config core.fsmonitor .git/hooks/monitor`)
	repo := dir.Repo(t)
	testrepo.Must(t, repo.CreateBranch(t.Context(), "topic", revParse(t, dir, "HEAD"), "main"))
	testrepo.Must(t, repo.Here.Switch(t.Context(), "topic"))
	changesOf(t, repo.Here)
	dir.Expect(t, "ls", "a")

	dir.Sh(t, "git switch -qc control; git status")
	dir.Expect(t, "ls", "a\nmonitor.log\npost-checkout.log\nreference-transaction.log")
}
