package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"fr/devc"
)

// The keys of a compose file that stay within its containers. Any other counts
// as reaching the host, so a key that Compose gains later does too. fr replaces
// ports, names and image tags with its own.
var (
	containedService = strings.Fields(`image command entrypoint environment working_dir user depends_on healthcheck labels
		restart tty stdin_open init expose ports hostname container_name networks links profiles platform pull_policy shm_size tmpfs
		stop_signal stop_grace_period mem_limit cpus build`)
	containedBuild = strings.Fields("context dockerfile dockerfile_inline target args labels tags")

	interpolation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$|\$\{?([A-Za-z_]\w*)`) })
)

// interpolated lists the variables that Compose would fill into a text.
func interpolated(text string) []string {
	var names []string
	for _, match := range interpolation().FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// compose surveys a compose file whose paths start at dir.
func (s *survey) compose(ctx context.Context, file, dir string) {
	if s.seen[file] {
		return
	}
	s.seen[file] = true
	text := s.read(ctx, file)
	variables, steered := len(s.Variables), s.steered
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var tree any
		var document devc.Object
		if err := decoder.Decode(&tree); errors.Is(err, io.EOF) {
			break
		} else if err != nil || json.Unmarshal(encode(tree), &document) != nil {
			s.Lines = append(s.Lines, file+" could not be examined, with content "+digestOf([]string{text})[:16])
			break
		}
		s.composeDocument(ctx, file+": ", dir, document)
	}
	if len(s.Variables) > variables {
		s.dotenv(ctx, path.Join(dir, ".env"), s.steered > steered)
	}
}

// dotenv surveys a file from which Compose fills in variables. Its values count
// only if they steer something that reaches the host.
func (s *survey) dotenv(ctx context.Context, file string, steers bool) {
	if _, found := s.source.Digest(ctx, file); !found {
		return
	}
	if s.envFile(ctx, file); steers {
		s.content(ctx, file, file+" fills in variables")
	}
}

func (s *survey) composeDocument(ctx context.Context, prefix, dir string, document devc.Object) {
	for key, value := range document {
		switch {
		case key == "version" || key == "name" || strings.HasPrefix(key, "x-"):
		case key == "services":
			for name, service := range devc.Get[map[string]devc.Object](document, key) {
				s.service(ctx, prefix+name+".", dir, service)
			}
		case key == "include":
			s.reaching(prefix+key, value)
			for _, file := range pathsIn(value, "path") {
				s.compose(ctx, beside(dir, file), path.Dir(beside(dir, file)))
			}
			for _, entry := range devc.Get[[]json.RawMessage](document, key) {
				if entry[0] == '{' {
					for _, file := range pathsIn(entry, "env_file") {
						s.dotenv(ctx, beside(dir, file), true)
					}
				}
			}
		default:
			for name, definition := range devc.Get[devc.Object](document, key) {
				s.reaching(prefix+key+"."+name, definition)
				var source struct{ File, Environment string }
				if json.Unmarshal(definition, &source) == nil && source.File != "" {
					s.staysInside(beside(dir, source.File))
				} else if source.Environment != "" {
					s.Variables = append(s.Variables, source.Environment)
				}
			}
		}
	}
}

func (s *survey) service(ctx context.Context, prefix, dir string, service devc.Object) {
	s.members(prefix, service, containedService)
	s.bareNames(prefix+"environment", service["environment"])
	for _, file := range pathsIn(service["env_file"], "path") {
		s.envFile(ctx, beside(dir, file))
	}
	if file := devc.Get[string](devc.Get[devc.Object](service, "extends"), "file"); file != "" {
		s.compose(ctx, beside(dir, file), path.Dir(beside(dir, file)))
	}
	s.ingredients = append(s.ingredients, prefix+string(service["image"])+string(service["build"]))
	slices.Sort(s.ingredients)
	if service["build"] == nil {
		return
	}
	build := devc.Get[devc.Object](service, "build")
	s.members(prefix+"build.", build, containedBuild)
	s.bareNames(prefix+"build.args", build["args"])
	if build["ssh"] != nil {
		s.Variables = append(s.Variables, agentVariable)
	}
	folder := beside(dir, cmp.Or(devc.Get[string](service, "build"), devc.Get[string](build, "context")))
	s.staysInside(folder)
	s.ingredients = append(s.ingredients, s.read(ctx, beside(folder, cmp.Or(devc.Get[string](build, "dockerfile"), "Dockerfile"))))
	slices.Sort(s.ingredients)
}

// members notes those that are not contained, and those that are interpolated.
func (s *survey) members(prefix string, members devc.Object, contained []string) {
	for key, value := range members {
		switch {
		case strings.HasPrefix(key, "x-"):
		case !slices.Contains(contained, key):
			s.reaching(prefix+key, value)
		case len(interpolated(string(value))) == 0:
		case key == "image" || key == "build": // an image brings settings along
			s.reaching(prefix+key, value)
		default:
			s.filledIn(prefix+key, value)
		}
	}
}

func (s *survey) reaching(name string, value json.RawMessage) {
	s.steered += len(interpolated(string(value)))
	s.filledIn(name, value)
}

func (s *survey) filledIn(name string, value json.RawMessage) {
	s.Variables = append(s.Variables, interpolated(string(value))...)
	s.each(name, value, true)
}

// bareNames notes the variables that are listed without a value, and so get the host's.
func (s *survey) bareNames(name string, value json.RawMessage) {
	var list []string
	var table devc.Object
	_, _ = json.Unmarshal(value, &list), json.Unmarshal(value, &table) // it is one or the other
	for variable, given := range table {
		if string(given) == "null" {
			list = append(list, variable)
		}
	}
	s.takes(name, list)
}

// pathsIn reads a path, an object that has one under key, or a list of either.
func pathsIn(value json.RawMessage, key string) []string {
	var one string
	var object devc.Object
	var items []json.RawMessage
	switch {
	case json.Unmarshal(value, &one) == nil:
		return []string{one}
	case json.Unmarshal(value, &object) == nil:
		return pathsIn(object[key], key)
	case json.Unmarshal(value, &items) != nil:
		return nil
	}
	var paths []string
	for _, item := range items {
		paths = append(paths, pathsIn(item, key)...)
	}
	return paths
}

// beside turns a path that a compose file names into one within the source,
// where ${PWD} is. A variable with a default is taken to have it.
func beside(dir, name string) string {
	projectFolder := regexp.MustCompile(`^\$(PWD|\{PWD\})(/|$)`)
	withDefault := regexp.MustCompile(`\$\{\w+:?-([^${}]*)\}`)
	name = withDefault.ReplaceAllString(name, "$1")
	if start := projectFolder.FindString(name); start != "" {
		return path.Clean("./" + name[len(start):])
	}
	if path.IsAbs(name) || strings.HasPrefix(name, "$") || strings.HasPrefix(name, "~") {
		return name
	}
	return path.Join(dir, name)
}
