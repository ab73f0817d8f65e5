package container

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/template"
	"fr/cmd/internal/network"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/state"
	"fr/state/safefs"
)

// This file decides whether a workspace's network is closed, and keeps the list of hosts that its proxy reads.

// These are in the runtime folder.
const (
	// ownPolicyFile holds the ownPolicy, which outlives the containers.
	ownPolicyFile = "network.json"
	// listFolder is mounted in the proxy.
	listFolder = "proxy"
)

// ownPolicy is what the operator has set for this workspace alone.
type ownPolicy struct {
	// Closed means that the network is closed whatever the profile says, because an agent has run inside.
	Closed bool         `json:"closed"`
	Allow  network.List `json:"allow"`
}

// closedNetwork is the part of the container state that only a container with a closed network has.
type closedNetwork struct {
	// Allow is the profile's list, as it was approved.
	Allow      network.List `json:"allow"`
	ProxyImage string       `json:"proxy_image"`
	// HostVariables names those that the profile and its image take from the host.
	HostVariables []string `json:"host_variables"`
}

func (c Container) ownPolicy() (ownPolicy, error) {
	own, err := state.ReadDocument[ownPolicy](c.Worktree.Runtime().File(ownPolicyFile))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged {
		return own, refusal.New(refusal.DamagedRecord, "%v", err).Then("delete that file, and repeat your `fr network allow`")
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return own, err
}

func (c Container) operatorPolicy(ctx context.Context) (config.Network, error) {
	settings, err := config.LoadSettings(c.Project.Home)
	if err != nil {
		return config.Network{}, err
	}
	root, err := c.Project.Root(ctx)
	return settings.For(root).Network, err
}

// checkStillOpen refuses a container with an open network, if a policy has come to apply since it was made.
func (c Container) checkStillOpen(ctx context.Context, saved containerState, ofProfile config.Network) error {
	if saved.Network != nil {
		return nil
	}
	if ofOperator, _ := c.operatorPolicy(ctx); !ofOperator.With(ofProfile).Closed { // settings that can't be read stop only a creation
		return nil
	}
	return refusal.New(refusal.NotClosed, "a network policy applies to %s, but its container was made with an open network",
		c.Owner.Name()).
		Then("run `%s`, which keeps the worktree", c.Owner.Remedy(Rebuild))
}

// warnIfBaseIsClosed is for a container whose branch began before the profile got its policy.
func (c Container) warnIfBaseIsClosed(ctx context.Context, saved containerState) {
	base, _ := c.Project.Base(ctx) // a version that can't be read says nothing
	if settings, _ := profile.InFolder(base).Settings(ctx); saved.Network == nil && settings.NetworkOf(c.Profile).Closed {
		c.Project.Log.Warnf("the network of %s is open, although the base checkout closes that of profile %s; "+
			"bring that change into the branch, and run `%s`", c.Owner.Name(), c.Profile, c.Owner.Remedy(Rebuild))
	}
}

// CloseNetwork has each container that the workspace gets from now on made with a closed network.
func (c Container) CloseNetwork() error {
	own, err := c.ownPolicy()
	if own.Closed = true; err != nil {
		return err
	}
	return state.WriteDocument(c.Worktree.Runtime().File(ownPolicyFile), own, 0o600)
}

// keepClosed has each later container of the workspace made with a closed network too. It refuses a container whose network is open, since
// to replace that unasked would lose what is installed and running in it.
func (c Container) keepClosed(ctx context.Context, saved containerState) error {
	if saved.Network == nil {
		return refusal.New(refusal.NotClosed, "the container of %s has an open network, and only a new one can be closed", c.Owner.Name()).
			Then("add --rebuild, which keeps the worktree and the volumes, but not what else is in the container")
	}
	_, err := c.updateList(ctx, func(own *ownPolicy) { own.Closed = true })
	return err
}

// SaveNetwork notes the workspace's own policy in the template of its forks.
func (c Container) SaveNetwork(t *template.Template) error {
	own, err := c.ownPolicy()
	t.OwnClosed, t.OwnHosts = own.Closed, own.Allow
	return err
}

// InheritNetwork closes the network of a fork whose source's was closed, and lets out the hosts that were allowed for that alone.
func (c Container) InheritNetwork(t template.Template) error {
	if !t.ClosedNetwork && !t.OwnClosed {
		return nil
	}
	return state.WriteDocument(c.Worktree.Runtime().File(ownPolicyFile), ownPolicy{Closed: true, Allow: t.OwnHosts}, 0o600)
}

// LeaveNetworkToProfile is for a fork that has got its files. If only the profile or the operator's settings closed its source's network,
// and they close the fork's too, it needs no closure of its own.
func (c Container) LeaveNetworkToProfile(ctx context.Context, t template.Template) error {
	if !t.ClosedNetwork || t.OwnClosed {
		return nil
	}
	base, _ := c.Project.Base(ctx) // what can't be read closes nothing
	found, _ := c.readProfile(ctx, base)
	if ofOperator, _ := c.operatorPolicy(ctx); !ofOperator.With(found.Network).Closed {
		return nil
	}
	return state.WriteDocument(c.Worktree.Runtime().File(ownPolicyFile), ownPolicy{Allow: t.OwnHosts}, 0o600)
}

// Source says where a host was allowed.
type Source string

// The sources.
const (
	FromProfile   Source = "profile"
	FromSettings  Source = "settings"
	FromWorkspace Source = "workspace"
)

// AllowedHost is one entry of a workspace's list.
type AllowedHost struct {
	Host   network.Rule `json:"host"`
	Source Source       `json:"source"`
}

// HasClosedNetwork reports whether the container was made with a closed network. It does not ask the engine.
func (c Container) HasClosedNetwork() (bool, error) {
	saved, err := c.loadState()
	return saved.Network != nil, err
}

// AllowedHosts returns the list that the proxy keeps to.
func (c Container) AllowedHosts(ctx context.Context) ([]AllowedHost, error) {
	return c.updateList(ctx, func(*ownPolicy) {})
}

// Allow adds hosts to the workspace's own list, or removes them, and returns the whole list. The proxy's next request is judged by it.
func (c Container) Allow(ctx context.Context, hosts network.List, remove bool) ([]AllowedHost, error) {
	return c.updateList(ctx, func(own *ownPolicy) {
		own.Allow = slices.DeleteFunc(own.Allow, func(rule network.Rule) bool { return slices.Contains(hosts, rule) })
		if !remove {
			own.Allow = append(own.Allow, hosts...)
		}
	})
}

// updateList changes the workspace's own policy, and gives the proxy the hosts of all three sources. It takes a lock of its own, so that
// a host can be allowed while `up` waits for a lifecycle command.
func (c Container) updateList(ctx context.Context, change func(*ownPolicy)) ([]AllowedHost, error) {
	runtime := c.Worktree.Runtime()
	lock, err := state.LockFile(ctx, runtime.File("network.lock"), "another fr to change the list of hosts")
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	saved, err := c.closedState()
	if err != nil {
		return nil, err
	}
	own, ownErr := c.ownPolicy()
	ofOperator, err := c.operatorPolicy(ctx)
	if err := errors.Join(ownErr, err); err != nil {
		return nil, err
	}
	change(&own)
	hosts, list := []AllowedHost{}, network.List{}
	add := func(source Source, rules network.List) {
		for _, rule := range rules {
			if host := (AllowedHost{rule, source}); !slices.Contains(hosts, host) {
				hosts, list = append(hosts, host), append(list, rule)
			}
		}
	}
	add(FromProfile, saved.Network.Allow)
	add(FromSettings, ofOperator.Allow)
	add(FromWorkspace, own.Allow)
	text, _ := json.Marshal(list) // rules always encode
	if err := state.WriteDocument(runtime.File(ownPolicyFile), own, 0o600); err != nil {
		return nil, err
	}
	folder := runtime.File(listFolder)
	return hosts, errors.Join(safefs.WriteFile(filepath.Join(folder, network.ListFile), text, 0o644), os.Chmod(folder, 0o755))
}

// closedState returns the container state, and refuses a container whose network is open.
func (c Container) closedState() (containerState, error) {
	saved, err := c.loadState()
	if err == nil && saved.Phase == missing {
		err = c.noContainer()
	} else if err == nil && saved.Network == nil {
		err = refusal.New(refusal.NetworkOpen, "the network of %s is open, so it has no list of hosts and no log", c.Owner.Name()).
			Then("to close it, give profile %s `network: {allow: [HOST]}` in the profiles file, and run `%s`",
				c.Profile, c.Owner.Remedy(Rebuild))
	}
	return saved, err
}
