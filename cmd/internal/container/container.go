// Package container runs a worktree's devcontainer: it creates, resumes, stops
// and removes it, and runs commands in it.
//
// Whatever changes a container expects the caller to hold the workspace's lock.
package container

import (
	"context"
	"errors"
	"os"
	"slices"

	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree"
	"fr/devc"
	"fr/runner"
	"fr/state"
)

// The labels on each of a workspace's containers.
const (
	workspaceKey = "fr.workspace"
	homeKey      = "fr.home"
	worktreeKey  = "fr.worktree"
	branchKey    = "fr.branch"
	repoKey      = "fr.repo"
	roleKey      = "fr.role"
)

// role tells the container that commands run in from its compose siblings.
type role string

const (
	primary role = "primary"
	sibling role = "sibling"
)

// Container is the devcontainer of one worktree, whether or not it exists.
type Container struct {
	Project  *repo.Project
	Worktree worktree.Worktree
	// Branch is "" for a detached worktree.
	Branch string
	// Profile is the name of the profile that it is made from.
	Profile string
}

func (c Container) id() devc.Label { return devc.Label{Key: workspaceKey, Value: c.Worktree.ID()} }

// GitDir is the container's git folder.
func (c Container) GitDir() gitdir.Folder {
	return gitdir.Folder{Runtime: c.Worktree.Runtime(), Repo: c.Project.Git, Branch: c.Branch}
}

// labels say whose a container is, and what part it plays.
func (c Container) labels(r role) []devc.Label {
	return []devc.Label{
		c.id(),
		{Key: homeKey, Value: c.Project.Home.Cache},
		{Key: worktreeKey, Value: c.Worktree.Dir},
		{Key: branchKey, Value: c.Branch},
		{Key: repoKey, Value: c.Project.Git.CommonDir},
		{Key: roleKey, Value: string(r)},
	}
}

// command is the fr command that applies a verb to this workspace.
func (c Container) command(verb string) string {
	return runner.Join("fr", "isolation", verb, "--branch", c.Branch)
}

// scratch returns an empty private folder, and the function that removes it.
func (c Container) scratch(name string) (string, func(), error) {
	dir := c.Worktree.Runtime().File("scratch-" + name)
	return dir, func() { _ = os.RemoveAll(dir) }, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
}

// Group is a workspace's containers, newest first.
type Group []devc.Container

// Primary is the container that commands run in.
func (g Group) Primary() (devc.Container, bool) {
	i := slices.IndexFunc(g, func(member devc.Container) bool { return role(member.Labels[roleKey]) == primary })
	if i < 0 {
		return devc.Container{}, false
	}
	return g[i], true
}

// Owner describes the workspace that a group was made for.
func (g Group) Owner() state.Locator {
	labels := g[0].Labels
	return state.Locator{GitCommonDir: labels[repoKey], Worktree: labels[worktreeKey], Branch: labels[branchKey]}
}

// ids lists the containers that are in one of the states; with none, all.
func (g Group) ids(states ...devc.State) []string {
	var ids []string
	for _, member := range g {
		if len(states) == 0 || slices.Contains(states, member.State) {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

var listedKeys = []string{workspaceKey, homeKey, worktreeKey, branchKey, repoKey, roleKey, devc.ComposeServiceLabel, devc.ComposeDependsLabel}

// Inventory returns, in one call, all containers of an fr home by workspace id.
func Inventory(ctx context.Context, operator repo.Operator) (map[string]Group, error) {
	all, err := operator.Engine.Containers(ctx, devc.Label{Key: homeKey, Value: operator.Home.Cache}, listedKeys...)
	groups := map[string]Group{}
	for _, member := range all {
		if id := member.Labels[workspaceKey]; id == state.WorktreeID(member.Labels[worktreeKey]) {
			groups[id] = append(groups[id], member)
		}
	}
	return groups, unreachable(err)
}

// Group lists the workspace's containers.
func (c Container) Group(ctx context.Context) (Group, error) {
	group, err := c.Project.Engine.Containers(ctx, c.id(), listedKeys...)
	return group, unreachable(err)
}

// Available checks for the tools that a new container needs.
func Available(ctx context.Context, engine devc.Engine) error {
	if _, err := engine.Version(ctx); err != nil {
		return unreachable(err)
	}
	_, err := runner.Find("devcontainer")
	return err
}

func unreachable(err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && (failure.Cause == nil || errors.Is(err, runner.ErrTimeout)) {
		failure.Command.Args = failure.Command.Args[:1] // the rest is a long template
		return refusal.New(refusal.NoEngine, "Docker does not answer").Because(err).
			Then("start Docker, or point DOCKER_HOST at an engine; `fr doctor` checks the set-up")
	}
	return err
}

func (c Container) images() image.Store {
	return image.Store{Engine: c.Project.Engine, Home: c.Project.Home}
}
