package container

import (
	"context"
	"strings"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/container/ports"
	"fr/devc"
)

// spec describes one container, independently of the profile's format. A format fills in the first group of fields from
// the profile, specify and publish fill in the second by fr's rules, and the format renders the result.
type spec struct {
	// service is the Compose service, or "" for a single container.
	service string
	role    role
	// starts is false for a service that Compose will not start.
	starts bool
	// network is the network mode, such as "host" or "service:db".
	network string
	// hostNames are the names by which the workspace's other containers can reach it. The first is its own.
	hostNames  []string
	replicas   int
	privileged bool
	// setsGitConfig means that the container has git settings of its own in its environment.
	setsGitConfig bool
	// mounts holds all of the profile's mounts, adapted to the worktree.
	mounts mountSet
	// listedMounts holds the mounts that come from devcontainer.json, except for -v in runArgs.
	listedMounts mountSet

	addedMounts mountSet
	labels      []devc.Label
	// env is NAME=value entries.
	env    []string
	leases []ports.Lease
	// closed means that it is to be in the workspace's closed network.
	closed bool
}

// specs describes all containers of one workspace.
type specs []*spec

// format is a way to describe containers: as arguments of `docker run`, or as a Compose project.
type format interface {
	// read returns what the profile asks for: its containers, and the ports to reach from the host.
	read() (specs, []devc.Port, error)
	// bypasses lists the settings, outside devcontainer.json, that a closed network can't have.
	bypasses() []string
	// build builds or pulls the images, and returns the name of the primary container's.
	build(ctx context.Context, builder *image.Builder) (string, error)
	// siblingImages lists the images of the other services that will start, and useImages replaces those that a template has.
	siblingImages() []string
	useImages()
	// ownVolume returns the source to mount for a new volume of the workspace's own.
	ownVolume(key string) string
	// volumeAt returns the name of the volume that a container has at a path, or "". It is for after render.
	volumeAt(s *spec, target string) string
	// render writes the specs into the configuration that the devcontainer CLI gets.
	render(all specs, primaryImage string) error
}

func (p *plan) chooseFormat(ctx context.Context) (format, error) {
	if p.profile.Config.ComposeFiles == nil {
		return &runFormat{plan: p}, nil
	}
	return p.resolveCompose(ctx)
}

// specify reads the profile's containers, and applies fr's rules to them. It needs no engine.
func (p *plan) specify(f format) (specs, error) {
	all, wanted, err := f.read()
	if err != nil {
		return nil, err
	}
	profileSetsGitConfig := devc.Get[devc.Object](p.override, "containerEnv")[gitConfigCount] != nil
	for _, s := range all {
		p.exposure.Privileged = p.exposure.Privileged || s.privileged
		s.addedMounts, s.labels = p.mountsToAdd(s.mounts, s.role), p.labels(s.role)
		if s.role == primary && !s.setsGitConfig && !profileSetsGitConfig {
			s.env = p.gitEnv
		}
	}
	for _, port := range wanted {
		p.requestPort(all, port)
	}
	return all, nil
}

// requestPort adds a port to those to lease, unless it can't be published.
func (p *plan) requestPort(all specs, port devc.Port) {
	s := all.find(port.Service)
	if s == nil {
		p.Project.Log.Warnf("port %s is not forwarded, since the profile has no such service", port)
		return
	}
	if s.role == primary {
		port.Service = ""
	}
	switch owner := all.networkOwner(s); {
	// A service that does not start, or has no network of the workspace's, can't publish a port.
	case !s.starts || owner == nil:
	case owner.replicas > 1:
		p.Project.Log.Warnf("port %s is not forwarded, since its service has several containers", port)
	default:
		p.ports = append(p.ports, port)
	}
}

// publish assigns each lease to the container that must publish it, which is the owner of the service's network.
func (all specs) publish(leases []ports.Lease) {
	for _, lease := range leases {
		owner := all.networkOwner(all.find(lease.Service))
		owner.leases = append(owner.leases, lease)
	}
}

// find returns a service's spec, or nil if there is none. The service "" means the primary container.
func (all specs) find(service string) *spec {
	for _, s := range all {
		if s.service == service || (service == "" && s.role == primary) {
			return s
		}
	}
	return nil
}

// networkOwner returns the container whose network s uses. It returns nil if s uses the host's network, no network, or
// that of a container outside the workspace. Docker can't publish a port in those cases.
func (all specs) networkOwner(s *spec) *spec {
	if other, shared := strings.CutPrefix(s.network, "service:"); shared {
		return all.find(other)
	}
	if s.network == "host" || s.network == "none" || strings.HasPrefix(s.network, "container:") {
		return nil
	}
	return s
}
