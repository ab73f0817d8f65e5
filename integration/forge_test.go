package integration

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/forge"
	"fr/integration/forgebed"
)

// forgeCommand acts as someone on the forge's web pages would:
//
//	forge github|gitlab|gitea DIR
//	forge open BRANCH
//	forge merge|squash|close NUMBER
//	forge delete BRANCH
//	forge commit BRANCH FILE CONTENT
//	forge fault down|unauthorized|none
//	forge requests       prints how many API requests the clients have made
func forgeCommand(ts *testscript.TestScript, args []string) {
	w := worldOf(ts)
	number := func() int {
		n, err := strconv.Atoi(args[1])
		ts.Check(err)
		return n
	}
	var err error
	switch args[0] {
	case "open":
		_, err = w.repo.Open(args[1])
	case "merge":
		err = w.repo.Merge(number(), forgebed.MergeCommit)
	case "squash":
		err = w.repo.Merge(number(), forgebed.Squash)
	case "close":
		err = w.repo.Close(number())
	case "delete":
		err = w.repo.DeleteBranch(args[1])
	case "commit":
		_, err = w.repo.Commit(args[1], args[2], args[3]+"\n")
	case "fault":
		w.site.SetFault(map[string]forgebed.Fault{"down": forgebed.Down, "unauthorized": forgebed.Unauthorized}[args[1]])
	case "requests":
		_, err = fmt.Fprintln(ts.Stdout(), len(w.site.Requests()))
	default:
		kind, known := forge.ParseKind(args[0])
		if !known {
			ts.Fatalf("unknown forge command %q", args[0])
		}
		w.cloneFromForge(ts, kind, args[1])
	}
	ts.Check(err)
}

func (w *world) cloneFromForge(ts *testscript.TestScript, kind forge.Kind, dir string) {
	w.site = w.bed.Site(w.t, kind)
	env, err := w.site.Login(ts.Getenv("HOME"))
	ts.Check(err)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
	w.repo, err = w.site.NewRepo()
	ts.Check(err)
	enter(ts, dir)
	ts.Check(sh(ts, `git init -q; git remote add origin "$1"; git pull -q origin main; git add -A; git commit -qm files --allow-empty
		git push -qu origin main; git remote set-head origin main`, w.repo.URL))
}
