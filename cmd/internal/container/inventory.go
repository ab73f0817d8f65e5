package container

import (
	"context"
	"slices"
	"sync"

	"fr/cmd/internal/kube"
	"fr/cmd/internal/repo"
	"fr/devc"
	"fr/state"
	"fr/state/safefs"
)

// Inventory lists the containers of an fr home, and asks each engine only once. It is safe for concurrent use.
type Inventory struct {
	Operator repo.Operator

	// lists maps an engine to the function that returns its result.
	lists sync.Map
	// sets does the same for a cluster's client.
	sets sync.Map
}

// On returns the containers that one engine has, by workspace id.
func (i *Inventory) On(ctx context.Context, engine devc.Engine) (map[string]Group, error) {
	list, _ := i.lists.LoadOrStore(engine, sync.OnceValues(func() (map[string]Group, error) { return i.list(ctx, engine) }))
	return list.(func() (map[string]Group, error))()
}

func (i *Inventory) list(ctx context.Context, engine devc.Engine) (map[string]Group, error) {
	all, err := engine.Containers(ctx, devc.Label{Key: homeKey}, listedKeys...)
	groups := map[string]Group{}
	for _, member := range all {
		id, home := member.Labels[workspaceKey], safefs.RealPath(member.Labels[homeKey]) // the home may have been moved
		if home == i.Operator.Home.Cache && id == state.WorktreeID(member.Labels[worktreeKey]) {
			groups[id] = append(groups[id], member)
		}
	}
	return groups, explainEngineError(engine, err)
}

// Of returns the containers of the workspace with that runtime folder, from its own engine.
func (i *Inventory) Of(ctx context.Context, runtime state.Runtime) (Group, error) {
	engine, err := EngineOf(i.Operator, runtime)
	if err != nil {
		return nil, err
	}
	groups, err := i.On(ctx, engine)
	return groups[runtime.ID()], err
}

// Engines returns the engines that the home's workspaces and recoveries were made on.
func (i *Inventory) Engines() ([]devc.Engine, error) {
	runtimes, err := i.Operator.Home.Runtimes()
	var engines []devc.Engine
	for _, runtime := range runtimes {
		// A file that can't be read is reported with its workspace.
		if engine, err := EngineOf(i.Operator, runtime); err == nil && engine != i.Operator.Engine && !slices.Contains(engines, engine) {
			engines = append(engines, engine)
		}
	}
	return engines, err
}

// SetAt returns a workspace's stateful set, or nil if there is none.
func (i *Inventory) SetAt(ctx context.Context, place state.Cluster) (*kube.SetState, error) {
	client := kube.At(place)
	list, _ := i.sets.LoadOrStore(client, sync.OnceValues(func() ([]kube.SetState, error) {
		return client.Sets(ctx, homeLabel(i.Operator.Home))
	}))
	sets, err := list.(func() ([]kube.SetState, error))()
	if found := slices.IndexFunc(sets, func(set kube.SetState) bool { return set.Metadata.Name == place.Object }); found >= 0 {
		return &sets[found], nil
	}
	return nil, err
}
