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

// composeFormat is the format of a Compose profile. Compose merges the profile's files into one, which fr edits so that
// no two workspaces share a name or a port.
type composeFormat struct {
	*plan
	project image.Project
	// starts holds the services that Compose will start.
	starts map[string]bool
	// shared names the volumes that are not this workspace's own.
	shared []string
}

func (f *composeFormat) services() map[string]devc.Object { return f.project.Stack.Services }

// resolveCompose has Compose read the profile's files.
func (p *plan) resolveCompose(ctx context.Context) (*composeFormat, error) {
	compose, err := p.Project.Engine.FindCompose(ctx)
	if err != nil {
		return nil, refusal.New(refusal.ToolMissing, "profile %s needs Docker Compose, which was not found", p.profile.Name).
			Then("install Docker Compose, so that `%s compose version` works", p.Project.Engine.Program())
	}
	var files []string
	inSource := p.vars
	inSource.LocalFolder = p.profile.Source.Root
	for _, file := range inSource.ExpandAll(p.profile.Config.ComposeFiles) {
		files = append(files, p.profile.HostPath(file))
	}
	stack, err := compose.Resolve(ctx, p.Worktree.Dir, p.composeProject(), files)
	return &composeFormat{plan: p, project: image.Project{Compose: compose, Name: p.composeProject(), Stack: stack}}, err
}

func (f *composeFormat) read() (all specs, wanted []devc.Port, err error) {
	config, names := f.profile.Config, slices.Sorted(maps.Keys(f.services()))
	for _, port := range append(config.Ports, devc.Port{Service: config.Service}) {
		if port.Service != "" && f.services()[port.Service] == nil {
			return nil, nil, refusal.New(refusal.BadProfile,
				"profile %s names the service %q, but its compose files define only:", f.profile.Name, port.Service).
				Listing(names...).Then("correct %s", f.state.Config)
		}
	}
	f.starts = f.project.Stack.Started(config.Service, config.RunServices)
	wanted = slices.Clone(config.Ports)
	for _, name := range names {
		for _, port := range devc.Get[[]devc.ServicePort](f.services()[name], "ports") {
			wanted = append(wanted, devc.Port{Service: name, Number: port.Target, Protocol: strings.TrimPrefix(port.Protocol, "tcp")})
		}
		s, err := f.readService(name)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, s)
	}
	return all, wanted, f.readTopLevel()
}

// readService returns a service's spec. It removes the service's host ports and container name, which two workspaces
// can't share.
func (f *composeFormat) readService(name string) (s *spec, err error) {
	service := f.services()[name]
	s = &spec{
		service: name, role: sibling, starts: f.starts[name], replicas: devc.Replicas(service),
		network: devc.Get[string](service, "network_mode"), privileged: devc.Get[bool](service, "privileged"),
		setsGitConfig: devc.Get[devc.Object](service, "environment")[gitConfigCount] != nil,
	}
	if fixed := devc.Get[string](service, "container_name"); fixed != "" {
		f.Project.Log.Noticef("service %s does not get the container name %s, because two workspaces can't share a name; "+
			"the other services can still use it as a host name", name, fixed)
		addAlias(service, fixed)
	}
	service.Delete("ports", "container_name")
	s.hostNames = hostNamesOf(name, service)
	if s.mounts, err = f.readVolumes(service); err != nil {
		return nil, err
	}
	if name == f.profile.Config.Service {
		s.role = primary
		s.listedMounts, err = f.adaptMounts(f.profile.Config.Mounts...)
		s.mounts = append(s.mounts, s.listedMounts...)
	}
	return s, err
}

// readVolumes adapts a service's bind mounts to the worktree, and returns all of its mounts.
func (f *composeFormat) readVolumes(service devc.Object) (mountSet, error) {
	var kept []devc.Object
	var mounts mountSet
	for _, volume := range devc.Get[[]devc.Object](service, "volumes") {
		source, target := devc.Get[string](volume, "source"), devc.Get[string](volume, "target")
		mount := devc.Mount{"target=" + target}
		if devc.Get[string](volume, "type") == "bind" {
			source, target, keep, err := f.adaptBind(source, target)
			if err != nil {
				return nil, err
			} else if !keep {
				continue
			}
			devc.Set(volume, "source", source)
			devc.Set(volume, "target", target)
			mount = devc.Bind(source, target)
		}
		kept, mounts = append(kept, volume), append(mounts, mount)
	}
	setList(service, "volumes", kept)
	return mounts, nil
}

