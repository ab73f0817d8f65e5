package forge_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fr/forge"
	"fr/integration/forgebed"
	"fr/runner"
)

// Detect asks no server, so these hosts are only ever names.
var logins = map[string]string{
	".config/gh/hosts.yml": "ghe.test:\n  user: me\nboth.test:\n  user: me\n",
	".config/glab-cli/config.yml": `host: preferred.test
hosts:
  lab.test: {ssh_host: ssh.lab.test}
  lab.test:8443: {}
  tools.test: {subfolder: /gitlab/}
  older.test: {api_host: older.test/gitlab}
  both.test: {}
`,
	".config/tea/config.yml": "\ufefflogins:\r\n" + `
  - {name: home, url: "http://tea.test:3000/", ssh_host: "git.tea.test:2222"}
  - {name: again, url: "http://tea.test:3000", default: true}
  - {name: root, url: "https://tools.test"}
  - {name: folder, url: "https://folder.test/git"}
  - {name: six, url: "http://[::1]:3000"}
  - {url: "https://nameless.test"}
`,
}

const sshConfig = `
Host work
	HostName github.com
Host port443
	HostName altssh.gitlab.com
Host lab
	HostName SSH.lab.test
Host nas
	HostName nas.test
`

// detectionHome makes a home folder with the logins, and an ssh wrapper that reads sshConfig, because the real ssh ignores
// HOME.
func detectionHome(t *testing.T) string {
	forgebed.Need(t, "ssh")
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		t.Fatal(err)
	}
	home := privateHome(t)
	for name, content := range logins {
		writeFile(t, filepath.Join(home, name), content, 0o600)
	}
	config := filepath.Join(home, "ssh_config")
	writeFile(t, config, sshConfig, 0o600)
	writeFile(t, filepath.Join(home, "bin", "ssh"), "#!/bin/sh\nexec "+runner.Join(ssh, "-F", config)+` "$@"`, 0o700)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	return home
}

// detection wants "kind host path", "none", or "error: " and a part of the message.
type detection struct {
	origin string
	hint   forge.Hint
	env    string
	want   string
}

func (d detection) check(t *testing.T) {
	t.Helper()
	setenv(t, strings.Fields(d.env)...)
	found, err := forge.Detect(t.Context(), d.origin, d.hint)
	if part, fails := strings.CutPrefix(d.want, "error: "); fails {
		wantError(t, err, part)
		if found != nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, %v; want no forge and no password", found, err)
		}
		return
	}
	got := "none"
	if found != nil {
		repository := found.Repository()
		got = fmt.Sprintf("%s %s %s", repository.Kind, repository.Host, repository.Path)
	}
	if err != nil || got != d.want {
		t.Errorf("Detect(%q, %v) = %s, %v; want %s", d.origin, d.hint, got, err, d.want)
	}
}

func TestDetectAmong(t *testing.T) {
	detectionHome(t)
	lab := forge.Hint{Kind: forge.GitLab, Host: "lab.test"}
	for _, c := range []struct {
		urls []string
		hint forge.Hint
		want string
	}{
		{[]string{"hub:o/r", "https://github.com/o/r"}, forge.Hint{}, "github.com o/r"},
		{[]string{"hub:o/r", "https://github.com/o/r"}, forge.Hint{Kind: forge.GitHub}, "github.com o/r"},
		{[]string{"team:sub/r", "https://lab.test/team/sub/r"}, lab, "lab.test team/sub/r"},
		{[]string{"https://github.com/o/r", "https://lab.test/mirrors/r"}, forge.Hint{}, "github.com o/r"},
		{[]string{"git@nas.test:team/r", "https://cache.test/nas/team/r"}, lab, "lab.test team/r"},
		{[]string{"hub:o/r", "/srv/mirror.git"}, forge.Hint{}, "none"},
	} {
		found, err := forge.DetectAmong(t.Context(), c.urls, c.hint)
		got := "none"
		if found != nil {
			got = found.Repository().Host + " " + found.Repository().Path
		}
		if err != nil || got != c.want {
			t.Errorf("DetectAmong(%q, %v) = %s, %v; want %s", c.urls, c.hint, got, err, c.want)
		}
	}
}

