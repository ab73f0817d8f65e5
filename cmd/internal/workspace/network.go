package workspace

import (
	"context"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container"
	"fr/cmd/internal/network"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
)

// Network is the kind of network that a workspace was made with.
type Network string

// A workspace without a container has an open network.
const (
	OpenNetwork   Network = "open"
	ClosedNetwork Network = "closed"
)

// Network does not ask the engine. Closure does.
func (w Workspace) Network() Network {
	if w.hasContainer() {
		if closed, _ := w.container().HasClosedNetwork(); closed { // one that is not known to be closed does not count as that
			return ClosedNetwork
		}
	}
	return OpenNetwork
}

// Closure checks the network as it is now. It reports false if the workspace has no container of fr's on this machine.
func (w Workspace) Closure(ctx context.Context) (container.Closure, bool) {
	if !w.hasContainer() || w.isOnCluster() {
		return container.Closure{}, false
	}
	return w.container().Closure(ctx), true
}

// NetworkLog returns what the workspace's proxy has allowed and denied.
func (w Workspace) NetworkLog(ctx context.Context) ([]container.Traffic, error) {
	if err := w.checkHasNetwork(); err != nil {
		return nil, err
	}
	return w.container().NetworkLog(ctx)
}

// AllowedHosts returns the hosts that its closed network lets out.
func (w Workspace) AllowedHosts(ctx context.Context) ([]container.AllowedHost, error) {
	return w.Allow(ctx, nil, false)
}

// Allow adds hosts to those, or removes them, and returns all that are left.
func (w Workspace) Allow(ctx context.Context, hosts network.List, remove bool) ([]container.AllowedHost, error) {
	if err := w.checkHasNetwork(); err != nil {
		return nil, err
	}
	return w.container().Allow(ctx, hosts, remove)
}

func (w Workspace) checkHasNetwork() error {
	if !w.hasContainer() {
		return refusal.New(refusal.NetworkOpen, "the workspace of %s has no container of fr's, so its network is open", w.Record.Branch).
			Then("use a workspace in devcontainer mode")
	}
	return w.CheckOwner()
}

// warnIfPolicyIsVoid tells the user of a workspace without a container that a network policy does nothing there.
func (w Workspace) warnIfPolicyIsVoid(ctx context.Context) {
	if w.hasContainer() {
		return
	}
	// A file that can't be read is reported by the commands that need it.
	ofOperator, _ := config.LoadSettings(w.Project.Home)
	ofProfiles, _ := profile.InFolder(w.Record.Worktree).Settings(ctx)
	if ofOperator.For(w.Record.RepoRoot).Network.Closed || ofProfiles.NetworkOf(ofProfiles.Default).Closed {
		w.Project.Log.Warnf("the network policy does not apply to %s, which has no container of fr's; its network is open", w.Record.Branch)
	}
}
