package container

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/network"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/runner"
)

// This file finds out whether a network is closed. An engine accepts options that it does not enforce, and anyone who can reach it can
// connect a container to another network.

var (
	errNoProxy      = errors.New("its proxy is gone")
	errProxyStopped = errors.New("its proxy has stopped")
)

// checkClosed asks the engine how the group's containers are attached. With live, the proxy also looks for the host on the network.
func (c Container) checkClosed(ctx context.Context, closed devc.Network, group Group, live bool) error {
	server, exists := group.Proxy()
	if !exists {
		return errNoProxy
	} else if !closed.Internal || closed.EnableIPv6 || closed.Driver != "bridge" {
		return fmt.Errorf("the network %s is not an internal bridge without IPv6", closed.Name)
	}
	attachments, err := c.Project.Engine.Attachments(ctx, group.ids()...)
	if err != nil {
		return err
	}
	subnet, gateway := closed.IPv4()
	probe := network.Probe{Subnet: subnet}
	for _, attachment := range attachments {
		if attachment.ID != server.ID {
			err = errors.Join(err, judgeAttachment(attachment, closed.Name, group.WithoutProxy().ids()))
		} else if outer, err := netip.ParseAddr(attachment.NetworkSettings.Networks[devc.DefaultNetwork].Gateway); err == nil {
			probe.Host = append(probe.Host, outer)
		}
	}
	if err != nil || !live {
		return err
	}
	if err = c.probeFrom(ctx, server.ID, probe, gateway); err != nil && c.hasStopped(ctx, server.ID) {
		return errProxyStopped
	}
	return err
}

// probeFrom has the proxy look for the host on the closed network, whose gateway may be invalid.
func (c Container) probeFrom(ctx context.Context, proxy string, probe network.Probe, gateway netip.Addr) error {
	if len(probe.Host) == 0 {
		return errors.New("its proxy is not on the engine's default network")
	} else if gateway.IsValid() {
		probe.Host = append(probe.Host, gateway)
	}
	command := c.Project.Engine.ExecCommand(proxy, taskLine(network.ProbeTask, probe)...)
	command.Timeout = time.Minute
	_, err := runner.Capture(ctx, command)
	if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.Cause == nil && failure.Output != "" {
		return errors.New(strings.TrimSpace(failure.Output))
	}
	return err
}

// checkStarted repeats the check once the containers run, before any command does. It stops them if it fails.
func (c Container) checkStarted(ctx context.Context, saved containerState) error {
	if saved.Network == nil {
		return nil
	}
	group, err := c.Group(ctx)
	if err != nil {
		return err
	}
	return c.stopUnlessClosed(ctx, c.inspectNetwork(ctx, group))
}

// inspectNetwork is the whole check, without a start. While no container runs, the proxy need not either.
func (c Container) inspectNetwork(ctx context.Context, group Group) error {
	closed, err := c.Project.Engine.InspectNetwork(ctx, c.networkName())
	if err != nil {
		return err
	}
	return c.checkClosed(ctx, closed, group, len(group.WithoutProxy().activeIDs()) > 0)
}

// judgeAttachment returns what is wrong with a container that should be on the closed network alone. siblings are container ids.
func judgeAttachment(a devc.Attachment, closed string, siblings []string) error {
	name, config := strings.TrimPrefix(a.Name, "/"), a.HostConfig
	isExpected := func(network string) bool { return network == closed || network == "none" }
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(a.NetworkSettings.Networks)), isExpected)
	owner, sharesNetwork := strings.CutPrefix(config.NetworkMode, "container:")
	dropsRawPackets := func(capability string) bool { return strings.HasSuffix(capability, rawPackets) || capability == "ALL" }
	switch {
	case len(others) > 0:
		return fmt.Errorf("%s is also on the network %s", name, strings.Join(others, ", "))
	case sharesNetwork && !slices.Contains(siblings, owner):
		return fmt.Errorf("%s shares the network of a container outside the workspace", name)
	case config.Privileged || slices.ContainsFunc(config.CapAdd, func(added string) bool { return !isHarmlessCapability(added) }):
		return fmt.Errorf("%s has privileges with which it could change its network", name)
	case config.NetworkMode == "none":
	case !slices.ContainsFunc(config.CapDrop, dropsRawPackets):
		return fmt.Errorf("%s may send raw packets", name)
	case !sharesNetwork && !slices.Equal(config.DNS, []string{noDNS}):
		return fmt.Errorf("%s can ask a resolver outside the workspace", name)
	}
	return nil
}

// Closure is the state of a workspace's network.
type Closure struct {
	// Closed means that the network was made closed. Fault then says why it no longer is, or why that is unknown.
	Closed bool
	Fault  error
	Hosts  []AllowedHost
}

// Closure checks the network as it is now, and starts and stops nothing. It asks the engine only about a closed one.
func (c Container) Closure(ctx context.Context) Closure {
	saved, err := c.loadState()
	if err != nil || saved.Network == nil {
		return Closure{Fault: err}
	}
	found := Closure{Closed: true}
	var group Group
	if found.Hosts, err = c.AllowedHosts(ctx); err == nil {
		group, err = c.Group(ctx)
	}
	if found.Fault = err; err == nil {
		found.Fault = c.inspectNetwork(ctx, group)
	}
	return found
}

// String completes the words "the network is".
func (c Closure) String() string {
	var list network.List
	for _, host := range c.Hosts {
		list = append(list, host.Host)
	}
	switch {
	case c.Fault != nil:
		return "not closed, or can't be checked: " + ui.OneLine(c.Fault)
	case !c.Closed:
		return "open"
	case len(list) == 0:
		return "closed"
	}
	return "closed, but for " + strings.Join(list.Strings(), ", ")
}
