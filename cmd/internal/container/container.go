// Package container runs a worktree's devcontainer: it creates, resumes, stops and removes it, and runs commands in it.
//
// The caller must hold the workspace's lock while it calls a method that changes a container.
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
	"fr/state/safefs"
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

// role distinguishes the primary container, in which commands run, from its siblings in a Compose project.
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
	// Profile is the name of the profile that the container is created from.
	Profile string
	Owner   Owner
}

// Owner is what a container belongs to, such as a workspace or a recovery, as messages present it.
type Owner interface {
	// Name completes the words "the container of".
	Name() string
	// Remedy returns the fr command that does that to the container.
	Remedy(Action) string
}

// Action is something that a message may advise the user to do to a container.
type Action string

// The actions are named after the `fr isolation` commands that do them for a workspace.
const (
	Restart Action = "restart"
	Rebuild Action = "rebuild"
	Down    Action = "down"
)

// idLabel is the label by which fr and the devcontainer CLI find the workspace's containers.
func (c Container) idLabel() devc.Label { return devc.Label{Key: workspaceKey, Value: c.Worktree.ID()} }

// GitDir is the container's git folder.
func (c Container) GitDir() gitdir.Folder {
	return gitdir.Folder{Worktree: c.Worktree, Branch: c.Branch, Log: c.Project.Log, Reclaim: c.reclaimGitDir}
}

// labels returns the labels that identify a container's workspace and its role there.
func (c Container) labels(r role) []devc.Label {
	return []devc.Label{
		c.idLabel(),
		{Key: homeKey, Value: c.Project.Home.Cache},
		{Key: worktreeKey, Value: c.Worktree.MadeAt()},
		{Key: branchKey, Value: c.Branch},
		{Key: repoKey, Value: c.Project.Git.CommonDir},
		{Key: roleKey, Value: string(r)},
	}
}

// scratchDir returns an empty private folder, and a function that removes it.
func (c Container) scratchDir(name string) (string, func(), error) {
	dir := c.Worktree.Runtime().File("scratch-" + name)
	return dir, func() { _ = os.RemoveAll(dir) }, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700))
}

// Group is a workspace's containers, newest first.
type Group []devc.Container

// Primary returns the container in which commands run, and reports whether it exists.
func (g Group) Primary() (devc.Container, bool) {
	i := slices.IndexFunc(g, func(member devc.Container) bool { return role(member.Labels[roleKey]) == primary })
	if i < 0 {
		return devc.Container{}, false
	}
	return g[i], true
}

// Owner describes the workspace that the group was created for. The group must not be empty.
func (g Group) Owner() state.Locator {
	labels := g[0].Labels
	return state.Locator{GitCommonDir: labels[repoKey], Worktree: labels[worktreeKey], Branch: labels[branchKey]}
}

// ids returns the ids of the containers that are in one of the states, or of all containers if no state is given.
func (g Group) ids(states ...devc.State) []string {
	var ids []string
	for _, member := range g {
		if len(states) == 0 || slices.Contains(states, member.State) {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

// activeIDs returns the ids of the containers that a stop would affect.
func (g Group) activeIDs() []string { return g.ids(devc.Running, devc.Paused, devc.Restarting) }

// listedKeys are the labels that are read when containers are listed.
var listedKeys = []string{
	workspaceKey, homeKey, worktreeKey, branchKey, repoKey, roleKey, replacesKey, devc.ComposeServiceLabel, devc.ComposeDependsLabel,
	serviceRulesKey,
}

// Inventory returns all containers of an fr home, by workspace id. It calls the engine once.
func Inventory(ctx context.Context, operator repo.Operator) (map[string]Group, error) {
	all, err := operator.Engine.Containers(ctx, devc.Label{Key: homeKey}, listedKeys...)
	groups := map[string]Group{}
	for _, member := range all {
		id, home := member.Labels[workspaceKey], safefs.RealPath(member.Labels[homeKey]) // the home may have been moved
		if home == operator.Home.Cache && id == state.WorktreeID(member.Labels[worktreeKey]) {
			groups[id] = append(groups[id], member)
		}
	}
	return groups, explainEngineError(err)
}

// Group lists the workspace's containers.
func (c Container) Group(ctx context.Context) (Group, error) {
	group, err := c.Project.Engine.Containers(ctx, c.idLabel(), listedKeys...)
	return group, explainEngineError(err)
}

// Available checks that the engine answers and that the devcontainer CLI is installed.
func Available(ctx context.Context, engine devc.Engine) error {
	if _, err := engine.Version(ctx); err != nil {
		return explainEngineError(err)
	}
	_, err := runner.Find("devcontainer")
	return err
}

// explainEngineError turns a query that the engine rejected or did not answer in time into a refusal. It returns any
// other error unchanged.
func explainEngineError(err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && (failure.Cause == nil || errors.Is(err, runner.ErrTimeout)) {
		failure.Command.Args = failure.Command.Args[:1] // the other arguments are mostly a long --format template
		return refusal.New(refusal.NoEngine, "Docker does not answer").Because(err).
			Then("start Docker, or point DOCKER_HOST at an engine; `fr doctor` checks the set-up")
	}
	return err
}

func (c Container) images() image.Store {
	return image.Store{Engine: c.Project.Engine, Home: c.Project.Home}
}
