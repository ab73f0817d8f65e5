package gitops

import (
	"context"

	"fr/runner"
)

// Push says how to send a branch to origin.
type Push struct {
	Branch string
	// From is the checkout in which the pre-push hook runs. The zero value is the main one.
	From Checkout
	// Hooks lets that hook run. It is the one call in this package that may run any.
	Hooks bool
}

// Push sends a branch to origin's of the same name, and returns what git and the server said.
func (o *Origin) Push(ctx context.Context, push Push) (string, error) {
	g := o.repo.git()
	if push.From.Dir != "" {
		g = git{dir: push.From.Dir} // a hook's own git calls must find their repository by folder
	}
	g.keepsHooks = push.Hooks
	ref := LocalRef(push.Branch)
	command := o.forNetwork(g.with("-c", "remote.origin.mirror=false").command(
		"push", "--no-follow-tags", "--recurse-submodules=no", "origin", ref+":"+ref), transferTimeout)
	out, err := runner.Capture(ctx, command)
	return string(out.Stdout) + string(out.Stderr), err
}

// PushLFS sends a branch's large files, which is otherwise the job of a pre-push hook.
func (o *Origin) PushLFS(ctx context.Context, branch string) error {
	_, err := o.run(ctx, transferTimeout, "lfs", "push", "origin", LocalRef(branch))
	return err
}

// HooksPath is the core.hooksPath setting with ~ expanded, or "". A relative one
// lies in whichever checkout git runs in.
func (r *Repo) HooksPath(ctx context.Context) (string, error) {
	g := r.git()
	g.keepsHooks = true
	return g.optional(ctx, "config", "--type=path", "--get", "core.hooksPath")
}
