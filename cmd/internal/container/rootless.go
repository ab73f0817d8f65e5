package container

import (
	"cmp"
	"context"

	"fr/cmd/internal/container/image"
	"fr/cmd/internal/refusal"
	"fr/devc"
)

// On a rootless engine the operator is root in the container, so the worktree belongs to root there. Podman can map the operator to the
// container's user instead, and Docker can't.

// keepOperatorID asks a rootless Podman for that mapping, if the primary service needs it. For a single container the devcontainer CLI does.
func (f *composeFormat) keepOperatorID(ctx context.Context, builder *image.Builder, name string) error {
	engine, service := f.Project.Engine, f.services()[f.profile.Config.Service]
	if !engine.IsPodman() || service["userns_mode"] != nil {
		return nil
	}
	details, err := builder.PullIfMissing(ctx, name, f.pullOptions...)
	if err != nil {
		return err
	}
	details.Config.User = cmp.Or(devc.Get[string](f.override, "containerUser"), devc.Get[string](service, "user"), details.Config.User)
	remote, err := details.Remote(f.state.Remote)
	if err != nil || isRoot(f.vars.Expand(remote.User)) {
		return err
	}
	rootless, err := engine.IsRootless(ctx)
	if rootless {
		devc.Set(service, "userns_mode", "keep-id")
		devc.Set(service, "user", cmp.Or(details.Config.User, "root")) // Podman would start the container as the operator
	}
	return err
}

// refuseOnRootlessDocker explains why a user can't write to the worktree, if the cause is a rootless Docker. Otherwise it returns nil.
func (c Container) refuseOnRootlessDocker(ctx context.Context, user string) *refusal.Error {
	if c.Project.Engine.IsPodman() || isRoot(user) {
		return nil
	}
	if rootless, _ := c.Project.Engine.IsRootless(ctx); !rootless { // if that is unknown, the general advice is given
		return nil
	}
	return refusal.New(refusal.BadMounts, "the user %s can't write to the worktree, because rootless Docker gives your files to root", user).
		Then(`set "remoteUser": "root" in profile %s, which is you on the host, and run `+"`%s`; or run `%s`, and use Podman or rootful Docker",
			c.Profile, c.Owner.Remedy(Rebuild), c.Owner.Remedy(Down))
}
