package devc

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"fr/runner"
)

// ComposeProjectLabel names the Compose project that a container, network or volume belongs to.
const ComposeProjectLabel = "com.docker.compose.project"

// ComposeServiceLabel names the service that a container runs.
const ComposeServiceLabel = "com.docker.compose.service"

// ComposeDependsLabel lists the dependencies of a container's service, as comma-separated service:condition:restart
// entries.
const ComposeDependsLabel = "com.docker.compose.depends_on"

// Compose is an installed Docker Compose.
type Compose struct {
	Version string
	argv    []string
	engine  Engine
}

// FindCompose looks for the Compose plugin and then for the standalone program, as the devcontainer CLI does.
func (e Engine) FindCompose(ctx context.Context) (Compose, error) {
	var err error
	for _, command := range [][]string{{e.Program(), "compose"}, {e.standaloneCompose()}} {
		var out runner.Output
		out, err = runner.Capture(ctx, runner.Command{
			Name: command[0], Args: append(command[1:], "version", "--short"), Dir: "/", Env: e.environ(), Timeout: queryTimeout,
		})
		if err == nil {
			return Compose{Version: strings.TrimSpace(string(out.Stdout)), argv: command, engine: e}, nil
		}
	}
	return Compose{}, err
}

func (e Engine) standaloneCompose() string { return e.Program() + "-compose" }

// Stack is a Compose project as `compose config` prints it: merged from all of its files, in the long syntax, with
// absolute paths and interpolated variables.
type Stack struct {
	Services, Volumes, Networks, Secrets, Configs map[string]Object
	whole                                         Object
}

// ServicePort is a port that a service publishes.
type ServicePort struct {
	Target    int    `json:"target"`
	Protocol  string `json:"protocol,omitempty"`
	HostIP    string `json:"host_ip,omitempty"`
	Published string `json:"published,omitempty"`
}

// Resolve reads a project's files, with dir as the working folder. A service keeps its "profiles" key only if
// COMPOSE_PROFILES does not activate it.
func (c Compose) Resolve(ctx context.Context, dir, project string, files []string) (Stack, error) {
	ask := func(args ...string) (runner.Output, error) {
		command := c.projectCommand(dir, project, files, args...)
		command.Timeout = queryTimeout
		return runner.Capture(ctx, command)
	}
	out, err := ask("--profile", "*", "config", "--format", "json")
	if err != nil {
		return Stack{}, err
	}
	var whole Object
	// Compose prints its result so that it can be read again, with each $ doubled.
	if err := json.Unmarshal([]byte(strings.ReplaceAll(string(out.Stdout), "$$", "$")), &whole); err != nil {
		return Stack{}, fmt.Errorf("read the output of compose config: %w", err)
	}
	section := func(key string) map[string]Object {
		entries := map[string]Object{}
		for name, entry := range Get[map[string]Object](whole, key) {
			entries[name] = entry.Clone() // an entry may be null
		}
		return entries
	}
	services := section("services")
	if slices.ContainsFunc(slices.Collect(maps.Values(services)), isOptional) {
		// COMPOSE_PROFILES may be set in a .env file, which Compose won't find next to the file that Write makes. So
		// ask now which services are active, and make those unconditional.
		if out, err = ask("config", "--services"); err != nil {
			return Stack{}, err
		}
		for name := range strings.FieldsSeq(string(out.Stdout)) {
			services[name].Delete("profiles")
		}
	}
	return Stack{
		Services: services, Volumes: section("volumes"), Networks: section("networks"),
		Secrets: section("secrets"), Configs: section("configs"), whole: whole,
	}, nil
}

func isOptional(service Object) bool { return service["profiles"] != nil }

// Started returns the services that run for a devcontainer: main, the chosen services, and their dependencies. If none
// are chosen, every service in an active Compose profile runs.
func (s Stack) Started(main string, chosen []string) map[string]bool {
	started := map[string]bool{}
	var start func(name string)
	start = func(name string) {
		if !started[name] {
			started[name] = true
			for needed := range Get[Object](s.Services[name], "depends_on") {
				start(needed)
			}
		}
	}
	for name, service := range s.Services {
		if name == main || slices.Contains(chosen, name) || (len(chosen) == 0 && !isOptional(service)) {
			start(name)
		}
	}
	return started
}

// Replicas is how many containers a service asks for, or 0 if it does not say.
func Replicas(service Object) int {
	return max(Get[int](service, "scale"), Get[int](Get[Object](service, "deploy"), "replicas"))
}

// Write saves the stack as one Compose file. Only the owner can read it, because it may hold values from env-files.
func (s Stack) Write(path string) error {
	Set(s.whole, "services", s.Services)
	Set(s.whole, "volumes", s.Volumes)
	Set(s.whole, "networks", s.Networks)
	data, err := json.MarshalIndent(s.whole, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.ReplaceAll(string(data), "$", "$$")), 0o600)
}

// Build builds the image of one service.
func (c Compose) Build(ctx context.Context, file, project, service string, noCache bool, log io.Writer) error {
	args := []string{"--profile", "*", "build"}
	if noCache {
		args = append(args, "--no-cache")
	}
	build := c.projectCommand("/", project, []string{file}, append(args, "--", service)...)
	return c.engine.repeatIfLayerLost(log, func(log io.Writer) error { return runner.Stream(ctx, build, log, log) })
}

func (c Compose) projectCommand(dir, project string, files []string, args ...string) runner.Command {
	flags := slices.Clone(c.argv[1:])
	for _, file := range files {
		flags = append(flags, "--file", file)
	}
	flags = append(flags, "--project-name", project)
	// A file that reads ${PWD} means the project's folder, not wherever fr was started.
	return runner.Command{Name: c.argv[0], Args: append(flags, args...), Dir: dir, Env: c.engine.environ().With("PWD=" + dir)}
}

// AddLabels adds to the labels of a service, a build, a volume or a network.
func AddLabels(o Object, labels []Label) {
	all := map[string]string{}
	maps.Copy(all, Get[map[string]string](o, "labels"))
	for _, label := range labels {
		all[label.Key] = label.Value
	}
	Set(o, "labels", all)
}
