package approval

import (
	"path/filepath"
	"strings"
	"testing"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/state"
	"fr/state/safefs"
)

// fakeHost returns a Host whose paths are all in a temporary folder, and a function that exposes a path in that folder.
func fakeHost(t *testing.T) (host Host, in func(name string) Exposure) {
	t.Helper()
	root := safefs.RealPath(t.TempDir())
	for variable, name := range map[string]string{
		"HOME": "home", "XDG_CONFIG_HOME": "xdg", "GH_CONFIG_DIR": "gh", "GLAB_CONFIG_DIR": "glab", agentVariable: "run/agent",
	} {
		t.Setenv(variable, filepath.Join(root, name))
	}
	t.Setenv("DOCKER_HOST", "unix://"+root+"/engine/socket")
	files{"home/.ssh/key": "made up", "alias": "-> home/.ssh"}.writeTo(t, root)
	host = Host{Home: state.Home{Cache: root + "/cache", Config: root + "/config"}, GitCommonDir: root + "/app/.git"}
	return host, func(name string) Exposure { return Exposure{Paths: []string{filepath.Join(root, name)}} }
}

func TestCheckRefusesCredentialsUnlessAllowed(t *testing.T) {
	host, in := fakeHost(t)
	for _, name := range []string{"GH_TOKEN", "GITLAB_TOKEN", "GITHUB_TOKEN", "NPM_TOKEN"} {
		t.Setenv(name, "made-up")
	}
	t.Setenv("GITEA_TOKEN", "")
	asked := func(tree files) Exposure {
		root := t.TempDir()
		tree.writeTo(t, root)
		return Exposure{Variables: surveyOf(t, root).Variables}
	}
	for name, c := range map[string]struct {
		exposure Exposure
		forward  config.Forward
	}{
		"ordinary folder":       {in("home/.sshd"), ""},
		"keys":                  {in("home/.ssh"), config.SSHKeys},
		"one key":               {in("home/.ssh/key"), config.SSHKeys},
		"link to the keys":      {in("alias"), config.SSHKeys},
		"agent's folder":        {in("run"), config.SSHAgent},
		"login":                 {in("home/.config/gh/hosts.yml"), config.ForgeLogin},
		"moved login":           {in("xdg/tea"), config.ForgeLogin},
		"base checkout":         {in("app"), config.HostState},
		"other secrets":         {in("config/secrets/app/admin.env"), config.HostState},
		"ordinary variable":     {asked(image(`"remoteEnv": {"A": "${localEnv:NPM_TOKEN}"}`)), ""},
		"unset token":           {asked(image(`"remoteEnv": {"A": "${localEnv:GITEA_TOKEN}"}`)), ""},
		"token on the host":     {asked(initializing(`"echo ${localEnv:GH_TOKEN}"`)), ""},
		"token":                 {asked(image(`"containerEnv": {"A": "${", "B": "${localEnv:GH_TOKEN}"}`)), config.ForgeLogin},
		"token in runArgs":      {asked(image(`"runArgs": ["-e", "GITLAB_TOKEN"]`)), config.ForgeLogin},
		"token in a build":      {asked(dockerfile(`"args": {"A": "${localEnv:GITHUB_TOKEN}"}`)), config.ForgeLogin},
		"token in a service":    {asked(stack(`environment: {A: "${B:-$GH_TOKEN}"}`)), config.ForgeLogin},
		"token in an env-file":  {asked(stack(`env_file: .env`).and(".env", "export GH_TOKEN")), config.ForgeLogin},
		"agent in a build":      {asked(stack(`build: {ssh: [default]}`)), config.SSHAgent},
		"agent in build option": {asked(dockerfile(`"options": ["--ssh", "default"]`)), config.SSHAgent},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := host.Check(c.exposure)
			expectRefusal(t, err, refusal.ForwardNotAllowed, string(c.forward))
			allowing := host
			allowing.Allowed = []config.Forward{c.forward}
			_, err = allowing.Check(c.exposure)
			expectRefusal(t, err, refusal.ForwardNotAllowed, "")
		})
	}
}

func TestCheckWarnsOfRootAccess(t *testing.T) {
	host, in := fakeHost(t)
	for _, c := range []struct {
		exposure Exposure
		warning  string
	}{{in("a/docker.sock"), "Docker socket"}, {in("engine"), "Docker socket"}, {Exposure{Privileged: true}, "privileged"}} {
		if warnings, err := host.Check(c.exposure); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], c.warning) {
			t.Errorf("%v: got %q, %v; want a warning of %q", c.exposure, warnings, err, c.warning)
		}
	}
}
