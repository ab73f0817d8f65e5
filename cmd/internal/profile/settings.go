package profile

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/config"
	"fr/cmd/internal/profile/secrets"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
	"fr/forge"
)

// The two places of the profiles file within a checkout. SettingsFile is tried first.
const (
	SettingsFile      = ".devcontainer/fr-profiles.yaml"
	OtherSettingsFile = ".fr/profiles.yaml"
)

// Settings is the parsed profiles file. It is the zero value if the file is missing.
type Settings struct {
	// File is its path within the checkout, and Text its content.
	File, Text string

	Default string
	// defaultAt names the file and the line that set Default, for messages.
	defaultAt string
	// Secrets maps each profile to the names of the secrets that it declares.
	Secrets map[string][]string
	// Commands has an entry for each profile that the file names.
	Commands map[string]Commands
	// Volumes holds for every profile, and ProfileVolumes overrides it for one.
	Volumes        Volumes
	ProfileVolumes map[string]Volumes
	// Network holds for every profile, and ProfileNetworks adds to it for one.
	Network         config.Network
	ProfileNetworks map[string]config.Network
	Warm            map[string]Warm
	// Doubts describe the keys that are ignored, but look like a network policy.
	Doubts []string
	Forge  forge.Hint
	// Upstream names the remote on which work lands, in a clone that has such a remote.
	Upstream string
}

// NetworkOf returns a profile's network policy.
func (s Settings) NetworkOf(profile string) config.Network {
	return s.Network.With(s.ProfileNetworks[profile])
}

// Commands are the shell commands that `fr prepare` runs for a profile.
type Commands struct {
	Setup    string `yaml:"setup"`
	Baseline string `yaml:"baseline"`
}

// Settings reads the profiles file.
func (s Source) Settings(ctx context.Context) (Settings, error) {
	file, text, err := s.first(ctx, SettingsFile, OtherSettingsFile)
	if err != nil || file == "" {
		return Settings{}, err
	}
	settings, err := ParseSettings(s.locate(file), text)
	settings.File, settings.Text = file, text
	return settings, err
}

type settingsDocument struct {
	Default  locatedName `yaml:"default"`
	Profiles map[string]struct {
		Warm      Warm            `yaml:"warm"`
		Secrets   secretNames     `yaml:"secrets"`
		Volumes   Volumes         `yaml:"volumes"`
		Network   config.Network  `yaml:"network"`
		Misplaced misplacedPolicy `yaml:",inline"`
		Commands  Commands        `yaml:",inline"`
	} `yaml:"profiles"`
	Volumes   Volumes         `yaml:"volumes"`
	Network   config.Network  `yaml:"network"`
	Misplaced misplacedPolicy `yaml:",inline"`
	Forge     struct {
		Type forgeKind `yaml:"type"`
		Host string    `yaml:"host"`
	} `yaml:"forge"`
	Upstream string `yaml:"upstream"`
	// Backend and Host are the older, top-level spelling of Forge.
	Backend forgeKind `yaml:"backend"`
	Host    string    `yaml:"host"`
}

// ParseSettings parses the text of a profiles file. name identifies the file in errors.
func ParseSettings(name, text string) (Settings, error) {
	document, err := textfile.YAML[settingsDocument](name, text, textfile.AnyKeys)
	if err := cmp.Or(err, config.CheckNetworkKeys(name, text)); err != nil {
		return Settings{}, err
	}
	settings := Settings{
		Default:         strings.TrimSpace(document.Default.name),
		defaultAt:       fmt.Sprintf("%s: line %d", name, document.Default.line),
		Secrets:         map[string][]string{},
		Commands:        map[string]Commands{},
		Volumes:         document.Volumes,
		ProfileVolumes:  map[string]Volumes{},
		Network:         document.Network,
		ProfileNetworks: map[string]config.Network{},
		Warm:            map[string]Warm{},
		Upstream:        strings.TrimSpace(document.Upstream),
		Forge: forge.Hint{
			Kind: forge.Kind(cmp.Or(document.Forge.Type, document.Backend)),
			Host: strings.TrimSpace(cmp.Or(document.Forge.Host, document.Host)),
		},
	}
	settings.Doubts = document.Misplaced.doubts(name)
	for profile, entry := range document.Profiles {
		settings.Doubts = append(settings.Doubts, entry.Misplaced.doubts(name)...)
		settings.Secrets[profile], settings.Commands[profile] = entry.Secrets, entry.Commands
		settings.ProfileVolumes[profile], settings.ProfileNetworks[profile] = entry.Volumes, entry.Network
		settings.Warm[profile] = entry.Warm
	}
	return settings, nil
}

// misplacedPolicy has the keys that someone may write in place of `network: {allow: …}`.
type misplacedPolicy struct {
	Networks yaml.Node `yaml:"networks"`
	Allow    yaml.Node `yaml:"allow"`
}

func (m misplacedPolicy) doubts(file string) (doubts []string) {
	for _, node := range []yaml.Node{m.Networks, m.Allow} {
		if !node.IsZero() {
			doubts = append(doubts,
				fmt.Sprintf("%s: line %d is ignored; a network policy is written `network: {allow: [HOST]}`", file, node.Line))
		}
	}
	return doubts
}

// unknownDefault returns the refusal of a default that is not among the profiles that exist.
func (s Settings) unknownDefault(existing []string) *refusal.Error {
	refused := refusal.New(refusal.NoProfile, "%s: the default is %q, but there is no such profile", s.defaultAt, s.Default)
	if len(existing) > 0 {
		refused.Message += "; there are:"
	}
	return refused.Listing(existing...).Then("correct that line, or run `fr init` to add the profile")
}

// locatedName is a name with the line that it is on.
type locatedName struct {
	name string
	line int
}

func (n *locatedName) UnmarshalYAML(node *yaml.Node) error {
	n.line = node.Line
	return node.Decode(&n.name)
}

// secretNames is a list of names, or a single one.
type secretNames []string

func (names *secretNames) UnmarshalYAML(node *yaml.Node) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	for _, item := range items {
		var name string
		// The item is not quoted in the message: it may be a secret's value.
		if item.Decode(&name) != nil || !secrets.ValidName(name) {
			return textfile.MistakeAt(item, "secrets must list only names, such as [NPM_TOKEN]; the values belong in the env-file")
		}
		*names = append(*names, name)
	}
	return nil
}

type forgeKind forge.Kind

func (k *forgeKind) UnmarshalYAML(node *yaml.Node) error {
	kind, known := forge.ParseKind(strings.TrimSpace(node.Value))
	if !known && (node.Value != "" || node.Kind != yaml.ScalarNode) {
		return textfile.MistakeAt(node, "the forge type must be github, gitlab, gitea or forgejo")
	}
	*k = forgeKind(kind)
	return nil
}
