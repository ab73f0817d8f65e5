package integration

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/forge"
	"fr/integration/forgebed"
)

// forgeCommand starts a forge, and then acts as someone on its web pages would.
//
//	forge github|gitlab|gitea DIR         makes DIR a clone of a new repository, with DIR's files pushed to main
//	forge github|gitlab|gitea DIR fork    the same, but the repository is someone else's. It is the remote upstream, which main
//	                                      tracks, and origin is the user's fork of it
//	forge fault down|unauthorized|none
//	forge requests                        prints how many API requests the clients have made
//
// The other commands act on that repository, which with a fork is upstream. After `forge fork` they act on the user's fork,
// and after `forge stranger` on a stranger's, which is made on first use. A fork's `open` opens a PR in the repository that it
// was forked from, so `forge stranger commit fix a.txt A` and `forge stranger open fix` make a stranger's PR.
//
//	forge commit BRANCH FILE CONTENT      a new branch starts from main
//	forge delete BRANCH
//	forge open BRANCH [BASE]              PRs are numbered from 1
//	forge merge|squash|close NUMBER
//	forge ci NUMBER passed|pending|failed [CHECK]    sets one check of the PR's head commit
//	forge review NUMBER approve|request-changes|comment|dismiss [REVIEWER]
//	forge head NUMBER                     prints an open PR's head, once git can fetch it by the PR's ref. Gitea lags after a push
//	forge show NUMBER                     prints the lines state:, branch:, fork:, base:, draft:, title: and body:, with their values
//	forge url                             prints the repository's URL
func forgeCommand(ts *testscript.TestScript, args []string) {
	w := worldOf(ts)
	if kind, known := forge.ParseKind(args[0]); known {
		w.cloneFromForge(ts, kind, args[1], optional(args, 2) == "fork")
		return
	}
	switch args[0] {
	case "fault":
		w.site.SetFault(map[string]forgebed.Fault{"down": forgebed.Down, "unauthorized": forgebed.Unauthorized}[args[1]])
	case "requests":
		printLine(ts, strconv.Itoa(len(w.site.Requests())))
	case "fork":
		fork, err := w.repo.UserFork()
		ts.Check(err)
		ts.Check(actOnRepo(ts, fork, args[1:]))
	case "stranger":
		fork, err := w.repo.Fork()
		ts.Check(err)
		ts.Check(actOnRepo(ts, fork, args[1:]))
	default:
		ts.Check(actOnRepo(ts, w.repo, args))
	}
}

func actOnRepo(ts *testscript.TestScript, repo *forgebed.Repo, args []string) (err error) {
	number := func() int {
		n, err := strconv.Atoi(args[1])
		ts.Check(err)
		return n
	}
	head := func() string {
		commit, err := repo.Head(number())
		ts.Check(err)
		return commit
	}
	switch args[0] {
	case "commit":
		_, err = repo.Commit(args[1], args[2], args[3]+"\n")
	case "delete":
		err = repo.DeleteBranch(args[1])
	case "open":
		_, err = repo.OpenInto(args[1], cmp.Or(optional(args, 2), forgebed.DefaultBranch))
	case "merge":
		err = repo.Merge(number(), forgebed.MergeCommit)
	case "squash":
		err = repo.Merge(number(), forgebed.Squash)
	case "close":
		err = repo.Close(number())
	case "ci":
		err = repo.SetCheck(head(), cmp.Or(optional(args, 3), "test"), forge.Checks(args[2]))
	case "review":
		err = repo.Review(number(), cmp.Or(optional(args, 3), "alice"), forgebed.Verdict(args[2]))
	case "head":
		printLine(ts, head())
	case "show":
		pr, err := repo.PR(number())
		ts.Check(err)
		printLine(ts, fmt.Sprintf("state: %s\nbranch: %s\nfork: %s\nbase: %s\ndraft: %t\ntitle: %s\nbody: %s",
			pr.State, pr.Branch, pr.Fork, pr.Base, pr.Draft, pr.Title, pr.Body))
	case "url":
		printLine(ts, repo.URL)
	default:
		ts.Fatalf("unknown forge command %q", args[0])
	}
	return err
}

// optional returns an argument, or "" if it was left out.
func optional(args []string, index int) string {
	if index < len(args) {
		return args[index]
	}
	return ""
}

func printLine(ts *testscript.TestScript, line string) {
	_, err := fmt.Fprintln(ts.Stdout(), line)
	ts.Check(err)
}

func (w *world) cloneFromForge(ts *testscript.TestScript, kind forge.Kind, dir string, forked bool) {
	w.site = w.bed.Site(w.t, kind)
	env, err := w.site.Login(ts.Getenv("HOME"))
	ts.Check(err)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
	remote, newRepo := "origin", w.site.NewRepo
	if forked {
		remote, newRepo = "upstream", w.site.NewUpstream
	}
	w.repo, err = newRepo()
	ts.Check(err)
	enter(ts, dir)
	ts.Check(sh(ts, `git init -q; git remote add "$1" "$2"; git pull -q "$1" main; git add -A; git commit -qm files --allow-empty
		git push -qu "$1" main; git remote set-head "$1" main`, remote, w.repo.URL))
	if forked {
		fork, err := w.repo.UserFork()
		ts.Check(err)
		ts.Check(sh(ts, `git remote add origin "$1"; git fetch -q origin; git remote set-head origin main`, fork.URL))
	}
}
