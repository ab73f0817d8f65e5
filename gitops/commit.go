package gitops

import (
	"context"
	"errors"
	"slices"

	"fr/runner"
)

// CommitOnly commits files as they are in an unguarded checkout, with the user's
// identity and signing settings. Whatever else is staged stays staged, and a
// failure leaves the index as it was. With prompts, signing may ask for a passphrase.
func (c Checkout) CommitOnly(ctx context.Context, names []string, message string, prompts bool) (OID, error) {
	if c.hardening != nil {
		return "", errors.New("git must not commit on the host in a checkout that a container can write")
	}
	g := c.git().with("--literal-pathspecs", "-c", "maintenance.auto=false", "-c", "gc.auto=0")
	listed, err := g.run(ctx, append([]string{"ls-files", "-z", "--"}, names...)...)
	if err != nil {
		return "", err
	}
	tracked := splitOutput(listed, "\x00")
	added := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(tracked, name) })
	if err := c.IntendToAdd(ctx, added); err != nil {
		return "", err
	}
	commit := g.command(append([]string{"commit", "--quiet", "--only", "--cleanup=whitespace", "--message", message, "--"}, names...)...)
	commit.Prompts = prompts
	if _, err := runner.Capture(ctx, commit); err != nil {
		return "", errors.Join(err, g.do(context.WithoutCancel(ctx), append([]string{"update-index", "--force-remove", "--"}, added...)...))
	}
	return c.Head(ctx)
}
