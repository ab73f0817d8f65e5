package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// Freeze kills the containers, so that nothing writes to the worktree any more, and gives the operator the files that they made.
func (c Container) Freeze(ctx context.Context) error {
	m, group, err := c.look(ctx)
	if err != nil {
		return err
	}
	if _, err := c.halt(ctx, &m, group, true); err != nil {
		return err
	}
	return c.reclaim(ctx, m, group)
}

// reclaimScript gives everything in the mounted folders to the operator. With
// -h and without -L, it follows no link.
const reclaimScript = `owner=$1; shift; find "$@" -xdev ! -user "${owner%:*}" -exec chown -h "$owner" {} +`

// reclaim gives the operator the files that the container's users left in the
// worktree and the repository. It does nothing for root, who needs no such help.
func (c Container) reclaim(ctx context.Context, m containerState, group Group) error {
	if owned, err := c.Worktree.IsOwned(); err != nil || !owned || os.Getuid() == 0 {
		return err
	}
	checkout, err := c.Worktree.Checkout()
	if err != nil {
		return err
	}
	var mounts []devc.Mount
	args := []string{fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())}
	for _, dir := range append([]string{checkout.Dir, checkout.GitDir}, c.GitDir().Writable()...) {
		if dir != "" && hasForeignFiles(dir) {
			target := fmt.Sprint("/fr-reclaim/", len(mounts))
			mounts, args = append(mounts, devc.Bind(dir, target)), append(args, target)
		}
	}
	if len(mounts) == 0 {
		return nil
	}
	name := m.Image
	if main, exists := group.Primary(); exists {
		var details devc.Details
		details, err = c.Project.Engine.Inspect(ctx, main.ID)
		name = details.Image
	}
	if err != nil || name == "" { // the removal will say which file it can't remove
		return err
	}
	return c.Project.Engine.AsRoot(ctx, name, mounts, reclaimScript, args...)
}

// leftovers is what Docker holds for the workspace besides containers.
type leftovers struct {
	networks, volumes []string
	images            []devc.Image
}

func (c Container) leftovers(ctx context.Context) (leftovers, error) {
	var found leftovers
	project, id := c.composeProject(), devc.DevcontainerID(c.id())
	asking := pool.New().WithErrors().WithFirstError()
	asking.Go(func() (err error) {
		found.networks, err = c.Project.Engine.Networks(ctx, devc.Label{Key: devc.ComposeProjectLabel, Value: project})
		return err
	})
	asking.Go(func() (err error) {
		found.volumes, err = c.Project.Engine.VolumesNamed(ctx, project+"_", id)
		found.volumes = slices.DeleteFunc(found.volumes, func(name string) bool { return !strings.HasPrefix(name, project+"_") && !strings.Contains(name, id) })
		return err
	})
	asking.Go(func() (err error) {
		found.images, err = c.images().Own(ctx, c.Worktree.ID())
		return err
	})
	return found, asking.Wait()
}

// Remove removes the containers and all that was made for them alone, and checks that they are gone.
func (c Container) Remove(ctx context.Context) error {
	m, group, err := c.look(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(image.MarkUsed(c.Project.Home, m.SharedImages...), c.Project.Engine.RemoveContainers(ctx, group.ids()...)); err != nil {
		return err
	}
	if len(group) > 0 {
		if group, err = c.Group(ctx); err != nil {
			return err
		}
	}
	if len(group) > 0 {
		return refusal.New(refusal.NotRemoved, "Docker still has these containers after removing them:").Listing(group.ids()...).
			Then("run `%s` again", c.command("down"))
	}
	found, err := c.leftovers(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(c.Project.Engine.RemoveNetworks(ctx, found.networks...), c.Project.Engine.RemoveVolumes(ctx, found.volumes...)); err != nil {
		return err
	}
	// Another workspace's image may have the same id; gc removes it after that one.
	if err := c.images().Remove(ctx, found.images); err != nil {
		c.Project.Log.Tracef("left for gc: %v", err)
	}
	return nil
}
