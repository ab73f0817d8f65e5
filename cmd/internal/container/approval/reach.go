// Package approval checks what a profile asks of the host. A profile is in the worktree, where a container can rewrite
// it, so no setting that affects the host takes effect unless the operator has approved it.
package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/devc"
	"fr/state"
)

// Reach is a profile's access to the host: the settings that run something there, mount or read something from it, or
// give the container privileges.
type Reach struct {
	// Lines describes each such setting, in sorted order. The lines are shown, compared, and hashed into the names of
	// approval files, so a change to their wording invalidates existing approvals.
	Lines []string
	// Variables names the host variables that the profile passes to a container or a build.
	Variables []string
	// EnvFiles are the files whose values the profile passes to a container. Those in the checkout are relative to it.
	EnvFiles []string
	// imageInputs holds the settings and files that determine the metadata of the profile's image.
	imageInputs []string
	// featureFolders are those of the local features.
	featureFolders []string
	// layout holds the settings that determine where relative paths lead, and which volumes are private.
	layout []string
	// scope narrows an approval of the lines, which otherwise holds for the whole repository.
	scope  []string
	source profile.Source
}

// These keys of a devcontainer.json give access to the host, whatever their value.
var (
	privilegeKeys = []string{"mounts", "privileged", "capAdd", "securityOpt"}
	profileKeys   = append([]string{"initializeCommand", "workspaceMount", "runArgs"}, privilegeKeys...)
)

// survey collects the reach of one version of a profile.
type survey struct {
	Reach
	seen map[string]bool
	// skip, if set, reports which files to treat as missing.
	skip func(name string) bool
	// hostInterpolations counts the variables used in Compose settings that give access to the host.
	hostInterpolations int
}

// Survey returns the reach of a profile and of the files that it names. A file that can't be read is not an error,
// because the tool that needs the file reports that better.
func Survey(ctx context.Context, p profile.Profile) Reach { return surveyWithout(ctx, p, nil) }

func surveyWithout(ctx context.Context, p profile.Profile, skip func(name string) bool) Reach {
	s := survey{Reach: Reach{source: p.Source}, seen: map[string]bool{}, skip: skip}
	config := p.Config
	s.addMembers("", config.Members, profileKeys)
	s.layout = []string{p.File, string(encode(p.Volumes)), string(encode(config.Members.Only("dockerComposeFile", "workspaceFolder")))}
	for name, scope := range p.Volumes {
		if scope == profile.Shared { // through it, the container reaches other workspaces
			s.Lines = append(s.Lines, "shared volume = "+name)
		}
	}
	build := devc.Get[devc.Object](config.Members, "build")
	s.addMembers("build.", build, []string{"options"})
	if slices.ContainsFunc(devc.Get[[]string](build, "options"), isSSHOption) {
		s.Variables = append(s.Variables, agentVariable)
	}
	s.initializeCommand(ctx, config.Members["initializeCommand"])
	for _, option := range devc.ParseOptions(config.RunArgs) {
		if option.Flag == devc.EnvFileFlag {
			s.EnvFiles = append(s.EnvFiles, inWorkspace(option.Value))
			s.envFile(ctx, inWorkspace(option.Value))
		} else if option.Flag == devc.EnvFlag && !strings.Contains(option.Value, "=") {
			s.Variables = append(s.Variables, option.Value)
		}
	}

	s.imageInputs = append(s.imageInputs, config.Image,
		string(canonical(config.Members["features"])), string(canonical(config.Members["build"])))
	if config.Build.Dockerfile != "" {
		s.imageInputs = append(s.imageInputs, s.read(ctx, profilePath(p, config.Build.Dockerfile)))
		s.checkInside(profilePath(p, cmp.Or(config.Build.Context, path.Dir(config.Build.Dockerfile))))
	}
	s.features(ctx, p, config.LocalFeatures())
	for _, file := range config.ComposeFiles {
		// Compose resolves the paths in every file relative to the first file.
		s.compose(ctx, profilePath(p, file), path.Dir(profilePath(p, config.ComposeFiles[0])))
	}
	return s.sorted()
}

func isSSHOption(option string) bool { return strings.HasPrefix(option+"=", "--ssh=") }

