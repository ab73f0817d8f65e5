package forge

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/cli/go-gh/v2"

	"fr/runner"
)

// interferingVariables change what a client prints or which repository it asks about.
var interferingVariables = []string{
	"CLICOLOR_FORCE", "FORCE_COLOR", "FORCE_HYPERLINKS", "PAGER", "DEBUG",
	"GH_FORCE_TTY", "GH_PAGER", "GH_DEBUG", "GH_REPO",
	"GLAB_FORCE_HYPERLINKS", "GLAB_PAGER", "GLAB_DEBUG", "GLAB_DEBUG_HTTP", "GLAB_ENABLE_CI_AUTOLOGIN",
	"GITLAB_REPO", "GITLAB_GROUP", "GITLAB_HEAD_REPO",
	"TEA_DEBUG", "TEA_TRACE",
}

// quietSettings stop a client from prompting, using color, checking for updates and sending telemetry.
var quietSettings = []string{
	"NO_COLOR=1", "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false",
	"GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false",
}

// tokenVariables take precedence over a client's stored login, whatever the host.
var tokenVariables = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "GL_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN", "JOB_TOKEN",
	"GITEA_TOKEN", "GITEA_SERVER_TOKEN", "FORGEJO_TOKEN",
}

// IsTokenVariable reports whether a forge's client reads its token from the named variable.
func IsTokenVariable(name string) bool { return slices.Contains(tokenVariables, name) }

// serverVariables describe the server that the environment names.
var serverVariables = []string{
	"GITLAB_API_HOST", "GITLAB_SUBFOLDER", "GITLAB_SSH_HOST",
	"GITEA_INSTANCE_URL", "GITEA_INSTANCE_SSH_HOST", "GITEA_INSTANCE_INSECURE",
}

// environ returns the environment for the client: fr's own, without anything that could redirect it from the account's
// server. The host is passed as a variable because --hostname refuses a port.
func (a account) environ() runner.Environ {
	env := slices.DeleteFunc(runner.Inherited(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	env = env.Without(interferingVariables...).Without(gitlabHostVariables...).With(quietSettings...)
	if !a.usesEnvTokens {
		env = env.Without(tokenVariables...)
	}
	if !a.fromEnv {
		env = env.Without(serverVariables...)
	}
	switch a.kind {
	case GitHub:
		return env.With("GH_HOST=" + a.key)
	case GitLab:
		return env.With("GITLAB_HOST=" + a.key)
	default:
		return env
	}
}

// findClient returns the client program to run. It fails if that is not installed, or if the account has no login.
func (a account) findClient() (string, error) {
	name := a.kind.Client()
	if a.kind == GitHub {
		if path, err := gh.Path(); err == nil {
			name = path
		}
	}
	if _, err := runner.Find(name); err != nil {
		return "", fmt.Errorf("%w: install it from %s, then run: %s", err, a.kind.clientInfo().homepage, a.loginCommand())
	}
	if a.key == "" && !a.fromEnv {
		return "", fmt.Errorf("%s is not logged in to %s; run: %s", a.kind.Client(), a.server.hostAndPath(), a.loginCommand())
	}
	return name, nil
}

// neutralDir is where clients run. It is outside any checkout, so that no repository's remotes or configuration affect them.
const neutralDir = "/"

// api runs the client's api command in dir.
func (a account) api(ctx context.Context, dir string, input []byte, args ...string) (runner.Output, error) {
	name, err := a.findClient()
	if err != nil {
		return runner.Output{}, err
	}
	return runner.Capture(ctx, runner.Command{
		Name: name, Args: append([]string{"api"}, args...), Dir: dir, Env: a.environ(), Stdin: bytes.NewReader(input),
	})
}

func (a account) loginCommand() string {
	switch {
	case a.kind == Gitea:
		return runner.Join("tea", "logins", "add", "--url", a.server.scheme+"://"+a.server.hostAndPath(), "--token", "TOKEN")
	case a.kind == GitHub && a.server.port != "": // gh stores no login for a host with a port
		return "export GH_HOST=" + runner.Quote(a.server.host()) + " GH_ENTERPRISE_TOKEN=TOKEN"
	default:
		return runner.Join(a.kind.Client(), "auth", "login", "--hostname", a.server.host())
	}
}
