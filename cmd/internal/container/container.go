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
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree"
	"fr/devc"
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

// role distinguishes the primary container, in which commands run, from its siblings in a Compose project, and from the
// proxy of a closed network.
type role string

const (
	primary role = "primary"
	sibling role = "sibling"
	proxy   role = "proxy"
)

// Container is the devcontainer of one worktree, whether or not it exists. Call OnOwnEngine before any other method.
type Container struct {
	Project  *repo.Project
	Worktree worktree.Worktree
	// Branch is "" for a detached worktree.
	Branch string
	// Profile is the name of the profile that the container is created from.
	Profile string
	Owner   Owner
	// Inherits counts the containers that the devcontainer CLI labelled with the worktree's path as the workspace's.
	// Older tools made those.
	Inherits bool

	// IsPod means that it is on a cluster. Only its files on the host can then be used without OnCluster.
	IsPod bool

	// remote starts the commands in a pod, while there is a connection to it.
	remote devc.Starter
	// engineErr says why the container's engine is unknown.
	engineErr error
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

// The actions are named after the fr commands that do them for a workspace.
const (
	Restart Action = "restart"
	Rebuild Action = "rebuild"
	Down    Action = "down"
	Up      Action = "up"
	Forward Action = "forward"
)

// idLabel is the label by which fr and the devcontainer CLI find the workspace's containers.
func (c Container) idLabel() devc.Label { return devc.Label{Key: workspaceKey, Value: c.Worktree.ID()} }

// GitDir is the container's git folder.
func (c Container) GitDir() gitdir.Folder {
	folder := gitdir.Folder{Worktree: c.Worktree, Branch: c.Branch, Log: c.Project.Log}
	if c.IsPod {
		folder.Remote = disconnected{}
	} else {
		folder.Reclaim = c.reclaimGitDir
	}
	return folder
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

// Group lists the workspace's containers.
func (c Container) Group(ctx context.Context) (Group, error) {
	if c.engineErr != nil {
		return nil, c.engineErr
	}
	group, err := c.Project.Engine.Containers(ctx, c.idLabel(), listedKeys...)
	if err == nil && c.Inherits {
		var inherited Group
		inherited, err = c.inherited(ctx)
		group = append(group, inherited...)
	}
	return group, c.explainOwnEngineError(err)
}

func (c Container) images() image.Store {
	return image.Store{Engine: c.Project.Engine, Home: c.Project.Home}
}