func TestDetect(t *testing.T) {
	github, gitlab, gitea := forge.Hint{Kind: forge.GitHub}, forge.Hint{Kind: forge.GitLab}, forge.Hint{Kind: forge.Gitea}
	detectionHome(t)
	for group, cases := range map[string][]detection{
		"public hosts": {
			{origin: "https://github.com/o/r", want: "github github.com o/r"},
			{origin: "git@github.com:o/r.git", want: "github github.com o/r"},
			{origin: "github.com:/o/r.js.git/", want: "github github.com o/r.js"},
			{origin: "HTTPS://me:hun@ter2%@WWW.GitHub.com./O/.github.git", want: "github github.com O/.github"},
			{origin: "ssh://git@ssh.github.com:443/o/r.git", want: "github github.com o/r"},
			{origin: "git+ssh://git@github.com/o/r", want: "github github.com o/r"},
			{origin: "git://github.com/o/r", want: "github github.com o/r"},
			{origin: "acme@acme.ghe.com:o/r.git", want: "github acme.ghe.com o/r"},
			{origin: "https://gitlab.com/g/r.git", want: "gitlab gitlab.com g/r"},
			{origin: "git@codeberg.org:o/r.git", want: "gitea codeberg.org o/r"},
			{origin: "https://gitea.com/o/r", want: "gitea gitea.com o/r"},
			{origin: "https://github.com.evil.test/o/r", want: "none"},
			{origin: "https://github.com@evil.test/o/r", want: "none"},
			{origin: "https://notghe.com/o/r", want: "none"},
		},
		"ssh aliases": {
			{origin: "work:o/r.git", want: "github github.com o/r"},
			{origin: "ssh://git@work:22/o/r", want: "github github.com o/r"},
			{origin: "git@port443:g/s/r", want: "gitlab gitlab.com g/s/r"},
			{origin: "git@lab:g/r", want: "gitlab lab.test g/r"},
			{origin: "work:o/r", hint: forge.Hint{Host: "github.com"}, want: "github github.com o/r"},
			{origin: "nas:srv/r.git", want: "none"},
			{origin: "https://work/o/r", want: "none"},
		},
		"subgroups and folders": {
			{origin: "git@gitlab.com:g/s/t/r.git", want: "gitlab gitlab.com g/s/t/r"},
			{origin: "https://tools.test/gitlab/g/s/r.git", want: "gitlab tools.test g/s/r"},
			{origin: "https://tools.test/o/r.git", want: "gitea tools.test o/r"},
			{origin: "https://older.test/gitlab/g/r", want: "gitlab older.test g/r"},
			{origin: "https://folder.test/git/o/r", want: "gitea folder.test o/r"},
			{origin: "git@folder.test:git/r", want: "gitea folder.test git/r"},
			{origin: "https://folder.test/gitweb/r", want: "none"},
			{origin: "https://github.com/o/r/tree/main", want: "error: does not end in a repository"},
		},
		"ports": {
			{origin: "https://github.com:443/o/r", want: "github github.com o/r"},
			{origin: "https://github.com:8443/o/r", want: "none"},
			{origin: "https://lab.test:8443/g/r", want: "gitlab lab.test:8443 g/r"},
			{origin: "http://tea.test:3000/o/r", want: "gitea tea.test:3000 o/r"},
			{origin: "http://tea.test:3001/o/r", want: "none"},
			{origin: "ssh://git@tea.test:2222/o/r", want: "gitea tea.test:3000 o/r"},
			{origin: "[git@tea.test:2222]:o/r", want: "gitea tea.test:3000 o/r"},
			{origin: "http://[::1]:3000/o/r", want: "gitea [::1]:3000 o/r"},
			{origin: "git@[::1]:o/r", want: "gitea [::1]:3000 o/r"},
			{origin: "git@lab.test:g/r", want: "error: could be gitlab at lab.test or gitlab at lab.test:8443"},
		},
		"logged-in hosts": {
			{origin: "git@ghe.test:o/r", want: "github ghe.test o/r"},
			{origin: "https://lab.test/g/r", want: "gitlab lab.test g/r"},
			{origin: "git@ssh.lab.test:g/r", want: "gitlab lab.test g/r"},
			{origin: "https://preferred.test/g/r", want: "gitlab preferred.test g/r"},
			{origin: "git@git.tea.test:o/r", want: "gitea tea.test:3000 o/r"},
			{origin: "https://nameless.test/o/r", want: "none"},
			{origin: "https://both.test/o/r", want: "error: could be github at both.test or gitlab at both.test"},
		},
		"hosts from the environment": {
			{origin: "https://env.test/o/r", env: "GH_HOST=env.test", want: "github env.test o/r"},
			{origin: "https://env.test/o/r", env: "GITLAB_URI=https://env.test", want: "gitlab env.test o/r"},
			{origin: "https://tools.test/gitlab/g/r", env: "GITLAB_HOST=tools.test", want: "gitlab tools.test g/r"},
			{origin: "https://env.test/o/r", env: "GITEA_INSTANCE_URL=https://env.test GITEA_TOKEN=t", want: "gitea env.test o/r"},
			{origin: "https://env.test/o/r", env: "GITEA_INSTANCE_URL=https://env.test", want: "none"},
		},
		"no server": {
			{origin: "/srv/git/r.git", want: "none"},
			{origin: "../github.com:o/r", want: "none"},
			{origin: "r.git", hint: forge.Hint{Kind: forge.GitHub, Host: "github.com"}, want: "none"},
			{origin: "file:///srv/github.com/o/r", want: "none"},
			{origin: "hg::https://github.com/o/r", want: "none"},
			{origin: "", want: "none"},
		},
		"hints": {
			{origin: "https://both.test/o/r", hint: gitlab, want: "gitlab both.test o/r"},
			{origin: "https://both.test/o/r", hint: github, want: "github both.test o/r"},
			{origin: "git@lab.test:g/r", hint: forge.Hint{Host: "lab.test:8443"}, want: "gitlab lab.test:8443 g/r"},
			{origin: "git@mirror.test:o/r", hint: forge.Hint{Host: "https://ghe.test/"}, want: "github ghe.test o/r"},
			{origin: "git@new.test:g/s/r", hint: gitlab, want: "gitlab new.test g/s/r"},
			{origin: "https://new.test/git/o/r", hint: gitea, want: "gitea new.test o/r"},
			{origin: "https://github.com/o/r", hint: forge.Hint{Kind: forge.GitHub, Host: "evil.test"},
				want: "error: evil.test is not origin's host"},
			{origin: "https://new.test/o/r", hint: forge.Hint{Host: "new.test"}, want: "error: no client is logged in"},
			{origin: "https://github.com/o/r", hint: gitlab, want: "error: but github.com is github"},
			{origin: "https://github.com/o/r", hint: forge.Hint{Kind: "svn"}, want: "error: not a kind of forge"},
			{origin: "https://github.com/o/r", hint: forge.Hint{Host: "ftp://github.com"}, want: "error: the configured forge host"},
		},
		"malformed": {
			{origin: "https://github.com/o", want: "error: does not end in a repository"},
			{origin: "https://gitlab.com/g/../r", want: "error: does not end in a repository"},
			{origin: "http://tea.test:3000/o/r%3Fx", want: "error: does not end in a repository"},
			{origin: "ssh://-oProxyCommand=x/o/r", want: "error: not a valid URL"},
			{origin: "https://me:hunter2/x@github.com/o/r", want: "error: not a valid URL"},
			{origin: "https://hunter2/x@github.com/o/r", hint: forge.Hint{Host: "evil.test"}, want: "error: does not end in a repository"},
		},
	} {
		for _, c := range cases {
			t.Run(group, c.check)
		}
	}
}

