// Package approval judges what a profile asks of the host. A profile lies in
// the worktree, where a container can rewrite it, so nothing that reaches the
// host takes effect unless the operator has approved it.
package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/devc"
	"fr/state"
)

// Reach is the parts of a profile that act on the host or take from it.
type Reach struct {
	// Lines has one for each such part, sorted, in a form fit to show and to compare.
	Lines []string
	// Variables is the names of the host's variables that it hands on.
	Variables []string
	// ingredients is what decides the settings that its image brings along.
	ingredients []string
	source      profile.Source
}

// The keys that reach the host, whatever their value.
var (
	privilegeKeys = []string{"mounts", "privileged", "capAdd", "securityOpt"}
	profileKeys   = append([]string{"initializeCommand", "workspaceMount", "runArgs"}, privilegeKeys...)
)

// survey collects the reach of one version of a profile.
type survey struct {
	Reach
	seen map[string]bool
	// overlooked, if set, says which files to take as absent.
	overlooked func(name string) bool
	// steered counts the compose settings whose reach depends on a variable.
	steered int
}

// Survey reads a profile and the files that it names. One that can't be read is
// left out: the tool that needs it reports that better.
func Survey(ctx context.Context, p profile.Profile) Reach { return surveyWithout(ctx, p, nil) }

func surveyWithout(ctx context.Context, p profile.Profile, overlooked func(name string) bool) Reach {
	s := survey{Reach: Reach{source: p.Source}, seen: map[string]bool{}, overlooked: overlooked}
	config := p.Config
	s.object("", config.Members, profileKeys)
	build := devc.Get[devc.Object](config.Members, "build")
	s.object("build.", build, []string{"options"})
	if slices.ContainsFunc(devc.Get[[]string](build, "options"), func(option string) bool { return strings.HasPrefix(option+"=", "--ssh=") }) {
		s.Variables = append(s.Variables, agentVariable)
	}
	s.scripts(ctx, config.Members["initializeCommand"])
	for _, option := range devc.ParseOptions(config.RunArgs) {
		if option.Flag == devc.EnvFileFlag {
			s.envFile(ctx, inWorkspace(option.Value))
		} else if option.Flag == devc.EnvFlag && !strings.Contains(option.Value, "=") {
			s.Variables = append(s.Variables, option.Value)
		}
	}

	s.ingredients = append(s.ingredients, config.Image, string(compact(config.Members["features"])), string(compact(config.Members["build"])))
	if config.Build.Dockerfile != "" {
		dockerfile := locate(p, config.Build.Dockerfile)
		s.ingredients = append(s.ingredients, s.read(ctx, dockerfile))
		s.staysInside(locate(p, cmp.Or(config.Build.Context, path.Dir(config.Build.Dockerfile))))
	}
	s.features(ctx, p, config.LocalFeatures())
	for _, file := range config.ComposeFiles {
		// Compose resolves the paths in all of them from the first.
		s.compose(ctx, locate(p, file), path.Dir(locate(p, config.ComposeFiles[0])))
	}
	return s.sorted()
}

// features surveys local features, and the local ones that they depend on.
func (s *survey) features(ctx context.Context, p profile.Profile, folders []string) {
	for _, folder := range folders {
		file := path.Join(p.Beside(folder), "devcontainer-feature.json")
		if s.seen[file] {
			continue
		}
		s.seen[file] = true
		text := s.read(ctx, file)
		feature := profile.LooseObject(text)
		s.ingredients = append(s.ingredients, text)
		s.object(file+": ", feature, privilegeKeys)
		s.features(ctx, p, profile.Config{Features: devc.Get[devc.Object](feature, "dependsOn")}.LocalFeatures())
	}
}

// OfImage is the reach of the settings that an image and its features bring along.
func OfImage(metadata []devc.Object) Reach {
	var s survey
	for _, layer := range metadata {
		s.object(cmp.Or(devc.Get[string](layer, "id"), "image")+": ", layer, privilegeKeys)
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

// object notes the members that have one of the keys, or that name a host variable.
func (s *survey) object(prefix string, members devc.Object, keys []string) {
	for key, value := range members {
		listed := slices.Contains(keys, key)
		if listed {
			s.each(prefix+key, compact(value), key == "mounts")
		}
		if key == "initializeCommand" || key == "customizations" { // neither is handed to the container
			continue
		}
		var tree any
		_ = json.Unmarshal(value, &tree) // it was JSON a moment ago
		if s.Variables = append(s.Variables, hostVariables(tree)...); !listed {
			s.dependent(prefix+key, tree)
		}
	}
}

// dependent notes the innermost members that name a host variable.
func (s *survey) dependent(name string, tree any) {
	if members, ok := tree.(map[string]any); ok {
		for key, value := range members {
			s.dependent(name+"."+key, value)
		}
	} else if len(hostVariables(tree)) > 0 {
		s.add(name, encode(tree))
	}
}

// hostVariables looks at each string alone, as the tools that fill them in do.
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
		for _, value := range tree {
			names = append(names, hostVariables(value)...)
		}
	}
	return names
}

// each notes a value that asks for something; with split, a line for each item of a list.
func (s *survey) each(name string, value json.RawMessage, split bool) {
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

// locate turns a path that the profile names into one within its source. One that
// holds another variable is left as it is, and counts as outside.
func locate(p profile.Profile, name string) string {
	switch rest, atWorkspace := strings.CutPrefix(name+"/", "${localWorkspaceFolder}/"); {
	case strings.Contains(rest, "$"):
		return name
	case atWorkspace:
		return path.Clean("./" + rest)
	}
	return p.Beside(name)
}

func digestOf(texts []string) string { return state.Digest(strings.Join(texts, "\x00")) }

// compact gives equal values one spelling, whatever their layout, order and escapes.
func compact(value json.RawMessage) json.RawMessage {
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
