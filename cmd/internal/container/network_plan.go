package container

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/network"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// This file has what a closed network changes in the description of a workspace's containers.

const (
	// noDNS is the resolver of a container in a closed network. Nothing listens there, so the engine answers only for siblings.
	noDNS = "127.0.0.1"
	// rawPackets is the capability with which a container could write its own packets, whatever its routes are.
	rawPackets = "NET_RAW"
	// singleHost is the name by which the proxy knows a container that is no Compose service.
	singleHost = "fr-workspace"
	// closedKey is the network's key in a Compose file.
	closedKey = "fr-closed"
)

// networkName is the name of the workspace's closed network.
func (c Container) networkName() string { return c.composeProject() + "_" + closedKey }

// chooseNetwork decides whether the network is closed, and checks that the profile's policy is approved.
func (p *plan) chooseNetwork(ctx context.Context, consent approval.Approval, mustClose bool) error {
	own, err := p.ownPolicy()
	if err != nil {
		return err
	}
	before := approval.NetworkHistory{ClosedByOperator: mustClose || own.Closed || p.access.Network.Closed}
	if saved, err := p.loadState(); err != nil {
		return err
	} else if saved.Network != nil {
		before.Container.Closed, before.Container.Allow = true, saved.Network.Allow
	}
	if before.ClosedByOperator || p.profile.Network.Closed {
		p.state.Network = &closedNetwork{Allow: p.profile.Network.Allow}
		if p.Project.Engine.IsPodman() {
			return refusal.New(refusal.NotClosed, "the network of %s must be closed, and fr can close one only on Docker", p.Owner.Name()).
				Then("run `%s`, set `engine: docker` in your settings, and run the command again", p.Owner.Remedy(Down))
		}
		found := bypassesInArgs(p.variables(p.state).ExpandAll(p.profile.Config.RunArgs))
		if err := p.refuseBypasses(append(found, bypassesIn("devcontainer.json", p.override)...)...); err != nil {
			return err
		}
	}
	return consent.CheckNetwork(ctx, p.profile, p.reach, before)
}

// closeSpecs puts the containers in the closed network, gives them the proxy's variables, and hands their ports to the proxy.
func (p *plan) closeSpecs(all specs) {
	for _, s := range all {
		p.proxy.Peers = append(p.proxy.Peers, s.hostNames...)
	}
	p.proxy.Peers = slices.Compact(slices.Sorted(slices.Values(p.proxy.Peers)))
	address := "http://" + network.ProxyHost + ":" + strconv.Itoa(network.ProxyPort)
	direct := strings.Join(append([]string{"localhost", "127.0.0.1", "::1", network.ProxyHost}, p.proxy.Peers...), ",")
	variables := map[string]string{
		"HTTP_PROXY": address, "http_proxy": address, "HTTPS_PROXY": address, "https_proxy": address, "NO_PROXY": direct,
		"no_proxy":           direct,
		"NODE_USE_ENV_PROXY": "1", "YARN_HTTP_PROXY": address, "YARN_HTTPS_PROXY": address,
	}
	names := slices.Sorted(maps.Keys(variables))
	for _, s := range all {
		s.closed, s.env = true, slices.Clip(s.env)
		for _, name := range names {
			s.env = append(s.env, name+"="+variables[name])
		}
		for _, lease := range s.leases {
			to := s.hostNames[0] + ":" + strconv.Itoa(lease.Number)
			p.proxy.Forwards = append(p.proxy.Forwards, network.Forward{Port: lease.Host, UDP: lease.Protocol == "udp", To: to})
		}
		s.leases = nil
	}
	for _, key := range []string{"containerEnv", "remoteEnv"} { // the profile's own proxy could not be reached
		if env := devc.Get[devc.Object](p.override, key); len(env.Only(names...)) > 0 {
			env.Delete(names...)
			devc.Set(p.override, key, env)
		}
	}
	p.state.Remote.Env = p.state.Remote.Env.Clone()
	p.state.Remote.Env.Delete(names...)
}

// closedRunArgs returns the run arguments that put a single container in the closed network. It gets no restart policy, by which the
// engine would start it after a reboot, before fr has checked the network.
func (p *plan) closedRunArgs(s *spec) []string {
	if s.network == "none" {
		return []string{"--network=none"}
	}
	return []string{
		"--network=" + p.networkName(), "--network-alias=" + singleHost, "--dns=" + noDNS, "--cap-drop=" + rawPackets, "--restart=no",
	}
}

// hostNamesOf returns the names by which its siblings can reach a Compose service, with its own first.
func hostNamesOf(name string, service devc.Object) []string {
	names := []string{name}
	for _, attachment := range devc.Get[map[string]devc.Object](service, "networks") {
		names = append(names, devc.Get[[]string](attachment, "aliases")...)
	}
	if own := devc.Get[string](service, "hostname"); own != "" {
		names = append(names, own)
	}
	return names
}

// closeService does the same for a Compose service, and takes it off all its other networks.
func (f *composeFormat) closeService(s *spec) {
	service := f.services()[s.service]
	if dropped := devc.Get[[]string](service, "cap_drop"); !slices.Contains(dropped, rawPackets) {
		devc.Set(service, "cap_drop", append(dropped, rawPackets))
	}
	deploy := devc.Get[devc.Object](service, "deploy")
	restarts := !slices.Contains([]string{"", "no"}, devc.Get[string](service, "restart")) || deploy["restart_policy"] != nil
	if s.starts && restarts {
		f.Project.Log.Noticef("service %s gets no restart policy, because in a closed network only fr may start it", s.service)
	}
	if service.Delete("restart"); deploy != nil {
		deploy.Delete("restart_policy")
		devc.Set(service, "deploy", deploy)
	}
	if !isDefaultNetwork(s.network) { // it has no network, or a sibling's
		return
	}
	service.Delete("network_mode")
	devc.Set(service, "dns", []string{noDNS})
	aliases := slices.Compact(slices.Sorted(slices.Values(s.hostNames)))
	devc.Set(service, "networks", map[string]map[string][]string{closedKey: {"aliases": aliases}})
	definition := devc.Object{}
	devc.Set(definition, "name", f.networkName())
	devc.Set(definition, "external", true)
	clear(f.project.Stack.Networks)
	f.project.Stack.Networks[closedKey] = definition
}
