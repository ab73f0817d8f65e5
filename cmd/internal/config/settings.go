// Package config reads the operator's own choices: settings, and which repositories
// to trust. They are stored where no container can write.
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

// Through a private view, which is the default, or as it is and writable.
const (
	PrivateMount GitMount = "private"
	PlainMount   GitMount = "plain"
)

// Forward is something of the operator's that a profile could hand to a container.
type Forward string

// The forwards that need the operator's consent.
const (
	SSHAgent   Forward = "ssh-agent"
	SSHKeys    Forward = "ssh-keys"
	ForgeLogin Forward = "forge-login"
	// HostState is the base repository's git folder, and fr's own folders.
	HostState Forward = "host-state"
)

// ContainerAccess is the settings that can differ between repositories.
type ContainerAccess struct {
	GitMount      GitMount  `yaml:"git_mount"`
	AllowForwards []Forward `yaml:"allow_forwards"`
}

// Settings is the whole file. The zero value stands for a missing one.
type Settings struct {
	Autonomy string          `yaml:"autonomy"`
	Defaults ContainerAccess `yaml:",inline"`
	// Repositories is keyed by the folder of the base checkout.
	Repositories map[string]ContainerAccess `yaml:"repositories"`
}

// SettingsPath is where the file is.
func SettingsPath(home state.Home) string { return filepath.Join(home.Config, "config.yaml") }

// LoadSettings reads the file.
func LoadSettings(home state.Home) (Settings, error) {
	text, err := textfile.Read(SettingsPath(home), maxSettingsSize)
	if errors.Is(err, fs.ErrNotExist) {
		return Settings{}, nil
	} else if err != nil {
		return Settings{}, err
	}
	settings, err := textfile.YAML[Settings](SettingsPath(home), text, textfile.KnownKeys)
	settings.Autonomy = strings.ToLower(strings.TrimSpace(settings.Autonomy))
	return settings, err
}

// For returns the settings of the repository whose real path is root.
func (s Settings) For(root string) ContainerAccess {
	result := s.Defaults
	for folder, own := range s.Repositories {
		if folder = safefs.ExpandHome(folder); filepath.IsAbs(folder) && safefs.RealPath(folder) == root {
			result.GitMount = cmp.Or(own.GitMount, result.GitMount)
			result.AllowForwards = slices.Concat(result.AllowForwards, own.AllowForwards)
		}
	}
	return result
}

// UnmarshalYAML rejects an unknown word.
func (m *GitMount) UnmarshalYAML(node *yaml.Node) error {
	return oneOf(node, m, PrivateMount, PlainMount)
}

// UnmarshalYAML rejects an unknown word.
func (f *Forward) UnmarshalYAML(node *yaml.Node) error {
	return oneOf(node, f, SSHAgent, SSHKeys, ForgeLogin, HostState)
}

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
