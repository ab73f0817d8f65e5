package gc

import (
	"context"
	"maps"
	"slices"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/image"
	"fr/state"
	"fr/state/safefs"
)

// sweepEngine removes what abandoned workspaces have left in the engine, and the images that no workspace needs.
func (s Sweep) sweepEngine(ctx context.Context) []Row {
	rows, err := s.sweepOrphans(ctx)
	for _, home := range s.Operator.Home.Names() {
		if err == nil && !s.OnlyHere {
			var found []Row
			found, err = s.sweepImages(ctx, home)
			rows = append(rows, found...)
		}
	}
	if err != nil {
		rows = append(rows, warning(err))
	}
	return rows
}

func (s Sweep) sweepOrphans(ctx context.Context) (rows []Row, _ error) {
	groups, err := s.inventory()
	if err != nil {
		return nil, err
	}
	runtimes, err := s.Operator.Home.Runtimes()
	owners := map[string]state.Locator{}
	for _, runtime := range runtimes {
		beingRemoved := s.Detached && s.now.Sub(safefs.ModTime(string(runtime))) < detachedGrace
		if owner, left := container.LeftBy(runtime); left && !beingRemoved && state.WorktreeID(owner.Worktree) == runtime.ID() {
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
		p := s.Operator.ProjectAt(owner.GitCommonDir)
		orphan := container.Container{Project: p, Worktree: p.WorktreeAt(owner.Worktree), Branch: owner.Branch, Owner: orphanOwner(row)}
		rows = append(rows, s.act(row, Reaped, func() error { return orphan.RemoveOrphan(ctx) }))
	}
	return rows, err
}

func (s Sweep) sweepImages(ctx context.Context, home state.Home) (rows []Row, _ error) {
	images := image.Store{Engine: s.Operator.Engine, Home: home}
	unused, err := images.Unused(ctx, s.now, func(id string) bool {
		present, err := safefs.Exists(string(home.RuntimeOf(id)))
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

func (orphanOwner) Remedy(container.Action) string { return "fr isolation gc" }
