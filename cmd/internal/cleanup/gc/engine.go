package gc

import (
	"context"
	"maps"
	"slices"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/image"
	"fr/devc"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// sweepEngines sweeps the operator's engine, if it is installed, and each other one that a workspace was made on.
func (s Sweep) sweepEngines(ctx context.Context) (rows []Row) {
	engines, err := s.inventory.Engines()
	if err != nil {
		rows = append(rows, warning(err))
	}
	if _, err := runner.Find(s.Operator.Engine.Program()); err == nil {
		current, err := s.Operator.Engine.Pin(ctx)
		if err != nil { // the sweep of that engine reports it
			current = s.Operator.Engine
		}
		if !slices.Contains(engines, current) {
			engines = append(engines, current)
		}
	}
	for _, engine := range engines {
		rows = append(rows, s.sweepEngine(ctx, engine)...)
	}
	return rows
}

// sweepEngine removes what abandoned workspaces have left in an engine, and the images that no workspace needs.
func (s Sweep) sweepEngine(ctx context.Context, engine devc.Engine) []Row {
	rows, err := s.sweepOrphans(ctx, engine)
	for _, home := range s.Operator.Home.Names() {
		if err == nil && !s.OnlyHere {
			var found []Row
			found, err = s.sweepImages(ctx, image.Store{Engine: engine, Home: home})
			rows = append(rows, found...)
		}
	}
	if err != nil {
		rows = append(rows, warning(err))
	}
	return rows
}

func (s Sweep) sweepOrphans(ctx context.Context, engine devc.Engine) (rows []Row, _ error) {
	groups, err := s.inventory.On(ctx, engine)
	if err != nil {
		return nil, err
	}
	runtimes, err := s.Operator.Home.Runtimes()
	owners := map[string]state.Locator{}
	for _, runtime := range runtimes {
		beingRemoved := s.Detached && s.now.Sub(safefs.ModTime(string(runtime))) < detachedGrace
		owner, left := container.LeftBy(runtime)
		if left && !beingRemoved && state.WorktreeID(owner.Worktree) == runtime.ID() && s.isOn(ctx, engine, runtime) {
			owners[runtime.ID()] = owner
		}
	}
	for id, group := range groups {
		owners[id] = group.Owner()
	}
	for _, id := range slices.Sorted(maps.Keys(owners)) {
		owner := owners[id]
		if s.recorded[id] || !s.isAbandoned(owner) {
			continue
		}
		row := Row{Worktree: owner.Worktree, Branch: owner.Branch, Verdict: Orphan, Detail: "a container without a worktree or a record"}
		if len(groups[id]) == 0 {
			row.Detail = "the networks and volumes of a container that is gone"
		}
		p := s.Operator.ProjectAt(owner.GitCommonDir).On(engine)
		orphan := container.Container{Project: p, Worktree: p.WorktreeAt(owner.Worktree), Branch: owner.Branch, Owner: orphanOwner(row)}
		rows = append(rows, s.act(row, Reaped, func() error { return orphan.RemoveOrphan(ctx) }))
	}
	return rows, err
}

// isOn reports whether the workspace with that runtime folder uses an engine.
func (s Sweep) isOn(ctx context.Context, engine devc.Engine, runtime state.Runtime) bool {
	own, err := container.EngineOf(s.Operator, runtime)
	if err == nil && own != engine {
		own, err = own.Pin(ctx)
	}
	return err == nil && own == engine
}

func (s Sweep) sweepImages(ctx context.Context, images image.Store) (rows []Row, _ error) {
	unused, err := images.Unused(ctx, s.now, func(id string) bool {
		present, err := safefs.Exists(string(images.Home.RuntimeOf(id)))
		return present || err != nil
	})
	for _, found := range unused {
		row := Row{Verdict: DanglingImage, Detail: found.Reference()}
		rows = append(rows, s.act(row, Removed, func() error { return images.Expire(ctx, found, s.now) }))
	}
	return rows, err
}

// orphanOwner presents a workspace that is gone in its container's messages.
type orphanOwner Row

func (o orphanOwner) Name() string { return o.Worktree }

func (orphanOwner) Remedy(container.Action) string { return "fr gc" }