func TestDetectWithAnUnreadableConfiguration(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"malformed": {"logins: [", "config.yml: yaml: line 1"},
		"oversized": {strings.Repeat("#", 4<<20+1), "config.yml: it is larger than the limit of 4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			writeFile(t, filepath.Join(detectionHome(t), ".config/tea/config.yml"), c.content, 0o600)
			detection{origin: "http://tea.test:3000/o/r", want: "error: " + c.want}.check(t)
			detection{origin: "git@tea.test:o/r", want: "error: " + c.want}.check(t)
			detection{origin: "https://ghe.test/o/r", want: "github ghe.test o/r"}.check(t)
		})
	}
}

func TestDetectReadsNoLoginFromTheCheckout(t *testing.T) {
	t.Chdir(detectionHome(t))
	detection{origin: "https://ghe.test/o/r", env: "HOME= XDG_CONFIG_HOME=", want: "none"}.check(t)
}

func TestDetectFindsTeasOlderFile(t *testing.T) {
	home := detectionHome(t)
	if err := os.RemoveAll(filepath.Join(home, ".config")); err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(home, ".tea", "tea.yml"), "logins: [{name: old, url: 'https://old.test'}]", 0o600)
	detection{origin: "https://old.test/o/r", want: "gitea old.test o/r"}.check(t)
}

func TestParseKind(t *testing.T) {
	for text, want := range map[string]forge.Kind{
		"github": forge.GitHub, "gh": forge.GitHub, "GitLab": forge.GitLab, "glab": forge.GitLab,
		"gitea": forge.Gitea, "Forgejo": forge.Gitea, "tea": forge.Gitea, "bitbucket": "", "": "",
	} {
		if got, ok := forge.ParseKind(" " + text + "\r"); got != want || ok != (want != "") {
			t.Errorf("ParseKind(%q) = %q, %v; want %q", text, got, ok, want)
		}
	}
}
