package container

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// single is the shape of a profile with an image or a Dockerfile.
type single struct {
	*plan
	runArgs []string
	// mounts go in the override's own list; inArgs are among runArgs already.
	mounts, inArgs mountSet
	sharesNetwork  bool
}

func (s *single) gather(context.Context) (err error) {
	config := s.profile.Config
	listed := s.listedMounts()
	if config.WorkspaceMount != nil {
		listed = slices.Insert(listed, 0, config.WorkspaceMount.Mount)
	}
	if s.mounts, err = s.ownMounts(listed); err != nil {
		return err
	}
	for _, option := range devc.ParseOptions(config.RunArgs) {
		if err := s.take(option); err != nil {
			return err
		}
	}
	for _, port := range config.Ports {
		if port.Service != "" {
			s.Project.Notes.Warnf("port %s is not forwarded, since the profile has no such service", port)
		} else {
			s.ports = append(s.ports, port)
		}
	}
	if s.sharesNetwork { // Docker can't publish from someone else's network
		s.ports = nil
	}
	return nil
}

// take passes on one of the profile's runArgs, or what stands for it in a workspace.
func (s *single) take(option devc.Option) (err error) {
	value := s.vars.Expand(option.Value)
	switch option.Flag {
	case devc.NameFlag:
		s.Project.Notes.Noticef("the container is named %s, since %s could be only one workspace's", s.composeProject(), value)
		return nil
	case devc.PublishFlag:
		ports, err := devc.ParsePorts(value)
		if s.ports = append(s.ports, ports...); err != nil {
			return refusal.New(refusal.BadProfile, "runArgs of profile %s: %v", s.profile.Name, err).Then("correct %s", s.memo.Config)
		}
		return nil
	case devc.NetworkFlag:
		s.sharesNetwork = value == "host" || value == "none" || strings.HasPrefix(value, "container:")
	case devc.EnvFileFlag:
		if !filepath.IsAbs(value) {
			value = filepath.Join(s.profile.Source.Root, value)
			option.Value = value
		}
		if adopted, err := s.adoptEnvFile(value); adopted || err != nil {
			if !slices.Contains(s.runArgs, devc.ContainerSecretsArg) {
				s.runArgs = append(s.runArgs, devc.ContainerSecretsArg)
			}
			return err
		}
		s.exposeFile(value)
	case devc.MountFlag:
		mount, _ := devc.ParseMount(option.Value) // Docker reports a broken one
		mounts, err := s.ownMounts([]devc.Mount{mount})
		if s.mounts = append(s.mounts, mounts...); mount != nil {
			return err
		}
	case devc.VolumeFlag:
		if parts := strings.SplitN(value, ":", 3); len(parts) > 1 && strings.ContainsAny(parts[0], "/.") {
			var keep bool
			if parts[0], parts[1], keep, err = s.rebind(parts[0], parts[1]); !keep || err != nil {
				return err
			}
			option.Value, s.inArgs = strings.Join(parts, ":"), append(s.inArgs, devc.Bind(parts[0], parts[1]))
		}
	case devc.Other, devc.EnvFlag:
		if option.Flag == devc.Other && (value == "--rm" || value == "--rm=true") {
			return nil // `stop` and `restart` would remove the container
		}
		s.exposure.Privileged = s.exposure.Privileged || value == "--privileged" || value == "--privileged=true"
		if strings.HasPrefix(value, "--platform=") {
			s.pullOptions = []string{value}
		}
	}
	s.runArgs = append(s.runArgs, option.Arg())
	return nil
}

func (s *single) build(ctx context.Context, builder *image.Builder) (string, error) {
	return builder.ForProfile(ctx, s.profile, s.vars, s.vars.Expand(s.profile.Config.Image), "")
}

func (s *single) finish(name string) error {
	args := append(slices.Clip(s.runArgs), "--name="+s.composeProject())
	for _, mount := range s.complete(slices.Concat(s.mounts, s.inArgs), primary) {
		args = append(args, "--mount="+mount.String())
	}
	// The profile's own stay in "mounts", where they replace an image's of the same target.
	mounts := []string{}
	for _, mount := range s.mounts {
		mounts = append(mounts, mount.String())
	}
	for _, label := range s.labels(primary) {
		args = append(args, "--label="+label.String())
	}
	for _, entry := range s.gitEnv {
		args = append(args, "--env="+entry)
	}
	for _, lease := range s.leases {
		args = append(args, "--publish="+publication(lease))
	}
	s.override.Delete(image.BuildKeys...)
	devc.Set(s.override, "mounts", mounts)
	devc.Set(s.override, "image", name)
	devc.Set(s.override, "runArgs", args)
	devc.Set(s.override, "workspaceMount", "")
	return nil
}
