// Package config reads the operator's settings and the list of trusted repositories. Both are stored in the fr home, where
// no container can write.
package config

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
	"fr/state"
	"fr/state/safefs"
)

const maxSettingsSize = 1 << 20

// GitMount is how a container sees the repository's git folder.
type GitMount string

// With PrivateMount, the default, a container gets a git folder of its own. With PlainMount, the repository's real git
// folder is mounted writable.
const (
	PrivateMount GitMount = "private"
	PlainMount   GitMount = "plain"
)

// Engine is the client of a container engine.
type Engine string

// The engines that the operator can choose.
const (
	Docker Engine = "docker"
	Podman Engine = "podman"
)

// Forward is a kind of credential or state on the host that a profile could expose to a container.
type Forward string

// The forwards that need the operator's consent.
const (
	SSHAgent   Forward = "ssh-agent"
	SSHKeys    Forward = "ssh-keys"
	ForgeLogin Forward = "forge-login"
	// HostState is the repository's git folder and the fr home.
	HostState Forward = "host-state"
	// GitCryptKey is the keys of a repository that git-crypt has unlocked. No profile asks for them: allowing them gives them.
	GitCryptKey Forward = "git-crypt-key"
)

// ContainerAccess is the settings for what a container may reach.
type ContainerAccess struct {
	GitMount      GitMount  `yaml:"git_mount"`
	AllowForwards []Forward `yaml:"allow_forwards"`
	Network       Network   `yaml:"network"`
}

// Repository is the settings that can differ between repositories.
type Repository struct {
	ContainerAccess `yaml:",inline"`
	Upstream        string `yaml:"upstream"`
}

// Settings is the content of config.yaml. The zero value is what a missing file means.
type Settings struct {
	Autonomy string `yaml:"autonomy"`
	// Engine is for new workspaces. If it is "", fr uses the one that is installed.
	Engine   Engine          `yaml:"engine"`
	Defaults ContainerAccess `yaml:",inline"`
	// Upstream names the remote on which work lands, in each clone that has such a remote.
	Upstream string `yaml:"upstream"`
	// Clusters is keyed by the names that --cluster takes.
	Clusters map[string]Cluster `yaml:"clusters"`
	// Repositories is keyed by the folder of the base checkout.
	Repositories map[string]Repository `yaml:"repositories"`
}

// SettingsPath returns the path of config.yaml.
func SettingsPath(home state.Home) string { return filepath.Join(home.Config, "config.yaml") }

// LoadSettings reads config.yaml. A missing file is treated as an empty one.
func LoadSettings(home state.Home) (Settings, error) {
	text, err := textfile.Read(SettingsPath(home), maxSettingsSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Settings{}, err
	}
	settings, err := textfile.YAML[Settings](SettingsPath(home), text, textfile.KnownKeys)
	settings.Autonomy = strings.ToLower(strings.TrimSpace(settings.Autonomy))
	return settings, cmp.Or(err, CheckNetworkKeys(SettingsPath(home), text))
}

// For returns the settings for the repository whose real path is root. Its own git_mount replaces the default, and its
// allow_forwards and hosts add to the default ones.
func (s Settings) For(root string) ContainerAccess {
	result := s.Defaults
	for _, override := range s.overrides(root) {
		result.GitMount = cmp.Or(override.GitMount, result.GitMount)
		result.AllowForwards = slices.Concat(result.AllowForwards, override.AllowForwards)
		result.Network = result.Network.With(override.Network)
	}
	return result
}

// UpstreamFor returns the name of the upstream for the repository whose real path is root, or "".
func (s Settings) UpstreamFor(root string) string {
	name := s.Upstream
	for _, override := range s.overrides(root) {
		name = cmp.Or(override.Upstream, name)
	}
	return strings.TrimSpace(name)
}

func (s Settings) overrides(root string) (found []Repository) {
	for folder, override := range s.Repositories {
		if folder = safefs.ExpandHome(folder); filepath.IsAbs(folder) && safefs.RealPath(folder) == root {
			found = append(found, override)
		}
	}
	return found
}

// UnmarshalYAML rejects an unknown value.
func (m *GitMount) UnmarshalYAML(node *yaml.Node) error {
	return oneOf(node, m, PrivateMount, PlainMount)
}

// UnmarshalYAML rejects an unknown value.
func (f *Forward) UnmarshalYAML(node *yaml.Node) error {
	return oneOf(node, f, SSHAgent, SSHKeys, ForgeLogin, HostState, GitCryptKey)
}

// UnmarshalYAML rejects an unknown value.
func (e *Engine) UnmarshalYAML(node *yaml.Node) error { return oneOf(node, e, Docker, Podman) }

// oneOf stores a node's value, in lower case, in target. It returns an error unless the value is one of choices.
func oneOf[T ~string](node *yaml.Node, target *T, choices ...T) error {
	*target = T(strings.ToLower(strings.TrimSpace(node.Value)))
	if slices.Contains(choices, *target) {
		return nil
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	return textfile.MistakeAt(node, "expected one of: "+strings.Join(words, ", "))
}
