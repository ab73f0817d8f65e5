package forge_test

import (
	"context"
	"errors"
	"net/http"
	"time"

	"fr/forge"
	"fr/integration/forgebed"
	"fr/runner"
)

func testUnauthorized(f *fixture) {
	f.site.SetFault(forgebed.Unauthorized)
	said := map[forge.Kind]string{forge.GitHub: "Bad credentials", forge.GitLab: "Invalid token", forge.Gitea: "401 Unauthorized"}
	f.wantAllFail(said[f.site.Kind])
	wantError(f.T, f.forge.Login(f.Context()), f.loginCommand())
}

func testDown(f *fixture) {
	f.addRepo()
	f.site.SetFault(forgebed.Down)
	f.wantAllFail(f.site.Kind.Client()+" api", "EOF")
	f.wantRequests(3) // a second try at Create could open a second PR

	f.site.SetFault(nil)
	f.wantPRs(f.lookup("topic"), map[string][]brief{})
}

func testHang(f *fixture) {
	f.site.SetFault(forgebed.Hang)
	f.forge = forge.WithDeadline(f.forge, 300*time.Millisecond)
	for call, err := range f.callAll() {
		if !errors.Is(err, runner.ErrTimeout) {
			f.Errorf("%s: got %v, want a timeout", call, err)
		}
	}
}

// testCancel cancels a call once its request has reached the server. testHang can't be sure that the request got that far.
func testCancel(f *fixture) {
	ctx, cancel := context.WithCancel(f.Context())
	left := make(chan struct{})
	f.site.SetFault(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		defer close(left)
		cancel()
		forgebed.Hang(w, r, server)
	})
	if _, err := f.forge.Lookup(ctx, []string{"topic"}); !errors.Is(err, context.Canceled) {
		f.Fatalf("got %v, want it cancelled", err)
	}
	select {
	case <-left:
	case <-time.After(time.Minute):
		f.Error("the client is still connected")
	}
}

func testMissingRepository(f *fixture) {
	errs := f.callAll()
	f.check(errs["Login"])
	wantError(f.T, errs["Lookup"], f.repo.Path)
	wantError(f.T, errs["Create"], f.repo.Path)
}

func testNotAnAnswer(f *fixture) {
	for _, fault := range []forgebed.Fault{
		forgebed.Reply(http.StatusBadGateway, `[]`),
		forgebed.Reply(http.StatusOK, `<html>Sign in to the proxy</html>`),
		forgebed.Reply(http.StatusOK, `null`),
		forgebed.Reply(http.StatusOK, `{"data":{}}`),
	} {
		f.site.SetFault(fault)
		f.wantAllFail(f.site.Host)
	}
}
