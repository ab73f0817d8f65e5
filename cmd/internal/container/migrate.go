package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/devc"
	"fr/state/safefs"
)

// This file moves a container that shares the repository's objects and branches, as those of the first release do, to a private git folder.
// Each of the workspace's containers is replaced by a copy, because they may refer to each other by id. A kill before the copies are
// saved in the container state leaves the old ones as they were; after it, the next command finishes.

const (
	// replacesKey labels a copy with the id of its original, and copySuffix ends its name while the original exists.
	replacesKey = "fr.replaces"
	copySuffix  = "-fr-new"
	// takenOverFile lists the anonymous volumes that the copies took over.
	takenOverFile = "volumes"
)

// markCreatedScript tells the devcontainer CLI that the create commands have run in the container that was created at $1.
const markCreatedScript = `for marker in ~/.devcontainer/.onCreateCommandMarker ~/.devcontainer/.updateContentCommandMarker \
	~/.devcontainer/.postCreateCommandMarker; do
	if [ -e "$marker" ]; then echo "$1" >"$marker"; fi
done`

// needsMigration reports whether migrate has anything to do.
func (s containerState) needsMigration() bool {
	return s.Phase != missing && !s.PlainGit && (!s.PrivateGit || len(s.Replaced) > 0)
}

// migrate returns the workspace's containers afterwards. It leaves alone a container in which a command is running.
func (c Container) migrate(ctx context.Context, saved *containerState, group Group) (Group, error) {
	main, exists := group.Primary()
	if !exists || !saved.needsMigration() {
		return group, nil
	}
	var err error
	if !saved.PrivateGit {
		if main.State == devc.Running && c.runsCommands(ctx, main.ID) {
			c.Project.Log.Warnf("this container was made by an earlier fr, and can still write to the repository")
			c.Project.Log.Detailf("next: run `%s`, or wait until no command is running in it", c.Owner.Remedy(Restart))
			return group, nil
		}
		c.Project.Log.Noticef("restarting the container of %s once, to give it a git folder of its own", c.Owner.Name())
		c.Project.Log.Detailf("what is installed in it is kept, and its background processes end")
		err = c.copyContainers(ctx, saved, group)
	}
	if err == nil {
		group, err = c.dropOriginals(ctx, saved)
	}
	if err != nil {
		return nil, refusal.New(refusal.ToolFailed, "the container of %s could not be given a git folder of its own", c.Owner.Name()).
			Because(err).Then("run the command again; or run `%s`, which keeps the worktree and the stash, but not what was installed",
			c.Owner.Remedy(Rebuild))
	}
	return group, nil
}

// runsCommands reports whether any `docker exec` is running in a container. If that is unknown, one may be.
func (c Container) runsCommands(ctx context.Context, id string) bool {
	details, err := c.Project.Engine.Inspect(ctx, id)
	return err != nil || len(details.ExecIDs) > 0
}

