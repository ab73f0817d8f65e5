package devc

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"runtime"
	"slices"
	"strings"

	"fr/runner"
)

// DefaultNetwork is the one that a container is on unless it names another.
const DefaultNetwork = "bridge"

// Network is one of the engine's networks.
type Network struct {
	Name, ID, Driver string
	Internal         bool
	EnableIPv6       bool
	IPAM             struct {
		Config []struct{ Subnet, Gateway string }
	}
}

// Bridge returns the name of the network's interface on the engine's host.
func (n Network) Bridge() string { return fmt.Sprintf("br-%.12s", n.ID) }

// IPv4 returns the network's subnet, and the address that the engine's host has there, or would have.
func (n Network) IPv4() (subnet netip.Prefix, gateway netip.Addr) {
	for _, config := range n.IPAM.Config {
		if prefix, err := netip.ParsePrefix(config.Subnet); err == nil && prefix.Addr().Is4() {
			gateway, _ = netip.ParseAddr(config.Gateway) // not every version names one
			return prefix, gateway
		}
	}
	return subnet, gateway
}

// CreateInternalNetwork makes a bridge network with no route out, no IPv6, and no address for the engine's host.
func (e Engine) CreateInternalNetwork(ctx context.Context, name string, labels ...Label) error {
	args := []string{
		"network", "create", "--driver=bridge", "--internal", "--ipv6=false", "--opt=com.docker.network.bridge.inhibit_ipv4=true",
	}
	for _, label := range labels {
		args = append(args, "--label="+label.String())
	}
	return e.applyTo(ctx, []string{name}, args...)
}

// InspectNetwork describes a network.
func (e Engine) InspectNetwork(ctx context.Context, name string) (Network, error) {
	found, err := query[Network](ctx, e, "network", "inspect", "--format", "{{json .}}", name)
	if err == nil && len(found) != 1 {
		err = fmt.Errorf("%s described %d networks with the name %s", e.Program(), len(found), name)
	}
	if err != nil {
		return Network{}, err
	}
	return found[0], nil
}

// Connect puts a container on a further network, where the others know it by that alias.
func (e Engine) Connect(ctx context.Context, network, container, alias string) error {
	return e.applyTo(ctx, []string{network, container}, "network", "connect", "--alias", alias)
}

// Disconnect takes a container off a network, even one that no longer exists.
func (e Engine) Disconnect(ctx context.Context, network, container string) error {
	return e.applyTo(ctx, []string{network, container}, "network", "disconnect", "--force")
}

// Attachment is what a container's network is, and what the container may do to it.
type Attachment struct {
	ID, Name   string
	HostConfig struct {
		NetworkMode     string
		DNS             []string
		CapAdd, CapDrop []string
		Privileged      bool
	}
	NetworkSettings struct {
		Networks map[string]struct{ Gateway string }
	}
}

// Attachments describes the networks of containers, in one call.
func (e Engine) Attachments(ctx context.Context, ids ...string) ([]Attachment, error) {
	return query[Attachment](ctx, e, append([]string{"container", "inspect", "--format", "{{json .}}"}, ids...)...)
}

// Import makes an image for this machine's architecture from a tar archive.
func (e Engine) Import(ctx context.Context, name string, archive io.Reader, labels []Label) error {
	args := []string{"import", "--platform=linux/" + runtime.GOARCH}
	for _, label := range labels {
		args = append(args, change("LABEL", label.Key, label.Value))
	}
	command := e.command(changeTimeout, append(args, "-", name)...)
	command.Stdin = archive
	_, err := runner.Capture(ctx, command)
	return err
}

// Create makes a container, and returns its id. options are those of `docker create`.
func (e Engine) Create(ctx context.Context, options []string, image string, command ...string) (string, error) {
	out, err := e.run(ctx, changeTimeout, slices.Concat([]string{"create"}, options, []string{image}, command)...)
	return strings.TrimSpace(out), err
}

// ExecCommand returns the call that runs a program in a container, with stdin, and without a shell.
func (e Engine) ExecCommand(id string, command ...string) runner.Command {
	return e.command(0, append([]string{"exec", "--interactive", id}, command...)...)
}
