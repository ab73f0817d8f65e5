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

// These keys of a Compose file affect only its containers. Every other key counts as access to the host, so a key that
// Compose adds later needs approval too. Ports, names and image tags are safe because fr replaces them.
var (
	containedService = strings.Fields(`image command entrypoint environment working_dir user depends_on healthcheck labels
		restart tty stdin_open init expose ports hostname container_name networks links profiles platform pull_policy shm_size tmpfs
		stop_signal stop_grace_period mem_limit cpus build`)
	containedBuild = strings.Fields("context dockerfile dockerfile_inline target args labels tags")

	interpolation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\$|\$\{?([A-Za-z_]\w*)`) })
)

// interpolated lists the variables that Compose would interpolate into a text.
func interpolated(text string) []string {
	var names []string
	for _, match := range interpolation().FindAllStringSubmatch(text, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// compose surveys a Compose file whose paths are relative to dir.
func (s *survey) compose(ctx context.Context, file, dir string) {
	if s.seen[file] {
		return
	}
	s.seen[file] = true
	text := s.read(ctx, file)
	variablesBefore, interpolationsBefore := len(s.Variables), s.hostInterpolations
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
	if len(s.Variables) > variablesBefore {
		s.dotenv(ctx, path.Join(dir, ".env"), s.hostInterpolations > interpolationsBefore)
	}
}

// dotenv surveys a file from which Compose interpolates variables. Its content needs approval only if affectsHost is
// set, which means that a setting with access to the host uses a variable.
func (s *survey) dotenv(ctx context.Context, file string, affectsHost bool) {
	if _, found := s.source.Digest(ctx, file); !found {
		return
	}
	s.composeEnvFile(ctx, file)
	if affectsHost {
		s.addDigest(ctx, file, file+" fills in variables")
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
			s.addHostSetting(prefix+key, value)
			for _, file := range pathsIn(value, "path") {
				s.compose(ctx, composePath(dir, file), path.Dir(composePath(dir, file)))
			}
			for _, entry := range devc.Get[[]json.RawMessage](document, key) {
				if entry[0] == '{' {
					for _, file := range pathsIn(entry, "env_file") {
						s.dotenv(ctx, composePath(dir, file), true)
					}
				}
			}
		default:
			for name, definition := range devc.Get[devc.Object](document, key) {
				s.addHostSetting(prefix+key+"."+name, definition)
				var source struct{ File, Environment string }
				if json.Unmarshal(definition, &source) == nil && source.File != "" {
					s.checkInside(composePath(dir, source.File))
				} else if source.Environment != "" {
					s.Variables = append(s.Variables, source.Environment)
				}
			}
		}
	}
}

func (s *survey) service(ctx context.Context, prefix, dir string, service devc.Object) {
	s.addComposeMembers(prefix, service, containedService)
	s.addBareNames(prefix+"environment", service["environment"])
	for _, file := range pathsIn(service["env_file"], "path") {
		s.EnvFiles = append(s.EnvFiles, composePath(dir, file))
		s.composeEnvFile(ctx, composePath(dir, file))
	}
	if file := devc.Get[string](devc.Get[devc.Object](service, "extends"), "file"); file != "" {
		s.compose(ctx, composePath(dir, file), path.Dir(composePath(dir, file)))
	}
	s.imageInputs = append(s.imageInputs, prefix+string(service["image"])+string(service["build"]))
	if service["build"] != nil {
		s.serviceBuild(ctx, prefix, dir, service)
	}
	slices.Sort(s.imageInputs) // services are visited in random order
}

func (s *survey) serviceBuild(ctx context.Context, prefix, dir string, service devc.Object) {
	build := devc.Get[devc.Object](service, "build")
	s.addComposeMembers(prefix+"build.", build, containedBuild)
	s.addBareNames(prefix+"build.args", build["args"])
	if build["ssh"] != nil {
		s.Variables = append(s.Variables, agentVariable)
	}
	folder := composePath(dir, cmp.Or(devc.Get[string](service, "build"), devc.Get[string](build, "context")))
	s.checkInside(folder)
	s.imageInputs = append(s.imageInputs, s.read(ctx, composePath(folder, cmp.Or(devc.Get[string](build, "dockerfile"), "Dockerfile"))))
}

// addComposeMembers adds the members whose keys are not in contained, and the members that use a variable.
func (s *survey) addComposeMembers(prefix string, members devc.Object, contained []string) {
	for key, value := range members {
		switch {
		case strings.HasPrefix(key, "x-"):
		case !slices.Contains(contained, key):
			s.addHostSetting(prefix+key, value)
		case len(interpolated(string(value))) == 0:
		case key == "image" || key == "build": // the variable could select an image whose metadata asks for privileges
			s.addHostSetting(prefix+key, value)
		default:
			s.addInterpolated(prefix+key, value)
		}
	}
}

// addHostSetting adds a setting that gives access to the host.
func (s *survey) addHostSetting(name string, value json.RawMessage) {
	s.hostInterpolations += len(interpolated(string(value)))
	s.addInterpolated(name, value)
}

// addInterpolated adds a setting, and the host variables that it uses.
func (s *survey) addInterpolated(name string, value json.RawMessage) {
	s.Variables = append(s.Variables, interpolated(string(value))...)
	s.addUnlessEmpty(name, value, true)
}

// addBareNames adds the variables that are listed without a value, and so get their value from the host.
func (s *survey) addBareNames(name string, value json.RawMessage) {
	var list []string
	var table devc.Object
	_, _ = json.Unmarshal(value, &list), json.Unmarshal(value, &table) // the value is either a list or a map
	for variable, given := range table {
		if string(given) == "null" {
			list = append(list, variable)
		}
	}
	s.addHostVariables(name, list)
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

// composePath turns a path in a Compose file into one relative to the profile's source, which is also what ${PWD}
// means. It assumes that a variable with a default has that value.
func composePath(dir, name string) string {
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
