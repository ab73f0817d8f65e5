package gitops

import (
	"context"
	"errors"
	"os"
	"strings"

	"fr/runner"
)

// Matching returns the untracked files that patterns, in the syntax of .gitignore, match.
func (c Checkout) Matching(ctx context.Context, patterns string) ([]string, error) {
	file, err := os.CreateTemp("", "fr-patterns-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(patterns)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	g, done, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	out, err := g.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+file.Name())
	return splitOutput(out, "\x00"), err
}

// IgnoredAmong returns those of the paths that git ignores. A tracked one never is.
func (c Checkout) IgnoredAmong(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	g, done, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	// With ./ before it, a name that starts with a colon is no pathspec magic.
	out, err := g.feed(ctx, "./"+strings.Join(paths, "\x00./")+"\x00", "check-ignore", "-z", "--stdin")
	if runner.Exited(err, 1) {
		return nil, nil
	}
	ignored := splitOutput(out, "\x00")
	for i := range ignored {
		ignored[i] = strings.TrimPrefix(ignored[i], "./")
	}
	return ignored, err
}

// LiteralPattern is the ignore pattern for just that path within a checkout.
func LiteralPattern(path string) string {
	return strings.TrimSuffix("/"+strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(path), "/.")
}
