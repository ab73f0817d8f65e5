package forgebed

import (
	"fmt"
	"os"
	"path/filepath"

	"fr/forge"
)

const (
	// user is who the clients are logged in as.
	user = "dev"
	// stranger owns the forks that are not the user's.
	stranger = "stranger"
	// organization owns the repositories that the user forks.
	organization = "acme"
)

// Env returns the NAME=value entries that confine the clients to a private
// home, and keep them from looking for updates or sending telemetry.
func Env(home string) []string {
	env := []string{
		"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, ".config"), "XDG_CONFIG_DIRS=" + home,
		"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "DO_NOT_TRACK=1",
		"GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false", "no_proxy=127.0.0.1",
	}
	for _, name := range []string{
		"XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
		"GH_CONFIG_DIR", "GH_PATH", "GH_HOST", "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN",
		"GLAB_CONFIG_DIR", "GITLAB_HOST", "GITLAB_URI", "GITLAB_URL", "GL_HOST", "GITLAB_API_HOST", "GITLAB_SSH_HOST",
		"GITLAB_SUBFOLDER", "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN",
		"GITEA_INSTANCE_URL", "GITEA_INSTANCE_SSH_HOST", "GITEA_TOKEN",
	} {
		env = append(env, name+"=")
	}
	return env
}

// Login logs the site's client in under home, and returns Env(home). It
// replaces that client's configuration, so a home has one site of each kind.
func (s *Site) Login(home string) ([]string, error) { return s.LoginWith(home, s.Token) }

// LoginWith is Login with another token, or with none.
func (s *Site) LoginWith(home, token string) ([]string, error) {
	for name, content := range s.configuration(token) {
		path := filepath.Join(home, ".config", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return Env(home), nil
}

func (s *Site) configuration(token string) map[string]string {
	switch s.Kind {
	case forge.GitHub:
		// gh looks its token up without the port, and fr the host with it.
		login := fmt.Sprintf("{user: %s, oauth_token: %q}", user, token)
		return map[string]string{
			"gh/config.yml": fmt.Sprintf("version: \"1\"\nhttp_unix_socket: %q\n", s.socket),
			"gh/hosts.yml":  fmt.Sprintf("%q: %s\n127.0.0.1: %[2]s\n", s.Host, login),
		}
	case forge.GitLab:
		return map[string]string{"glab-cli/config.yml": fmt.Sprintf(
			"host: %[1]q\nhosts:\n  %[1]q:\n    api_protocol: http\n    user: %s\n    token: %q\n", s.Host, user, token)}
	default:
		return map[string]string{"tea/config.yml": fmt.Sprintf(
			"logins:\n  - name: forgebed\n    url: http://%s\n    user: %s\n    token: %q\n", s.Host, user, token)}
	}
}
