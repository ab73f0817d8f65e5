package container

import "context"

// Condition is what a container's stored state says needs the user's attention.
type Condition struct {
	// SetupFailed means that the last attempt to create or start the container did not finish, and none is under way.
	SetupFailed bool
	// Remedy is the action that repeats the setup that failed.
	Remedy Action
	// StaleProfile means that the profile's devcontainer.json has changed since the container was made.
	StaleProfile bool
}

// Condition reads a workspace's container state and its profile. It does not call the engine, so it needs no OnOwnEngine.
func (c Container) Condition(ctx context.Context) (Condition, error) {
	var condition Condition
	saved, err := c.loadState()
	if err != nil {
		return condition, err
	}
	if c.unfinishedSetup(saved) != "" {
		// A running command passes through the same phases, and holds this lock meanwhile.
		lock, err := c.Project.Store.TryLockWorkspace(c.Branch)
		if lock == nil {
			return condition, err
		}
		saved, err = c.loadState()
		lock.Release()
		if err != nil {
			return condition, err
		}
		condition.Remedy = c.unfinishedSetup(saved)
		condition.SetupFailed = condition.Remedy != ""
	}
	if saved.Digest == "" {
		return condition, nil
	}
	base, err := c.Project.Base(ctx)
	if err != nil {
		return condition, err
	}
	current, err := c.readProfile(ctx, base)
	condition.StaleProfile = err != nil || digestOf(current) != saved.Digest
	return condition, nil //nolint:nilerr // it could be read when the container was made, so it has changed
}

// unfinishedSetup returns the action that finishes the container's setup, or "" if it is finished.
func (c Container) unfinishedSetup(saved containerState) Action {
	switch {
	case saved.Phase == creating, saved.Phase == missing && !c.Inherits:
		return Rebuild
	case saved.Phase == starting:
		return Restart
	}
	return ""
}
