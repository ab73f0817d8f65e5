// Package boundary judges what a profile asks of the host. A profile lies in
// the worktree, where a container can rewrite it, so nothing that reaches the
// host takes effect unless the operator has approved it.
package boundary

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/lazy"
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
}

// The keys that reach the host, whatever their value.
var (
	privilegeKeys = []string{"mounts", "privileged", "capAdd", "securityOpt"}
	profileKeys   = append([]string{"initializeCommand", "workspaceMount", "runArgs"}, privilegeKeys...)
)

// survey collects the reach of one version of a profile.
type survey struct {
	Reach
	source profile.Source
	seen   map[string]bool
}

// Survey reads a profile and the files that it names. One that can't be read is
// left out: the tool that needs it reports that better.
func Survey(ctx context.Context, p profile.Profile) Reach {
	s := survey{source: p.Source, seen: map[string]bool{}}
	config := p.Config
	s.object("", config.Members, profileKeys)
	s.object("build.", devc.Get[devc.Object](config.Members, "build"), []string{"options"})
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
		s.ingredients = append(s.ingredients, s.read(ctx, p.Beside(config.Build.Dockerfile)))
		s.staysInside(p.Beside(cmp.Or(config.Build.Context, path.Dir(config.Build.Dockerfile))))
	}
	for _, folder := range config.LocalFeatures() {
		file := path.Join(p.Beside(folder), "devcontainer-feature.json")
		text := s.read(ctx, file)
		s.ingredients = append(s.ingredients, text)
		s.object(file+": ", profile.LooseObject(text), privilegeKeys)
	}
	for _, file := range config.ComposeFiles {
		// Compose resolves the paths in all of them from the first.
		s.compose(ctx, p.Beside(inWorkspaceBeside(p, file)), path.Dir(p.Beside(inWorkspaceBeside(p, config.ComposeFiles[0]))))
	}
	return s.sorted()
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
	for _, key := range slices.Sorted(maps.Keys(members)) {
		value := compact(members[key])
		before := len(s.Variables)
		if key != "initializeCommand" && key != "customizations" { // neither is handed to the container
			profile.Scan(string(value), func(string) {}, func(ref profile.Reference, _ string) {
				if ref.FromHost() {
					s.Variables = append(s.Variables, ref.Name)
				}
			})
		}
		switch inner := devc.Get[devc.Object](members, key); {
		case slices.Contains(keys, key):
			s.each(prefix+key, value, key == "mounts")
		case len(s.Variables) == before:
		case inner != nil:
			s.object(prefix+key+".", inner, nil)
		default:
			s.add(prefix+key, value)
		}
	}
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

var pathWord = lazy.MustCompile(`(\$\{localWorkspaceFolder\})?[\pL\pN_./+@-]+`)

// onlyWritten matches the start of a simple command that makes files and reads none.
// Their content must not count, or a profile would be unapproved by its own first run.
var onlyWritten = lazy.MustCompile(`(^"|&& |\|\| |; )(touch|test -[ef]|\[ -[ef])( [\pL\pN_./+@-]+)+`)

// scripts notes the content of each file that a host command names.
func (s *survey) scripts(ctx context.Context, command json.RawMessage) {
	text := strings.NewReplacer(`\n`, "\n", `\t`, " ", `\u0026`, "&").Replace(string(compact(command)))
	for _, word := range pathWord().FindAllString(onlyWritten().ReplaceAllString(text, " "), -1) {
		name := path.Clean(inWorkspace(word))
		if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "..") {
			continue
		}
		if digest, found := s.source.Digest(ctx, name); found {
			s.Lines = append(s.Lines, "initializeCommand uses "+name+", with content "+digest[:16])
		}
	}
}

// envFile notes the lines of an env-file that would take values from the host.
func (s *survey) envFile(ctx context.Context, name string) {
	if strings.HasPrefix(name, "/") || strings.Contains(name, "$") { // the operator's, not the branch's
		return
	}
	for line := range strings.Lines(s.read(ctx, name)) {
		line = strings.TrimSpace(line)
		imported := interpolated(line)
		if !strings.Contains(line, "=") && shellName.MatchString(line) {
			imported = append(imported, line)
		}
		for _, variable := range imported {
			if line[0] != '#' {
				s.Variables, s.Lines = append(s.Variables, variable), append(s.Lines, name+" takes $"+variable+" from the host")
			}
		}
	}
}

func (s *survey) read(ctx context.Context, name string) string {
	if !s.staysInside(name) {
		return ""
	}
	text, err := s.source.Read(ctx, name)
	if digest, found := s.source.Digest(ctx, name); err != nil && found {
		// A tool might read what fr can't.
		s.Lines = append(s.Lines, name+" could not be examined, with content "+digest[:16])
	}
	return text
}

func (s *survey) staysInside(name string) bool {
	outside := s.source.Outside(path.Clean(name))
	if outside != "" {
		s.Lines = append(s.Lines, name+" lies outside the checkout, at "+outside)
	}
	return outside == ""
}

func inWorkspace(name string) string { return strings.TrimPrefix(name, "${localWorkspaceFolder}/") }

// inWorkspaceBeside makes a path that starts at the workspace relative to the profile.
func inWorkspaceBeside(p profile.Profile, name string) string {
	if rest := inWorkspace(name); rest != name {
		return strings.Repeat("../", strings.Count(p.File, "/")) + rest
	}
	return name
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
