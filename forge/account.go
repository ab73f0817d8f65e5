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

// account is a server as the user's own configuration or environment names it.
type account struct {
	kind Kind
	// server's path is the folder that the forge is installed under.
	server address
	// sshName is the host of its ssh URLs, if that is another one.
	sshName string
	// key selects it in the client: a host for gh and glab, a login's name for
	// tea. It is "" for the login that tea takes from the environment.
	key string
	// named is set when the environment names this server.
	named bool
	// ambient is set when tokens in the environment may be sent to it.
	ambient bool
}

// accountsOf reads a client's configuration itself. Asking the client would
// cost a process, and Debian's tea is an editor that would open a window.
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

// gitlabHostVariables are the names under which glab takes its host.
var gitlabHostVariables = []string{"GITLAB_HOST", "GITLAB_URI", "GL_HOST", "GITLAB_URL"}

func gitlabHostVariable() string {
	for _, name := range gitlabHostVariables {
		if host := os.Getenv(name); host != "" {
			return host
		}
	}
	return ""
}

func gitlabAccounts() ([]account, error) {
	dirs := []string{os.Getenv("GLAB_CONFIG_DIR")}
	if dirs[0] == "" {
		dirs = append([]string{filepath.Join(os.Getenv("HOME"), ".config"), platformConfigHome()},
			filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg"))...)
		for i := range dirs {
			dirs[i] = filepath.Join(dirs[i], "glab-cli")
		}
	}
	var files []string
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "config.yml"))
	}
	var config struct {
		Host  string
		Hosts map[string]struct {
			APIHost   string `yaml:"api_host"`
			SSHHost   string `yaml:"ssh_host"`
			Subfolder string
		}
	}
	err := readConfig(&config, files...)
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
		case login.Name == "": // tea would take another in its place
		case login.Default:
			accounts = append(found, accounts...)
		default:
			accounts = append(accounts, found...)
		}
	}
	// Without the token tea ignores the URL, and takes another login.
	if os.Getenv("GITEA_TOKEN") != "" {
		for _, named := range newAccount(Gitea, os.Getenv("GITEA_INSTANCE_URL"), "", "", os.Getenv("GITEA_INSTANCE_SSH_HOST")) {
			named.named, named.ambient = true, true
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

// withEnvironment adds the server that the environment names, if any. The
// environment's tokens are for that one alone; with none named, they are for
// the configured ones, as the client has it.
func withEnvironment(configured, environment []account) []account {
	if len(environment) == 0 {
		for i := range configured {
			configured[i].ambient = true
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
	named.named, named.ambient = true, true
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
			return err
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
