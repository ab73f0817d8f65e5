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

// steeringVariables change what a client prints or which repository it asks about.
var steeringVariables = []string{
	"CLICOLOR_FORCE", "FORCE_COLOR", "FORCE_HYPERLINKS", "PAGER", "DEBUG",
	"GH_FORCE_TTY", "GH_PAGER", "GH_DEBUG", "GH_REPO",
	"GLAB_FORCE_HYPERLINKS", "GLAB_PAGER", "GLAB_DEBUG", "GLAB_DEBUG_HTTP", "GLAB_ENABLE_CI_AUTOLOGIN",
	"GITLAB_REPO", "GITLAB_GROUP", "GITLAB_HEAD_REPO",
	"TEA_DEBUG", "TEA_TRACE",
}

// quiet keeps a client from prompting, and from requests besides the one asked for.
var quiet = []string{
	"NO_COLOR=1", "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false",
	"GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false",
}

// tokenVariables take precedence over a client's stored login, whatever the host.
var tokenVariables = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
	"GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN", "JOB_TOKEN",
	"GITEA_TOKEN",
}

// serverVariables describe the server that the environment names.
var serverVariables = []string{
	"GITLAB_API_HOST", "GITLAB_SUBFOLDER", "GITLAB_SSH_HOST",
	"GITEA_INSTANCE_URL", "GITEA_INSTANCE_SSH_HOST", "GITEA_INSTANCE_INSECURE",
}

// environ is fr's environment, pinned to the account's server. The host goes
// here because --hostname refuses a port.
func (a account) environ() runner.Environ {
	env := slices.DeleteFunc(runner.Inherited(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	env = env.Without(steeringVariables...).Without(gitlabHostVariables...).With(quiet...)
	if !a.ambient {
		env = env.Without(tokenVariables...)
	}
	if !a.named {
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

// program finds the client, and checks that there is a login to use it with.
func (a account) program() (string, error) {
	name := a.kind.Client()
	if a.kind == GitHub {
		if path, err := gh.Path(); err == nil {
			name = path
		}
	}
	if _, err := runner.Find(name); err != nil {
		return "", fmt.Errorf("%w: install it from %s, then run: %s", err, a.kind.homepage(), a.loginCommand())
	}
	if a.key == "" && !a.named {
		return "", fmt.Errorf("%s is not logged in to %s; run: %s", a.kind.Client(), a.server.site(), a.loginCommand())
	}
	return name, nil
}

// nowhere is outside any checkout, whose remotes and configuration would have a say.
const nowhere = "/"

// api runs the client's api command in dir.
func (a account) api(ctx context.Context, dir string, input []byte, args ...string) (runner.Output, error) {
	name, err := a.program()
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
		return runner.Join("tea", "logins", "add", "--url", a.server.scheme+"://"+a.server.site(), "--token", "TOKEN")
	case a.kind == GitHub && a.server.port != "": // gh stores no login for a host with a port
		return "export GH_HOST=" + runner.Quote(a.server.host()) + " GH_ENTERPRISE_TOKEN=TOKEN"
	default:
		return runner.Join(a.kind.Client(), "auth", "login", "--hostname", a.server.host())
	}
}

func (k Kind) homepage() string {
	switch k {
	case GitHub:
		return "https://cli.github.com"
	case GitLab:
		return "https://gitlab.com/gitlab-org/cli"
	default:
		return "https://gitea.com/gitea/tea"
	}
}
