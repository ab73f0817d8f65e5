package container

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// stack is the shape of a compose profile. Compose resolves the profile's files
// into one, which fr changes so that no two workspaces share a name or a port.
type stack struct {
	*plan
	project image.Project
	main    string
	// starts is the services that Compose will start.
	starts map[string]bool
}

func (s *stack) services() map[string]devc.Object { return s.project.Stack.Services }

func (s *stack) gather(ctx context.Context) (err error) {
	s.project.Name, s.main = s.composeProject(), s.profile.Config.Service
	if s.project.Compose, err = s.Project.Engine.FindCompose(ctx); err != nil {
		return refusal.New(refusal.ToolMissing, "profile %s needs Docker Compose, which was not found", s.profile.Name).
			Then("install Docker's compose plugin")
	}
	var files []string
	inSource := s.vars
	inSource.LocalFolder = s.profile.Source.Root
	for _, file := range inSource.ExpandAll(s.profile.Config.ComposeFiles) {
		files = append(files, s.profile.Path(file))
	}
	if s.project.Stack, err = s.project.Compose.Resolve(ctx, s.Record.Worktree, s.project.Name, files); err != nil {
		return err
	}
	for _, port := range append(s.profile.Config.Ports, devc.Port{Service: s.main}) {
		if port.Service != "" && s.services()[port.Service] == nil {
			return refusal.New(refusal.BadProfile, "profile %s names the service %q, and its compose files have only:", s.profile.Name, port.Service).
				Listing(slices.Sorted(maps.Keys(s.services()))...).Then("correct %s", s.memo.Config)
		}
	}
	s.starts = s.project.Stack.Started(s.main, s.profile.Config.RunServices)
	for _, port := range s.profile.Config.Ports {
		s.want(cmp.Or(port.Service, s.main), port)
	}
	for _, name := range slices.Sorted(maps.Keys(s.services())) {
		if err := s.gatherService(name); err != nil {
			return err
		}
	}
	return s.gatherShared()
}

func (s *stack) gatherService(name string) error {
	service := s.services()[name]
	s.exposure.Privileged = s.exposure.Privileged || devc.Get[bool](service, "privileged")
	for _, port := range devc.Get[[]devc.ServicePort](service, "ports") {
		s.want(name, devc.Port{Number: port.Target, Protocol: strings.TrimPrefix(port.Protocol, "tcp")})
	}
	if fixed := devc.Get[string](service, "container_name"); fixed != "" {
		s.Project.Notes.Noticef("service %s gets a name of its own, since %s could be only one workspace's; the other services still reach it by that", name, fixed)
		addAlias(service, fixed)
	}
	service.Delete("ports", "container_name")

	var volumes []devc.Object
	var binds mountSet
	for _, volume := range devc.Get[[]devc.Object](service, "volumes") {
		source, target := devc.Get[string](volume, "source"), devc.Get[string](volume, "target")
		mount := devc.Mount{"target=" + target}
		if devc.Get[string](volume, "type") == "bind" {
			source, target, keep, err := s.rebind(source, target)
			if err != nil {
				return err
			} else if !keep {
				continue
			}
			devc.Set(volume, "source", source)
			devc.Set(volume, "target", target)
			mount = devc.Bind(source, target)
		}
		volumes, binds = append(volumes, volume), append(binds, mount)
	}
	r, added := sibling, mountSet{}
	if name == s.main {
		// The CLI would make a read-only mount writable, so Compose gets them directly.
		own, err := s.ownMounts(s.listedMounts())
		if err != nil {
			return err
		}
		r, added = primary, own
	}
	for _, mount := range append(added, s.complete(slices.Concat(binds, added), r)...) {
		volumes = slices.DeleteFunc(volumes, func(volume devc.Object) bool { return devc.Get[string](volume, "target") == mount.Target() })
		volumes = append(volumes, s.volumeOf(mount))
	}
	if len(volumes) > 0 {
		devc.Set(service, "volumes", volumes)
	}
	devc.AddLabels(service, append(s.labels(r), s.id()))
	return nil
}