func (c Container) copyContainers(ctx context.Context, saved *containerState, group Group) error {
	engine := c.Project.Engine
	isCopy := func(member devc.Container) bool { return slices.Contains(group.ids(), member.Labels[replacesKey]) }
	unfinished := slices.DeleteFunc(slices.Clone(group), func(member devc.Container) bool { return !isCopy(member) })
	if err := engine.RemoveContainers(ctx, unfinished.ids()...); err != nil {
		return err
	}
	group = slices.DeleteFunc(slices.Clone(group), isCopy)
	checkout, err := c.Worktree.Checkout()
	if err != nil || checkout.GitDir == "" {
		return cmp.Or(err, errors.New("git no longer knows its worktree"))
	}
	if group, err = c.embedSharedSubmodules(ctx, *saved, group, filepath.Join(checkout.GitDir, "modules")); err != nil {
		return err
	}
	if group, err = c.stopGroup(ctx, saved, group, false); err != nil {
		return err
	}
	// The container's labels are emptied, or every container made from the image would count as the workspace's.
	labels := image.OwnLabels(c.Project.Home, c.Worktree.ID())
	for _, key := range append(slices.Clone(listedKeys), devc.ComposeProjectLabel) {
		labels = append(labels, devc.Label{Key: key})
	}
	imageOf := func(member devc.Container) string { return image.OwnName(c.Worktree.ID(), member.ID[:12]) }
	for _, member := range group { // this comes first, because it is the step that may fill the disk
		if err := engine.Commit(ctx, member.ID, imageOf(member), labels); err != nil {
			return err
		}
	}
	if err := c.chownToOperator(ctx, *saved, group); err != nil {
		return err
	}
	mounts, err := c.GitDir().Mounts(checkout)
	if err := errors.Join(err, c.GitDir().Prepare(ctx, gitdir.Access{Root: saved.Root})); err != nil {
		return err
	}
	inGitDir := func(path string) bool { _, inside := safefs.Within(c.Project.Git.CommonDir, path); return inside }
	copies := map[string]string{}
	for _, member := range slices.Backward(group) {
		details, err := engine.Inspect(ctx, member.ID)
		if err != nil {
			return err
		}
		clone := devc.Clone{
			Of: member.ID, Image: imageOf(member), Name: details.Name + copySuffix,
			Label: devc.Label{Key: replacesKey, Value: member.ID}, Unmount: func(string) bool { return false }, Replaced: copies,
		}
		if role(member.Labels[roleKey]) == primary {
			clone.Unmount, clone.Mounts = inGitDir, mounts
		}
		id, volumes, err := engine.Clone(ctx, clone)
		if err != nil {
			return fmt.Errorf("copy the container: %w", err)
		}
		copies[member.ID] = id
		list := strings.Join(slices.Concat(c.takenOverVolumes(), volumes), "\n")
		if err := safefs.WriteFile(c.Worktree.Runtime().File(takenOverFile), []byte(list), 0o600); err != nil {
			return err
		}
	}
	for source := range saved.Binds {
		if inGitDir(source) {
			delete(saved.Binds, source)
		}
	}
	saved.PrivateGit, saved.Replaced, saved.Repo = true, group.ids(), c.Project.Git.CommonDir
	return c.saveState(saved, saved.Phase)
}

// embedSharedSubmodules moves the submodules that were cloned in the old container out of the real git folder, which its copy will not see.
func (c Container) embedSharedSubmodules(ctx context.Context, saved containerState, group Group, modules string) (Group, error) {
	if entries, _ := os.ReadDir(modules); len(entries) == 0 || saved.ContainerID == "" {
		return group, nil
	}
	if err := checkBinds(saved); err != nil {
		return nil, err
	}
	if err := c.startGroup(ctx, group); err != nil {
		return nil, err
	}
	if _, err := c.Script(ctx, embedScript, modules, ""); err != nil {
		return nil, fmt.Errorf("move its submodules' repositories: %w", err)
	}
	return c.Group(ctx)
}

// dropOriginals removes the old containers, and gives their names to the copies. resume then calls finishMigration.
func (c Container) dropOriginals(ctx context.Context, saved *containerState) (Group, error) {
	group, err := c.Group(ctx)
	if err != nil {
		return nil, err
	}
	left := slices.DeleteFunc(slices.Clone(saved.Replaced), func(id string) bool { return !slices.Contains(group.ids(), id) })
	err = c.Project.Engine.RemoveContainers(ctx, left...)
	group = slices.DeleteFunc(group, func(member devc.Container) bool { return slices.Contains(left, member.ID) })
	for _, member := range group {
		var details devc.Details
		if err == nil {
			details, err = c.Project.Engine.Inspect(ctx, member.ID)
		}
		if name, unnamed := strings.CutSuffix(details.Name, copySuffix); unnamed {
			err = c.Project.Engine.Rename(ctx, member.ID, strings.TrimPrefix(name, "/"))
		}
	}
	return group, err
}

// finishMigration keeps the devcontainer CLI from running the create commands again in the copy, which has just started.
func (c Container) finishMigration(ctx context.Context, saved *containerState, id string) error {
	if len(saved.Replaced) == 0 {
		return nil
	}
	details, err := c.Project.Engine.Inspect(ctx, id)
	if err != nil {
		return err
	}
	saved.ContainerID = id
	if _, err := c.login(*saved).Script(ctx, markCreatedScript, details.Created); err != nil {
		return err
	}
	saved.Replaced = nil
	return c.saveState(saved, saved.Phase)
}

func (c Container) takenOverVolumes() []string {
	text, _ := os.ReadFile(c.Worktree.Runtime().File(takenOverFile)) // most workspaces have none
	return strings.Fields(string(text))
}
