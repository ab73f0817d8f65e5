package forge

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"fr/state/safefs"

	"go.yaml.in/yaml/v3"
)

// maxConfigSize bounds a client's configuration file.
const maxConfigSize = 4 << 20

// account is a server that the user has set up, in a client's configuration or in the environment.
type account struct {
	kind Kind
	// server is the forge's web address. Its path is the folder that the forge is installed under.
	server address
	// sshName is the host name in the server's ssh URLs, if it differs from the web address.
	sshName string
	// key selects the account in the client: a host for gh and glab, a login's name for tea. It is "" for the login that tea
	// takes from the environment, and for a server that has no login.
	key string
	// fromEnv means that an environment variable, such as GH_HOST, names this server.
	fromEnv bool
	// usesEnvTokens means that tokens in the environment may be sent to this server.
	usesEnvTokens bool
}

// accountsOf reads a client's configuration files directly. Asking the client would cost a process, and on Debian `tea` may
// be an unrelated editor that opens a window.
func accountsOf(kind Kind) ([]account, error) {
	switch kind {
	case GitHub:
		return githubAccounts()
	case GitLab:
		return gitlabAccounts()
	default:
		return giteaAccounts()
	}
}

func githubAccounts() ([]account, error) {
	dir := cmp.Or(os.Getenv("GH_CONFIG_DIR"), filepath.Join(configHome(".config"), "gh"))
	var hosts map[string]yaml.Node
	err := readConfig(&hosts, filepath.Join(dir, "hosts.yml"))
	var accounts []account
	for _, host := range slices.Sorted(maps.Keys(hosts)) {
		accounts = append(accounts, newAccount(GitHub, host, host, "", "")...)
	}
	host := os.Getenv("GH_HOST")
	return withEnvironment(accounts, newAccount(GitHub, host, host, "", "")), err
}

// gitlabHostVariables are the environment variables from which glab reads its host.
var gitlabHostVariables = []string{"GITLAB_HOST", "GITLAB_URI", "GL_HOST", "GITLAB_URL"}

func gitlabHostVariable() string {
	for _, name := range gitlabHostVariables {
		if host := os.Getenv(name); host != "" {
			return host
		}
	}
	return ""
}

// gitlabConfigFiles lists the places where glab looks for its configuration, in order.
func gitlabConfigFiles() (files []string) {
	if dir := os.Getenv("GLAB_CONFIG_DIR"); dir != "" {
		return []string{filepath.Join(dir, "config.yml")}
	}
	systemDirs := filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg"))
	for _, dir := range append([]string{filepath.Join(os.Getenv("HOME"), ".config"), platformConfigHome()}, systemDirs...) {
		files = append(files, filepath.Join(dir, "glab-cli", "config.yml"))
	}
	return files
}

func gitlabAccounts() ([]account, error) {
	var config struct {
		Host  string
		Hosts map[string]struct {
			APIHost   string `yaml:"api_host"`
			SSHHost   string `yaml:"ssh_host"`
			Subfolder string
		}
	}
	err := readConfig(&config, gitlabConfigFiles()...)
	var accounts []account
	for _, host := range slices.Sorted(maps.Keys(config.Hosts)) {
		entry := config.Hosts[host]
		api, _ := parseServer(entry.APIHost) // its path is the older way to give a subfolder
		accounts = append(accounts, newAccount(GitLab, host, host, cmp.Or(entry.Subfolder, api.path), entry.SSHHost)...)
	}
	for _, preferred := range newAccount(GitLab, config.Host, config.Host, "", "") {
		if !slices.ContainsFunc(accounts, preferred.sameHost) {
			accounts = append(accounts, preferred)
		}
	}
	host := gitlabHostVariable()
	return withEnvironment(accounts, newAccount(GitLab, host, host, os.Getenv("GITLAB_SUBFOLDER"), os.Getenv("GITLAB_SSH_HOST"))), err
}

func giteaAccounts() ([]account, error) {
	var config struct {
		Logins []struct {
			Name, URL string
			SSHHost   string `yaml:"ssh_host"`
			Default   bool
		}
	}
	err := readConfig(&config, filepath.Join(platformConfigHome(), "tea", "config.yml"),
		filepath.Join(os.Getenv("HOME"), ".tea", "tea.yml"))
	var accounts []account
	for _, login := range config.Logins {
		found := newAccount(Gitea, login.URL, login.Name, "", login.SSHHost)
		switch {
		case login.Name == "": // given an empty name, tea would use a different login
		case login.Default:
			accounts = append(found, accounts...)
		default:
			accounts = append(accounts, found...)
		}
	}
	// Without the token tea ignores the URL, and uses a different login.
	if os.Getenv("GITEA_TOKEN") != "" {
		for _, named := range newAccount(Gitea, os.Getenv("GITEA_INSTANCE_URL"), "", "", os.Getenv("GITEA_INSTANCE_SSH_HOST")) {
			named.fromEnv, named.usesEnvTokens = true, true
			accounts = slices.Insert(accounts, 0, named)
		}
	}
	return accounts, err
}

// newAccount returns one account, or none when server is not a host.
func newAccount(kind Kind, server, key, folder, sshHost string) []account {
	parsed, err := parseServer(server)
	if err != nil {
		return nil
	}
	parsed.path = cmp.Or(strings.Trim(folder, "/"), parsed.path)
	ssh, _ := parseServer(sshHost) // it is optional
	return []account{{kind: kind, server: parsed, sshName: ssh.name, key: key}}
}

func (a account) sameHost(other account) bool { return a.server.host() == other.server.host() }

// withEnvironment puts the server that the environment names, if any, first among the accounts. Only that server gets the
// environment's tokens. If the environment names none, all the configured servers get them, as they do in the client itself.
func withEnvironment(configured, environment []account) []account {
	if len(environment) == 0 {
		for i := range configured {
			configured[i].usesEnvTokens = true
		}
		return configured
	}
	named := environment[0]
	if i := slices.IndexFunc(configured, named.sameHost); i >= 0 {
		named.server.path = cmp.Or(named.server.path, configured[i].server.path)
		named.sshName = cmp.Or(named.sshName, configured[i].sshName)
		named.key = configured[i].key
		configured = slices.Delete(configured, i, i+1)
	}
	named.fromEnv, named.usesEnvTokens = true, true
	return slices.Insert(configured, 0, named)
}

func configHome(fallback string) string {
	return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), fallback))
}

// platformConfigHome is where glab and tea look; gh uses ~/.config on macOS too.
func platformConfigHome() string {
	if runtime.GOOS == "darwin" {
		return configHome("Library/Application Support")
	}
	return configHome(".config")
}

// readConfig decodes the first of the files that exists, if any does.
func readConfig(config any, files ...string) error {
	for _, path := range files {
		// A relative path, as from an unset HOME, would be read from the checkout.
		if !filepath.IsAbs(path) {
			continue
		}
		content, err := readBounded(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err != nil {
			return fmt.Errorf("read a forge client's configuration: %w", err)
		}
		if err := yaml.Unmarshal(content, config); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		break
	}
	return nil
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return safefs.ReadAll(path, file, maxConfigSize)
}
