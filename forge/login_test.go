package forge_test

import (
	"errors"
	"path/filepath"

	"fr/forge"
	"fr/integration/forgebed"
	"fr/runner"
)

func (f *fixture) loginCommand() string {
	return map[forge.Kind]string{
		forge.GitHub: "export GH_HOST=",
		forge.GitLab: "glab auth login --hostname ",
		forge.Gitea:  "tea logins add --url http://",
	}[f.site.Kind] + f.site.Host
}

// setEnvToken puts a token in the environment, and names its host unless that is "".
func (f *fixture) setEnvToken(host, token string) {
	switch f.site.Kind {
	case forge.GitHub:
		setenv(f.T, "GH_HOST="+host, "GH_TOKEN="+token, "GH_ENTERPRISE_TOKEN="+token)
	case forge.GitLab:
		setenv(f.T, "GITLAB_HOST="+host, "GITLAB_TOKEN="+token)
	case forge.Gitea:
		setenv(f.T, "GITEA_TOKEN="+token)
		if host != "" {
			setenv(f.T, "GITEA_INSTANCE_URL=http://"+host)
		}
	}
}

// otherSite is a second server, which no client is logged in to.
func (f *fixture) otherSite() *forgebed.Site { return f.bed.Site(f.T, f.site.Kind) }

// wantOneRequestWithSiteToken checks that Login passes, and with which token.
func (f *fixture) wantOneRequestWithSiteToken() {
	f.Helper()
	f.check(f.forge.Login(f.Context()))
	if got := f.site.Requests(); len(got) != 1 || got[0].Token != f.site.Token {
		f.Errorf("got %v, want one request with the token %s", got, f.site.Token)
	}
}

func (f *fixture) wantUntouched(site *forgebed.Site) {
	f.Helper()
	if got := site.Requests(); len(got) > 0 {
		f.Errorf("%s was asked: %v", site.Host, got)
	}
}

func testLogin(f *fixture) {
	if got, want := f.forge.Repository(), (forge.Repository{Kind: f.site.Kind, Host: f.site.Host, Path: f.repo.Path}); got != want {
		f.Errorf("got %v, want %v", got, want)
	}
	f.wantRequests(0)
	f.wantOneRequestWithSiteToken()
}

func testNoToken(f *fixture) {
	f.addRepo()
	_, err := f.site.LoginWith(f.home, "")
	f.check(err)
	f.wantAllFail(f.site.Host)
	wantError(f.T, f.forge.Login(f.Context()), f.loginCommand())
}

func testMissingClient(f *fixture) {
	f.Setenv("PATH", f.home)
	for call, err := range f.callAll() {
		wantError(f.T, err, "install it from https://", f.loginCommand())
		if missing, ok := errors.AsType[*runner.NotFoundError](err); !ok || missing.Name != f.site.Kind.Client() {
			f.Errorf("%s: got %v, want a missing client", call, err)
		}
	}
}

func testTokenFromEnvironment(f *fixture) {
	_, err := f.site.LoginWith(f.home, "stale")
	f.check(err)
	f.setEnvToken(f.site.Host, f.site.Token)
	f.forge = f.detect(f.repo.URL, forge.Hint{})
	f.wantOneRequestWithSiteToken()
}

func testTokenForAnotherHost(f *fixture) {
	other := f.otherSite()
	f.setEnvToken(other.Host, "for-the-other-host")
	f.forge = f.detect(f.repo.URL, forge.Hint{})
	f.wantOneRequestWithSiteToken()
	f.wantUntouched(other)
}

func testHintedServerWithoutLogin(f *fixture) {
	stranger := f.otherSite()
	f.setEnvToken("", "secret")

	_, err := forge.Detect(f.Context(), "http://localhost/"+f.repo.Path, forge.Hint{Kind: f.site.Kind, Host: "http://" + stranger.Host})
	wantError(f.T, err, stranger.Host, "no client is logged in")

	// Even if the hinted server is origin's own host, it gets no request until the user logs in to it.
	for origin, hint := range map[string]forge.Hint{
		f.repo.URL: {Kind: f.site.Kind, Host: "http://" + stranger.Host},
		"http://" + stranger.Host + "/" + f.repo.Path: {Kind: f.site.Kind},
	} {
		f.forge = f.detect(origin, hint)
		f.wantAllFail("is not logged in to " + stranger.Host)
	}
	f.wantUntouched(stranger)
	f.wantUntouched(f.site)
}

func testHintedLogin(f *fixture) {
	f.setEnvToken("", "not-for-a-hinted-host")
	f.forge = f.detect("http://localhost/"+f.repo.Path, forge.Hint{Host: f.site.Host})
	f.wantOneRequestWithSiteToken()
}

func testInterferingVariables(f *fixture) {
	f.addRepo()
	head := f.push("topic", "file")
	f.open("topic")
	other := f.otherSite()
	checkout := filepath.Join(f.home, "checkout")
	writeFile(f.T, filepath.Join(checkout, ".git", "config"), "not git's syntax", 0o600)
	f.Chdir(checkout)
	setenv(f.T, "CLICOLOR_FORCE=1", "GH_FORCE_TTY=80", "PAGER=false", "DEBUG=1", "GH_DEBUG=api", "GLAB_DEBUG_HTTP=true", "TEA_DEBUG=1",
		"GH_REPO="+other.Host+"/a/b", "GITLAB_REPO=http://"+other.Host+"/a/b", "GITLAB_API_HOST="+other.Host,
		"GIT_DIR="+filepath.Join(checkout, ".git"))
	f.wantPRs(f.lookup("topic"), map[string][]brief{"topic": {{1, forge.Open, head}}})
	f.wantUntouched(other)
}
