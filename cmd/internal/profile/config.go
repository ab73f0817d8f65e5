package profile

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"
	"fr/devc"
)

// Config is a parsed devcontainer.json. ${variables} are not expanded.
type Config struct {
	// Members holds every top-level property, undecoded. The other fields are the properties that fr needs, decoded.
	Members devc.Object

	Remote          devc.Remote
	WorkspaceFolder string
	// WorkspaceMount is nil if the profile does not set it, in which case fr chooses the mount.
	WorkspaceMount *Mount
	Mounts         []Mount
	RunArgs        []string
	Features       map[string]json.RawMessage
	// ComposeFiles is nil unless this is a compose profile.
	ComposeFiles oneOrMore
	Service      string
	RunServices  []string

	Image string
	Build Build
	// Ports combines forwardPorts and appPort.
	Ports Ports
}

// Build says how to build a profile's image. Its paths are relative to the profile.
type Build struct {
	// Dockerfile is "" for a profile that has none.
	Dockerfile string `json:"dockerfile"`
	Context    string `json:"context"`
}

// ParseConfig parses a devcontainer.json, which may have comments. name identifies the file in errors.
func ParseConfig(name, text string) (Config, error) {
	tree, err := textfile.ParseJSONC(name, text)
	if err != nil {
		return Config{}, err
	}
	tree.Standardize()
	var config Config
	if json.Unmarshal(tree.Pack(), &config.Members) != nil || config.Members == nil {
		return Config{}, textfile.Invalid(name, 0, "it must hold one JSON object")
	}

	for _, member := range []struct {
		key, expected string
		decode        func([]byte) error
	}{
		{"remoteUser", "a string", decodeInto(&config.Remote.User)},
		{"userEnvProbe", "a string", decodeInto(&config.Remote.Probe)},
		{"remoteEnv", "an object", decodeInto(&config.Remote.Env)},
		{"workspaceFolder", "a string", decodeInto(&config.WorkspaceFolder)},
		{"workspaceMount", "a value for docker's --mount", decodeInto(&config.WorkspaceMount)},
		{"mounts", "a list of values for docker's --mount", decodeInto(&config.Mounts)},
		{"runArgs", "a list of strings", decodeInto(&config.RunArgs)},
		{"features", "an object", decodeInto(&config.Features)},
		{"dockerComposeFile", "a path or a list of paths", decodeInto(&config.ComposeFiles)},
		{"service", "a string", decodeInto(&config.Service)},
		{"runServices", "a list of strings", decodeInto(&config.RunServices)},
		{"image", "a string", decodeInto(&config.Image)},
		{"build", `an object with a "dockerfile"`, decodeInto(&config.Build)},
		{"dockerFile", "a path", decodeInto(&config.Build.Dockerfile)},
		{"context", "a path", decodeInto(&config.Build.Context)},
		{"forwardPorts", `a list of ports, such as [3000, "db:5432"]`, config.Ports.addForwarded},
		{"appPort", `a port or a list of ports, such as [3000, "8080:80"]`, config.Ports.addPublished},
	} {
		if value, present := config.Members[member.key]; present && member.decode(value) != nil {
			line := textfile.LineAt(text, tree.Find("/"+member.key).StartOffset)
			return Config{}, textfile.Invalid(name, line, "%q must be %s", member.key, member.expected)
		}
	}
	has := func(key string) bool { return config.Members[key] != nil }
	switch {
	case has("dockerComposeFile") && (len(config.ComposeFiles) == 0 || config.Service == ""):
		return Config{}, textfile.Invalid(name, 0, `a compose profile must name its files in "dockerComposeFile", and its "service"`)
	case config.Image == "" && config.Build.Dockerfile == "" && !has("dockerComposeFile"):
		return Config{}, textfile.Invalid(name, 0, `it needs one of "image", "build.dockerfile" and "dockerComposeFile"`)
	}
	return config, nil
}

// ParseObjectOrNil parses a JSON object that may have comments, and returns nil if the text is anything else. It is for files
// whose mistakes another tool will report.
func ParseObjectOrNil(text string) devc.Object {
	tree, err := textfile.ParseJSONC("", text)
	if err != nil {
		return nil
	}
	tree.Standardize()
	var object devc.Object
	_ = json.Unmarshal(tree.Pack(), &object) // any other value leaves it nil
	return object
}

// LocalFeatures lists the folders of the features that are in the repository, not in a registry. They are relative to the
// devcontainer.json.
func (c Config) LocalFeatures() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Features)), func(name string) bool {
		return !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../")
	})
}

func decodeInto[T any](target *T) func([]byte) error {
	return func(data []byte) error { return json.Unmarshal(data, target) }
}

// oneOrMore is a string or a list of strings.
type oneOrMore []string

func (list *oneOrMore) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*list = oneOrMore{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(list))
}

// Mount is a mount that a devcontainer.json gives as a string or as an object. An empty string means no mount.
type Mount struct{ devc.Mount }

// UnmarshalJSON reads a --mount value, or an object with type, source and target.
func (m *Mount) UnmarshalJSON(data []byte) (err error) {
	var text string
	if json.Unmarshal(data, &text) == nil {
		if text != "" {
			m.Mount, err = devc.ParseMount(text)
		}
		return err
	}
	var object struct{ Type, Source, Target string }
	if err := json.Unmarshal(data, &object); err != nil {
		return err
	}
	m.Mount = devc.Mount{"type=" + object.Type, "target=" + object.Target}
	if object.Source != "" {
		m.Mount = append(m.Mount, "source="+object.Source)
	}
	return nil
}
