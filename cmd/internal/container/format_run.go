package container

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// runFormat is the format of a profile with an image or a Dockerfile: one container, described by arguments of `docker run`.
type runFormat struct {
	*plan
	// runArgs holds the profile's runArgs that are passed on to Docker.
	runArgs []string
	// published holds the ports that runArgs publish.
	published []devc.Port
}

func (f *runFormat) read() (_ specs, _ []devc.Port, err error) {
	config := f.profile.Config
	s := &spec{role: primary, starts: true, hostNames: []string{singleHost}}
	listed := config.Mounts
	if config.WorkspaceMount != nil {
		listed = append([]profile.Mount{*config.WorkspaceMount}, listed...)
	}
	if s.listedMounts, err = f.adaptMounts(listed...); err != nil {
		return nil, nil, err
	}
	for _, option := range devc.ParseOptions(config.RunArgs) {
		if err := f.readOption(s, option); err != nil {
			return nil, nil, err
		}
	}
	s.mounts = slices.Concat(s.listedMounts, s.mounts) // readOption added the -v mounts
	return specs{s}, append(f.published, config.Ports...), nil
}

// readOption applies one of the profile's runArgs to the spec, and passes it on to Docker unless fr replaces it.
func (f *runFormat) readOption(s *spec, option devc.Option) error {
	value := f.vars.Expand(option.Value)
	switch option.Flag {
	case devc.NameFlag:
		f.Project.Log.Noticef("the container is named %s instead of %s, because two workspaces can't share a name",
			f.composeProject(), value)
		return nil
	case devc.PublishFlag:
		published, err := devc.ParsePorts(value)
		if err != nil {
			return refusal.New(refusal.BadProfile, "runArgs of profile %s: %v", f.profile.Name, err).Then("correct %s", f.state.Config)
		}
		f.published = append(f.published, published...)
		return nil
	case devc.NetworkFlag:
		if s.network = value; f.state.Network != nil {
			return nil
		}
	case devc.EnvFileFlag:
		if !filepath.IsAbs(value) {
			value = filepath.Join(f.profile.Source.Root, value)
			option.Value = value
		}
		if adopted, err := f.adoptEnvFile(value); adopted || err != nil {
			if !slices.Contains(f.runArgs, devc.ContainerSecretsArg) {
				f.runArgs = append(f.runArgs, devc.ContainerSecretsArg)
			}
			return err
		}
		f.exposeFile(value)
	case devc.MountFlag:
		if mount, _ := devc.ParseMount(option.Value); mount != nil { // a malformed mount is passed on, and Docker reports it
			mounts, err := f.adaptMounts(profile.Mount{Mount: mount})
			s.listedMounts = append(s.listedMounts, mounts...)
			return err
		}
	case devc.VolumeFlag:
		parts := strings.SplitN(value, ":", 3)
		if len(parts) > 1 && !strings.Contains(parts[0], "/") && !strings.HasPrefix(parts[0], ".") {
			s.listedMounts = append(s.listedMounts, f.readVolumeOption(option.Value, parts))
			return nil
		} else if len(parts) > 1 {
			source, target, keep, err := f.adaptBind(parts[0], parts[1])
			if !keep || err != nil {
				return err
			}
			option.Value = strings.Join(append([]string{source, target}, parts[2:]...), ":")
			s.mounts = append(s.mounts, devc.Bind(source, target))
		}
	case devc.Other:
		if value == "--rm" || value == "--rm=true" {
			return nil // `stop` and `restart` would remove the container
		}
		s.privileged = s.privileged || value == "--privileged" || value == "--privileged=true"
		if strings.HasPrefix(value, "--platform=") {
			f.pullOptions = []string{value}
		} else if len(f.runArgs) > 0 && f.runArgs[len(f.runArgs)-1] == "--platform" {
			f.pullOptions = []string{"--platform=" + value}
		}
	case devc.EnvFlag:
		s.setsGitConfig = s.setsGitConfig || strings.HasPrefix(value+"=", gitConfigCount+"=")
	}
	f.runArgs = append(f.runArgs, option.Arg())
	return nil
}

// readVolumeOption turns the parts of a -v that names a volume into a mount. written is that option before its variables were expanded.
func (f *runFormat) readVolumeOption(written string, parts []string) devc.Mount {
	if name, _, _ := strings.Cut(written, ":"); f.vars.Expand(name) == parts[0] {
		f.noteVolume(name)
	} else {
		f.noteVolume(parts[0])
	}
	mount := devc.Mount{"type=volume", "source=" + parts[0], "target=" + parts[1]}
	for option := range strings.SplitSeq(strings.Join(parts[2:], ""), ",") {
		if field, known := map[string]string{"ro": "readonly", "nocopy": "volume-nocopy"}[option]; known {
			mount = append(mount, field)
		}
	}
	return mount
}

func (f *runFormat) bypasses() []string { return nil }

func (f *runFormat) build(ctx context.Context, builder *image.Builder) (string, error) {
	return f.buildPrimary(ctx, builder, f.vars.Expand(f.profile.Config.Image), "")
}

func (f *runFormat) siblingImages() []string { return nil }

func (f *runFormat) useImages() {}

func (f *runFormat) ownVolume(key string) string { return f.composeProject() + "_" + key }

func (f *runFormat) volumeAt(s *spec, target string) string {
	for _, mount := range slices.Concat(s.addedMounts, s.listedMounts) {
		if mount.Type() == "volume" && path.Clean(mount.Target()) == target {
			return mount.Source()
		}
	}
	return ""
}

func (f *runFormat) render(all specs, primaryImage string) error {
	s := all[0]
	if err := f.scopeVolumes(s); err != nil {
		return err
	}
	args := append(slices.Clip(f.runArgs), "--name="+f.composeProject())
	if s.closed {
		args = append(args, f.closedRunArgs(s)...)
	}
	for _, mount := range s.addedMounts {
		args = append(args, f.mountOption(mount))
	}
	for _, label := range s.labels {
		args = append(args, "--label="+label.String())
	}
	for _, entry := range s.env {
		args = append(args, "--env="+entry)
	}
	for _, lease := range s.leases {
		publish := fmt.Sprintf("--publish=%s:%d:%d/%s", ports.Address, lease.Host, lease.Number, lease.Protocol)
		args = append(args, strings.TrimSuffix(publish, "/")) // the protocol is "" for TCP
	}
	// The profile's own mounts stay in "mounts", where they replace an image's mounts of the same target.
	mounts := []string{}
	for _, mount := range s.listedMounts {
		mounts = append(mounts, mount.String())
	}
	devc.Set(f.override, "mounts", mounts)
	devc.Set(f.override, "runArgs", args)
	devc.Set(f.override, "workspaceMount", "")
	f.override.Delete(image.BuildKeys...)
	devc.Set(f.override, "image", primaryImage)
	return nil
}

// mountOption returns the run argument for one of fr's own bind mounts. Only -v can relabel, and it has no way to quote a colon.
func (f *runFormat) mountOption(mount devc.Mount) string {
	if !f.relabel || strings.Contains(mount.Source()+mount.Target(), ":") {
		return "--mount=" + mount.String()
	} else if mount.IsReadOnly() {
		return "--volume=" + mount.Source() + ":" + mount.Target() + ":z,ro"
	}
	return "--volume=" + mount.Source() + ":" + mount.Target() + ":z"
}
