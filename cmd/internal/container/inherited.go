package container

import (
	"context"
	"slices"

	"fr/devc"
	"fr/state/safefs"
)

const (
	// localFolderKey is the label by which the devcontainer CLI finds a folder's container, unless it is given another.
	localFolderKey = "devcontainer.local_folder"
	// composeFolderKey is the label with the folder of a container's first Compose file.
	composeFolderKey = "com.docker.compose.project.working_dir"
)

// inherited lists the containers that a plain `devcontainer up` made for the worktree, as if they had fr's labels.
func (c Container) inherited(ctx context.Context) (Group, error) {
	list := func(with devc.Label, r role) (Group, error) {
		found, err := c.Project.Engine.Containers(ctx, with,
			workspaceKey, localFolderKey, composeFolderKey, devc.ComposeProjectLabel, devc.ComposeServiceLabel)
		found = slices.DeleteFunc(found, func(member devc.Container) bool { return member.Labels[workspaceKey] != "" })
		for _, member := range found {
			member.Labels[roleKey], member.Labels[repoKey] = string(r), c.Project.Git.CommonDir
		}
		return found, err
	}
	group, err := list(devc.Label{Key: localFolderKey, Value: c.Worktree.MadeAt()}, primary)
	if err != nil || len(group) == 0 || group[0].Labels[devc.ComposeProjectLabel] == "" {
		return group, err
	}
	// Other worktrees may have a Compose project of the same name.
	siblings, err := list(devc.Label{Key: devc.ComposeProjectLabel, Value: group[0].Labels[devc.ComposeProjectLabel]}, sibling)
	return append(group, slices.DeleteFunc(siblings, func(member devc.Container) bool {
		_, inWorktree := safefs.Within(c.Worktree.MadeAt(), member.Labels[composeFolderKey])
		return !inWorktree || member.Labels[localFolderKey] != ""
	})...), err
}