// features surveys local features, and the local ones that they depend on.
func (s *survey) features(ctx context.Context, p profile.Profile, folders []string) {
	for _, folder := range folders {
		file := path.Join(p.SourcePath(folder), "devcontainer-feature.json")
		if s.seen[file] {
			continue
		}
		s.seen[file], s.featureFolders = true, append(s.featureFolders, path.Dir(file))
		text := s.read(ctx, file)
		feature := profile.ParseObjectOrNil(text)
		s.imageInputs = append(s.imageInputs, text)
		s.addMembers(file+": ", feature, privilegeKeys)
		s.features(ctx, p, profile.Config{Features: devc.Get[devc.Object](feature, "dependsOn")}.LocalFeatures())
	}
}

// OfImage returns the reach of an image's metadata, which includes the settings of its features.
func OfImage(metadata []devc.Object) Reach {
	var s survey
	for _, layer := range metadata {
		s.addMembers(cmp.Or(devc.Get[string](layer, "id"), "image")+": ", layer, privilegeKeys)
	}
	return s.sorted()
}

func (s *survey) sorted() Reach {
	slices.Sort(s.Lines)
	s.Lines = slices.Compact(s.Lines)
	return s.Reach
}

func (s *survey) add(name string, value json.RawMessage) {
	s.Lines = append(s.Lines, name+" = "+string(value))
}

// addMembers adds the members of a JSON object that have one of the keys, or that use a host variable.
func (s *survey) addMembers(prefix string, members devc.Object, keys []string) {
	for key, value := range members {
		listed := slices.Contains(keys, key)
		if listed {
			s.addUnlessEmpty(prefix+key, canonical(value), key == "mounts")
		}
		if key == "initializeCommand" || key == "customizations" { // neither is passed to the container
			continue
		}
		var tree any
		_ = json.Unmarshal(value, &tree) // can't fail: the value was parsed from JSON
		s.Variables = append(s.Variables, hostVariables(tree)...)
		if !listed {
			s.addVariableUses(prefix+key, tree)
		}
	}
}

// addVariableUses adds the innermost members that use a host variable.
func (s *survey) addVariableUses(name string, tree any) {
	if members, ok := tree.(map[string]any); ok {
		for key, value := range members {
			s.addVariableUses(name+"."+key, value)
		}
	} else if len(hostVariables(tree)) > 0 {
		s.add(name, encode(tree))
	}
}

// hostVariables returns the host variables that a JSON value uses. It scans each string separately, as the tools that
// expand them do.
func hostVariables(tree any) (names []string) {
	switch tree := tree.(type) {
	case string:
		profile.Scan(tree, func(string) {}, func(ref profile.Reference, _ string) {
			if ref.FromHost() {
				names = append(names, ref.Name)
			}
		})
	case []any:
		for _, item := range tree {
			names = append(names, hostVariables(item)...)
		}
	case map[string]any:
		return hostVariables(slices.Collect(maps.Values(tree)))
	}
	return names
}

// addUnlessEmpty adds a line for a value, unless it is null, false or empty. With split, it adds a line for each item
// of a list.
func (s *survey) addUnlessEmpty(name string, value json.RawMessage, split bool) {
	var items []json.RawMessage
	if !split || json.Unmarshal(value, &items) != nil {
		items = []json.RawMessage{value}
	}
	for _, item := range items {
		if !slices.Contains([]string{"null", "false", "[]", "{}", `""`}, string(item)) {
			s.add(name, item)
		}
	}
}

func inWorkspace(name string) string { return strings.TrimPrefix(name, "${localWorkspaceFolder}/") }

// profilePath turns a path in devcontainer.json into one relative to the profile's source. A path with a variable other
// than a leading ${localWorkspaceFolder} is returned unchanged, and checkInside treats it as outside.
func profilePath(p profile.Profile, name string) string {
	switch rest, atWorkspace := strings.CutPrefix(name+"/", "${localWorkspaceFolder}/"); {
	case strings.Contains(rest, "$"):
		return name
	case atWorkspace:
		return path.Clean("./" + rest)
	}
	return p.SourcePath(name)
}

func digestOf(texts []string) string { return state.Digest(strings.Join(texts, "\x00")) }

// canonical re-encodes JSON, so that equal values have equal text whatever their layout, key order and escapes.
func canonical(value json.RawMessage) json.RawMessage {
	var tree any
	if json.Unmarshal(value, &tree) != nil {
		return value
	}
	return encode(tree)
}

func encode(tree any) json.RawMessage {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(tree) != nil {
		return nil
	}
	return json.RawMessage(strings.TrimSpace(text.String()))
}
