package gitops

import (
	"context"
	"errors"
	"fmt"

	"fr/runner"
)

// Push says how to send a branch to origin.
type Push struct {
	Branch string
	// From is the checkout in which the pre-push hook runs. The zero value means the base checkout.
	From Checkout
	// Hooks allows the pre-push hook to run. No other call in this package runs a hook.
	Hooks bool
	// Replaces allows the push to overwrite origin's branch, provided that it is still at this commit.
	Replaces OID
}

// ErrPushRejected means that origin's branch has commits that the push would drop, or is no longer at Push.Replaces.
var ErrPushRejected = errors.New("git refused to overwrite origin's branch")

// Push pushes a branch to the branch of the same name on origin, and returns the output of git and the server.
func (o *Origin) Push(ctx context.Context, push Push) (_ string, err error) {
	g := o.repo.git()
	if push.From.Dir != "" {
		if g, err = o.pushingFrom(ctx, push.From); err != nil {
			return "", err
		}
	}
	ref := LocalRef(push.Branch)
	args := []string{"push", "--no-follow-tags", "--recurse-submodules=no"}
	if push.Replaces != "" {
		args = append(args, "--force-with-lease="+ref+":"+string(push.Replaces), "--no-force-if-includes")
	}
	g = g.withHooks(push.Hooks).with("-c", "remote.origin.mirror=false", "-c", "color.transport=never")
	out, err := runner.Capture(ctx, o.forNetwork(g.command(append(args, "origin", ref+":"+ref)...), transferTimeout))
	if failedWith(err, " ! [rejected] ") {
		err = fmt.Errorf("%w: %w", ErrPushRejected, err)
	}
	return string(out.Stdout) + string(out.Stderr), err
}

// PushLFS uploads a branch's Git LFS objects, which the pre-push hook does when hooks are allowed.
func (o *Origin) PushLFS(ctx context.Context, branch string) error {
	_, err := o.run(ctx, transferTimeout, "lfs", "push", "origin", LocalRef(branch))
	return err
}

// HooksPath returns the core.hooksPath setting with ~ expanded, or "". Git resolves a relative path against the
// checkout in which it runs.
func (r *Repo) HooksPath(ctx context.Context) (string, error) {
	return r.git().withHooks(true).optional(ctx, "config", "--type=path", "--get", "core.hooksPath")
}
