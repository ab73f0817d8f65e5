package container

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/devc"
	"fr/state"
	"fr/state/safefs"
)

// Freeze kills the containers, so that nothing writes to the worktree any more, and makes the operator the owner of the
// files that they created.
func (c Container) Freeze(ctx context.Context) error {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return err
	}
	if _, err := c.stopGroup(ctx, &saved, group, true); err != nil {
		return err
	}
	return c.chownToOperator(ctx, saved, group)
}

// resources is what the engine holds for the workspace besides containers.
type resources struct {
	networks, volumes []string
	images            []devc.Image
}

func (c Container) listResources(ctx context.Context) (resources, error) {
	var found resources
	queries := pool.New().WithErrors().WithFirstError()
	queries.Go(func() (err error) {
		found.networks, err = c.Project.Engine.Networks(ctx, devc.Label{Key: devc.ComposeProjectLabel, Value: c.composeProject()})
		return err
	})
	queries.Go(func() (err error) {
		found.volumes, err = c.ownVolumes(ctx)
		return err
	})
	queries.Go(func() (err error) {
		found.images, err = c.images().Own(ctx, c.Worktree.ID())
		return err
	})
	return found, queries.Wait()
}

// ownVolumes lists the volumes that belong to this workspace alone.
func (c Container) ownVolumes(ctx context.Context) ([]string, error) {
	project, id, takenOver := c.composeProject(), devc.DevcontainerID(c.idLabel()), c.takenOverVolumes()
	found, err := c.Project.Engine.VolumesNamed(ctx, append([]string{project + "_", id}, takenOver...)...)
	return slices.DeleteFunc(found, func(name string) bool {
		return !strings.HasPrefix(name, project+"_") && !strings.Contains(name, id) && !slices.Contains(takenOver, name)
	}), err
}

// Remove removes the containers and checks that they are gone. It then removes the networks, volumes and images that
// belong to this workspace alone.
func (c Container) Remove(ctx context.Context) error {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return err
	}
	engine := c.Project.Engine
	if len(group) == 0 && saved.ContainerID != "" && !c.knowsEngine() {
		c.Project.Log.Warnf("%s has no container of %s, and an earlier fr did not save which engine it used", engine.Name(), c.Owner.Name())
		c.Project.Log.Detailf("next: if the container was made under another context or DOCKER_HOST, run `fr gc` under that one")
	}
	if err := errors.Join(image.MarkUsed(c.Project.Home, saved.SharedImages...), c.removeGroup(ctx, group)); err != nil {
		return err
	}
	if len(group) > 0 {
		if group, err = c.Group(ctx); err != nil {
			return err
		}
	}
	if len(group) > 0 {
		return refusal.New(refusal.NotRemoved, "%s still has these containers after removing them:", engine.Name()).
			Listing(group.ids()...).Then("run `%s` again", c.Owner.Remedy(Down))
	}
	found, err := c.listResources(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(c.removeNetworks(ctx, found.networks), engine.RemoveVolumes(ctx, found.volumes...)); err != nil {
		return err
	}
	// This can fail while another workspace uses an image with the same id. gc removes the image later.
	if err := c.images().Remove(ctx, found.images); err != nil {
		c.Project.Log.Tracef("left for gc: %v", err)
	}
	return nil
}

// removeGroup removes containers. It leaves the anonymous volumes of those that another tool made.
func (c Container) removeGroup(ctx context.Context, group Group) error {
	var own, inherited []string
	for _, member := range group {
		if member.Labels[workspaceKey] != "" {
			own = append(own, member.ID)
		} else {
			inherited = append(inherited, member.ID)
		}
	}
	return errors.Join(c.Project.Engine.RemoveContainers(ctx, own...), c.Project.Engine.RemoveKeepingVolumes(ctx, inherited...))
}

// orphanFile is in the runtime folder from before an orphan's containers are removed until its networks and volumes are gone too. It
// says whose they were, which only the containers' labels did.
const orphanFile = "orphan.json"

// LeftBy returns the workspace of a runtime folder, if the engine may still hold something of it.
func LeftBy(runtime state.Runtime) (state.Locator, bool) {
	if owner, err := state.ReadDocument[state.Locator](runtime.File(orphanFile)); err == nil {
		return owner, true
	}
	hadContainer, _ := safefs.Exists(runtime.File(stateFile))
	owner, err := runtime.Locator()
	return owner, hadContainer && err == nil && !hadPod(runtime)
}

// RemoveOrphan is Remove for a container that no record names. If it fails, LeftBy still finds what is left.
func (c Container) RemoveOrphan(ctx context.Context) error {
	note := c.Worktree.Runtime().File(orphanFile)
	owner := state.Locator{GitCommonDir: c.Project.Git.CommonDir, Worktree: c.Worktree.MadeAt(), Branch: c.Branch}
	if err := state.WriteDocument(note, owner, 0o600); err != nil {
		return err
	}
	if err := c.Remove(ctx); err != nil {
		return err
	}
	err := errors.Join(c.Forget(), safefs.RemoveFile(note))
	_ = os.Remove(string(c.Worktree.Runtime())) // in case it was made for the note alone
	return err
}