func (s *stack) volumeOf(mount devc.Mount) devc.Object {
	volume := devc.Object{}
	devc.Set(volume, "type", mount.Type())
	devc.Set(volume, "target", mount.Target())
	devc.Set(volume, "read_only", mount.IsReadOnly())
	if source := mount.Source(); source != "" {
		devc.Set(volume, "source", source)
		if mount.Type() == "volume" && s.project.Stack.Volumes[source] == nil {
			s.project.Stack.Volumes[source] = devc.Object{}
		}
	}
	return volume
}

// gatherShared gives each volume and network that is not external a name of this project's.
func (s *stack) gatherShared() error {
	resolved := s.project.Stack
	for _, section := range []map[string]devc.Object{resolved.Volumes, resolved.Networks} {
		for key, definition := range section {
			if !devc.Get[bool](definition, "external") {
				devc.Set(definition, "name", s.project.Name+"_"+key)
			}
			if device := devc.Get[map[string]string](definition, "driver_opts")["device"]; filepath.IsAbs(device) {
				if err := s.expose(device); err != nil {
					return err
				}
			}
		}
	}
	for _, definition := range slices.Concat(slices.Collect(maps.Values(resolved.Secrets)), slices.Collect(maps.Values(resolved.Configs))) {
		if file := devc.Get[string](definition, "file"); file != "" {
			if err := s.expose(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// want asks for a host port, unless the service will not run, or has no one network to publish from.
func (s *stack) want(service string, port devc.Port) {
	if port.Service = service; service == s.main {
		port.Service = ""
	}
	switch owner := s.networkOwner(service); {
	case !s.starts[service] || owner == nil:
	case devc.Replicas(owner) > 1:
		s.Project.Notes.Warnf("port %s is not forwarded, since its service has several containers", port)
	default:
		s.ports = append(s.ports, port)
	}
}

// networkOwner is the service whose network the named one uses, or nil.
func (s *stack) networkOwner(name string) devc.Object {
	mode := devc.Get[string](s.services()[name], "network_mode")
	if other, shared := strings.CutPrefix(mode, "service:"); shared {
		return s.services()[other]
	}
	if mode == "host" || mode == "none" || strings.HasPrefix(mode, "container:") {
		return nil
	}
	return s.services()[name]
}

func addAlias(service devc.Object, alias string) {
	networks := devc.Get[map[string]devc.Object](service, "networks")
	for name, network := range networks {
		if network == nil {
			network = devc.Object{}
		}
		devc.Set(network, "aliases", append(devc.Get[[]string](network, "aliases"), alias))
		networks[name] = network
	}
	if networks != nil {
		devc.Set(service, "networks", networks)
	}
}

func (s *stack) build(ctx context.Context, builder *image.Builder) (string, error) {
	if err := builder.ForServices(ctx, s.project, s.starts); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(s.services())) {
		if s.starts[name] && name != s.main {
			if err := s.nameVolumes(ctx, builder, name); err != nil {
				return "", err
			}
		}
	}
	main := s.services()[s.main]
	s.pullOptions = pullOptionsOf(main)
	return builder.ForProfile(ctx, s.profile, s.vars, devc.Get[string](main, "image"), devc.Get[string](main, "user"))
}

func (s *stack) finish(name string) error {
	main := s.services()[s.main]
	image.Use(main, name)
	environment := devc.Get[devc.Object](main, "environment")
	if environment == nil {
		environment = devc.Object{}
	}
	if environment["GIT_CONFIG_COUNT"] == nil {
		for _, entry := range s.gitEnv {
			key, value, _ := strings.Cut(entry, "=")
			devc.Set(environment, key, value)
		}
	}
	devc.Set(main, "environment", environment)
	for _, lease := range s.leases {
		owner := s.networkOwner(cmp.Or(lease.Service, s.main))
		devc.Set(owner, "ports", append(devc.Get[[]devc.ServicePort](owner, "ports"), devc.ServicePort{
			Target: lease.Number, Protocol: lease.Protocol, HostIP: ports.Address, Published: strconv.Itoa(lease.Host),
		}))
	}
	// It may hold values from env-files, so it lasts only until the containers exist.
	file := filepath.Join(s.scratch, "compose.json")
	s.override.Delete(image.BuildKeys...)
	s.override.Delete("mounts")
	devc.Set(s.override, "dockerComposeFile", []string{file})
	return s.project.Stack.Write(file)
}
