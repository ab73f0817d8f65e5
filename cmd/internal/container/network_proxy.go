package container

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/network"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// This file makes the closed network and its proxy. The proxy is a container of the group, and so stops and goes with the others.

// confined are the options of each container that runs the proxy's program.
var confined = []string{"--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable"}

// taskLine returns the command that runs one of the proxy's tasks.
func taskLine[T network.Service | network.Probe | string](task network.Task, settings T) []string {
	text, _ := json.Marshal(settings) // all of these encode
	return []string{network.ProgramPath, string(task), string(text)}
}

// Proxy returns the proxy's container, and reports whether it exists.
func (g Group) Proxy() (devc.Container, bool) {
	i := slices.IndexFunc(g, isProxy)
	if i < 0 {
		return devc.Container{}, false
	}
	return g[i], true
}

func isProxy(member devc.Container) bool { return role(member.Labels[roleKey]) == proxy }

// WithoutProxy returns the containers that the profile describes.
func (g Group) WithoutProxy() Group { return slices.DeleteFunc(slices.Clone(g), isProxy) }

func (c Container) proxyName() string { return c.composeProject() + "-proxy" }

// removeNetworks is for a workspace whose containers are gone. Docker may still count the proxy as attached, and then keeps the network.
func (c Container) removeNetworks(ctx context.Context, names []string) error {
	if slices.Contains(names, c.networkName()) {
		_ = c.Project.Engine.Disconnect(ctx, c.networkName(), c.proxyName()) // it usually is not
	}
	return c.Project.Engine.RemoveNetworks(ctx, names...)
}

// createProxy makes the network and the proxy, starts it, and checks both. No other container of the workspace exists yet.
func (p *plan) createProxy(ctx context.Context, mustClose bool) error {
	hosts, err := p.updateList(ctx, func(own *ownPolicy) { own.Closed = own.Closed || mustClose })
	if err != nil {
		return err
	}
	p.Project.Log.Noticef("the network is %s", Closure{Closed: true, Hosts: hosts})
	engine, project := p.Project.Engine, devc.Label{Key: devc.ComposeProjectLabel, Value: p.composeProject()}
	earlier, err := engine.Networks(ctx, project)
	if err != nil {
		return err
	}
	earlier = slices.DeleteFunc(earlier, func(name string) bool { return name != p.networkName() })
	if err := p.removeNetworks(ctx, earlier); err != nil { // it may be what failed the last check
		return p.notClosed(err)
	}
	if err := engine.CreateInternalNetwork(ctx, p.networkName(), project); err != nil {
		return p.notClosed(err)
	}
	closed, err := engine.InspectNetwork(ctx, p.networkName())
	if err != nil {
		return err
	}
	p.proxy.Subnet, _ = closed.IPv4()
	options := append(slices.Clip(confined), "--name="+p.proxyName(), "--network="+devc.DefaultNetwork, "--user=65534:65534",
		"--restart=on-failure", "--memory=256m", "--sysctl=net.ipv4.ip_forward=0",
		"--log-driver=json-file", "--log-opt=max-size=5m", "--log-opt=max-file=2",
		"--mount="+devc.Bind(p.Worktree.Runtime().File(listFolder), network.ListFolder).ReadOnly().String())
	for _, label := range p.labels(proxy) {
		options = append(options, "--label="+label.String())
	}
	for _, forward := range p.proxy.Forwards {
		port := strconv.Itoa(forward.Port)
		options = append(options, "--publish="+ports.Address+":"+port+":"+port+map[bool]string{true: "/udp"}[forward.UDP])
	}
	id, err := engine.Create(ctx, options, p.state.Network.ProxyImage, taskLine(network.ServeTask, p.proxy)...)
	if err == nil {
		err = engine.Connect(ctx, p.networkName(), id, network.ProxyHost)
	}
	if err != nil {
		return p.notClosed(err)
	}
	group := Group{{ID: id, State: devc.Created, Labels: map[string]string{roleKey: string(proxy)}}}
	return p.stopUnlessClosed(ctx, p.startAndCheck(ctx, closed, group))
}

// startProxy starts the proxy if need be, and checks the network, with the containers that the group has. It stops them all if the check
// fails. For an open network it does nothing.
func (c Container) startProxy(ctx context.Context, saved containerState, group Group) error {
	if saved.Network == nil {
		return nil
	}
	if _, err := c.AllowedHosts(ctx); err != nil { // the operator's settings may have changed
		return err
	}
	closed, err := c.Project.Engine.InspectNetwork(ctx, c.networkName())
	if err == nil {
		err = c.startAndCheck(ctx, closed, group)
	}
	return c.stopUnlessClosed(ctx, err)
}

func (c Container) startAndCheck(ctx context.Context, closed devc.Network, group Group) error {
	server, exists := group.Proxy()
	if !exists {
		return errNoProxy
	}
	// An engine that restarts makes its bridges anew, and so the filter is set at each start.
	if main, _ := group.Primary(); main.State != devc.Running || server.State != devc.Running {
		details, err := c.Project.Engine.Inspect(ctx, server.ID)
		if err != nil {
			return err
		}
		sealed := make(chan error, 1)
		go func() {
			options := append(slices.Clip(confined), "--network=host", "--userns=host", "--cap-add=NET_ADMIN")
			sealed <- c.Project.Engine.RunOnce(ctx, options, details.Image, taskLine(network.SealTask, closed.Bridge())...)
		}()
		if err := errors.Join(c.Project.Engine.Start(ctx, server.ID), <-sealed); err != nil {
			return err
		}
	}
	return c.checkClosed(ctx, closed, group, true)
}

// stopUnlessClosed returns nil if the check has passed. Otherwise it kills the containers, so that the next command checks again.
func (c Container) stopUnlessClosed(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	saved, group, err := c.stateAndGroup(ctx)
	if err == nil {
		_, err = c.stopGroup(ctx, &saved, group, true)
	}
	if err != nil {
		failure = errors.Join(failure, fmt.Errorf("stop the containers: %w", err))
	}
	return c.notClosed(failure)
}

func (c Container) notClosed(cause error) error {
	return refusal.New(refusal.NotClosed, "the network of %s could not be closed, so nothing runs there", c.Owner.Name()).Because(cause).
		Then("fix that cause; `%s` makes the containers and their proxy anew", c.Owner.Remedy(Rebuild))
}
