package container

import (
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

// composeFormat is the format of a Compose profile. Compose resolves the profile's files
// into one, which fr changes so that no two workspaces share a name or a port.
type composeFormat struct {
	*plan
	project image.Project
	// starts is the services that Compose will start.
	starts map[string]bool
}

func (f *composeFormat) services() map[string]devc.Object { return f.project.Stack.Services }

// resolveCompose has Compose read the profile's files.
func (p *plan) resolveCompose(ctx context.Context) (*composeFormat, error) {
	compose, err := p.Project.Engine.FindCompose(ctx)
	if err != nil {
		return nil, refusal.New(refusal.ToolMissing, "profile %s needs Docker Compose, which was not found", p.profile.Name).
			Then("install Docker's compose plugin")
	}
	var files []string
	inSource := p.vars
	inSource.LocalFolder = p.profile.Source.Root
	for _, file := range inSource.ExpandAll(p.profile.Config.ComposeFiles) {
		files = append(files, p.profile.Path(file))
	}
	stack, err := compose.Resolve(ctx, p.Worktree.Dir, p.composeProject(), files)
	return &composeFormat{plan: p, project: image.Project{Compose: compose, Name: p.composeProject(), Stack: stack}}, err
}

func (f *composeFormat) read() (all specs, wanted []devc.Port, err error) {
	config, names := f.profile.Config, slices.Sorted(maps.Keys(f.services()))
	for _, port := range append(config.Ports, devc.Port{Service: config.Service}) {
		if port.Service != "" && f.services()[port.Service] == nil {
			return nil, nil, refusal.New(refusal.BadProfile, "profile %s names the service %q, and its compose files have only:", f.profile.Name, port.Service).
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
	return all, wanted, f.readShared()
}

// readService also takes out of the service what only one workspace could have.
func (f *composeFormat) readService(name string) (s *spec, err error) {
	service := f.services()[name]
	s = &spec{
		service: name, role: sibling, starts: f.starts[name], replicas: devc.Replicas(service),
		network: devc.Get[string](service, "network_mode"), privileged: devc.Get[bool](service, "privileged"),
		setsGitConfig: devc.Get[devc.Object](service, "environment")[gitConfigCount] != nil,
	}
	if fixed := devc.Get[string](service, "container_name"); fixed != "" {
		f.Project.Log.Noticef("service %s gets a name of its own, since %s could be only one workspace's; the other services still reach it by that", name, fixed)
		addAlias(service, fixed)
	}
	service.Delete("ports", "container_name")
	if s.mounts, err = f.readVolumes(service); err != nil {
		return nil, err
	}
	if name == f.profile.Config.Service {
		s.role = primary
		s.listedMounts, err = f.ownMounts(f.listedMounts())
		s.mounts = append(s.mounts, s.listedMounts...)
	}
	return s, err
}

// readVolumes points a service's bind mounts at the worktree, and returns all its mounts.
func (f *composeFormat) readVolumes(service devc.Object) (mountSet, error) {
	var kept []devc.Object
	var mounts mountSet
	for _, volume := range devc.Get[[]devc.Object](service, "volumes") {
		source, target := devc.Get[string](volume, "source"), devc.Get[string](volume, "target")
		mount := devc.Mount{"target=" + target}
		if devc.Get[string](volume, "type") == "bind" {
			source, target, keep, err := f.rebind(source, target)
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

// readShared gives each volume and network that is not external a name of this project's, and notes the host files that the project uses.
func (f *composeFormat) readShared() error {
	resolved := f.project.Stack
	for _, section := range []map[string]devc.Object{resolved.Volumes, resolved.Networks} {
		for key, definition := range section {
			if !devc.Get[bool](definition, "external") {
				devc.Set(definition, "name", f.project.Name+"_"+key)
			}
			if device := devc.Get[map[string]string](definition, "driver_opts")["device"]; filepath.IsAbs(device) {
				if err := f.expose(device); err != nil {
					return err
				}
			}
		}
	}
	for _, definition := range slices.Concat(slices.Collect(maps.Values(resolved.Secrets)), slices.Collect(maps.Values(resolved.Configs))) {
		if file := devc.Get[string](definition, "file"); file != "" {
			if err := f.expose(file); err != nil {
				return err
			}
		}
	}
	return nil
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

func (f *composeFormat) build(ctx context.Context, builder *image.Builder) (string, error) {
	if err := builder.ForServices(ctx, f.project, f.starts); err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(f.services())) {
		if f.starts[name] && name != f.profile.Config.Service {
			if err := f.nameVolumes(ctx, builder, name); err != nil {
				return "", err
			}
		}
	}
	main := f.services()[f.profile.Config.Service]
	f.pullOptions = pullOptionsOf(main)
	return builder.ForProfile(ctx, f.profile, f.vars, devc.Get[string](main, "image"), devc.Get[string](main, "user"))
}

func (f *composeFormat) render(all specs, primaryImage string) error {
	for _, s := range all {
		f.renderService(s)
	}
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
	// Compose gets the listed mounts too, because the devcontainer CLI would make a read-only one writable.
	volumes := devc.Get[[]devc.Object](service, "volumes")
	for _, mount := range slices.Concat(s.listedMounts, s.addedMounts) {
		volumes = slices.DeleteFunc(volumes, func(volume devc.Object) bool { return devc.Get[string](volume, "target") == mount.Target() })
		volumes = append(volumes, f.volumeOf(mount))
	}
	setList(service, "volumes", volumes)
	devc.AddLabels(service, s.labels)
	if len(s.env) > 0 {
		environment := devc.Object{}
		maps.Copy(environment, devc.Get[devc.Object](service, "environment"))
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
}

// setList leaves the key out for an empty list, since Compose refuses a null.
func setList[T any](service devc.Object, key string, list []T) {
	service.Delete(key)
	if len(list) > 0 {
		devc.Set(service, key, list)
	}
}