// readTopLevel handles the top-level sections of the Compose file. It gives each network that is not
// external a name within this project, and adds the host paths that the sections use to the exposure.
func (f *composeFormat) readTopLevel() error {
	resolved := f.project.Stack
	for key, definition := range resolved.Networks {
		if !devc.Get[bool](definition, "external") {
			devc.Set(definition, "name", f.project.Name+"_"+key)
		}
	}
	for key, definition := range resolved.Volumes {
		f.scopeVolume(key, key, definition)
		if device := devc.Get[map[string]string](definition, "driver_opts")["device"]; filepath.IsAbs(device) {
			if err := f.exposePath(device); err != nil {
				return err
			}
		}
	}
	for _, definition := range slices.AppendSeq(slices.Collect(maps.Values(resolved.Secrets)), maps.Values(resolved.Configs)) {
		if file := devc.Get[string](definition, "file"); file != "" {
			if err := f.exposePath(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// addAlias makes a service reachable under another name on each of its networks.
func addAlias(service devc.Object, alias string) {
	networks := devc.Get[map[string]devc.Object](service, "networks")
	for name, network := range networks {
		networks[name] = network.Clone()
		devc.Set(networks[name], "aliases", append(devc.Get[[]string](network, "aliases"), alias))
	}
	if networks != nil {
		devc.Set(service, "networks", networks)
	}
}

func (f *composeFormat) bypasses() []string { return bypassesInStack(f.project.Stack, f.starts) }

func (f *composeFormat) build(ctx context.Context, builder *image.Builder) (string, error) {
	if err := builder.ForServices(ctx, f.project, f.starts); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(f.services())) {
		recordRules(f.services()[name])
		if f.starts[name] && name != f.profile.Config.Service {
			if err := f.nameVolumes(ctx, builder, name); err != nil {
				return "", err
			}
		}
	}
	main := f.services()[f.profile.Config.Service]
	f.pullOptions = pullOptionsOf(main)
	name, err := f.buildPrimary(ctx, builder, devc.Get[string](main, "image"), devc.Get[string](main, "user"))
	if err != nil {
		return "", err
	}
	return name, f.keepOperatorID(ctx, builder, name)
}

func (f *composeFormat) siblingImages() (names []string) {
	for _, service := range slices.Sorted(maps.Keys(f.starts)) {
		if service != f.profile.Config.Service {
			names = append(names, devc.Get[string](f.services()[service], "image"))
		}
	}
	return names
}

func (f *composeFormat) useImages() {
	for key, name := range f.from.Images {
		if service := f.services()[cmp.Or(key, f.profile.Config.Service)]; service != nil {
			image.Use(service, name)
			if signal := f.from.StopSignals[key]; signal != "" && service["stop_signal"] == nil {
				devc.Set(service, "stop_signal", signal)
			}
		}
	}
}

func (f *composeFormat) render(all specs, primaryImage string) error {
	for _, s := range all {
		f.renderService(s)
	}
	f.reportShared(slices.Sorted(slices.Values(f.shared)))
	image.Use(f.services()[f.profile.Config.Service], primaryImage)
	// The file may hold values from env-files, so it is kept only until the containers exist.
	file := filepath.Join(f.scratch, "compose.json")
	f.override.Delete(image.BuildKeys...)
	f.override.Delete("mounts")
	devc.Set(f.override, "dockerComposeFile", []string{file})
	return f.project.Stack.Write(file)
}

func (f *composeFormat) renderService(s *spec) {
	service := f.services()[s.service]
	// The mounts from devcontainer.json go into the Compose file too, because the devcontainer CLI would make a
	// read-only mount writable.
	volumes := devc.Get[[]devc.Object](service, "volumes")
	for i, mount := range slices.Concat(s.listedMounts, s.addedMounts) {
		volumes = slices.DeleteFunc(volumes, func(volume devc.Object) bool { return devc.Get[string](volume, "target") == mount.Target() })
		volume := f.volumeOf(mount)
		if f.relabel && i >= len(s.listedMounts) {
			devc.Set(volume, "bind", map[string]string{"selinux": "z"})
		}
		volumes = append(volumes, volume)
	}
	setList(service, "volumes", volumes)
	devc.AddLabels(service, s.labels)
	if len(s.env) > 0 {
		environment := devc.Get[devc.Object](service, "environment").Clone()
		for _, entry := range s.env {
			name, value, _ := strings.Cut(entry, "=")
			devc.Set(environment, name, value)
		}
		devc.Set(service, "environment", environment)
	}
	var published []devc.ServicePort
	for _, lease := range s.leases {
		published = append(published, devc.ServicePort{
			Target: lease.Number, Protocol: lease.Protocol, HostIP: ports.Address, Published: strconv.Itoa(lease.Host),
		})
	}
	setList(service, "ports", published)
	if s.closed {
		f.closeService(s)
	}
}

// setList sets a key to a list, or removes the key if the list is empty, because Compose rejects null.
func setList[T any](service devc.Object, key string, list []T) {
	service.Delete(key)
	if len(list) > 0 {
		devc.Set(service, key, list)
	}
}
