package container

import "context"

// Locate returns the name of the container in which commands run, and the folder in it that an editor should open. With start, it resumes
// the container first.
func (c Container) Locate(ctx context.Context, start bool) (name, folder string, _ error) {
	if start {
		if _, err := c.ensureRunning(ctx, false); err != nil {
			return "", "", err
		}
	}
	saved, group, err := c.stateAndGroup(ctx)
	main, exists := group.Primary()
	if err == nil && (!exists || saved.Phase == missing) {
		err = c.noContainer()
	}
	return main.Name, saved.Folder, err
}

// Root returns the real path of the worktree in the container, or "" if there is no container yet.
func (c Container) Root() (string, error) {
	saved, err := c.loadState()
	return saved.Root, err
}
