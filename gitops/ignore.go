package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"fr/runner"
)

// Matching returns the untracked files that match patterns, which is text in the syntax of .gitignore.
func (c Checkout) Matching(ctx context.Context, patterns string) ([]string, error) {
	file, err := os.CreateTemp("", "fr-patterns-")
	if err != nil {
		return nil, fmt.Errorf("write patterns to a temporary file: %w", err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.WriteString(patterns)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("write patterns to a temporary file: %w", err)
	}
	out, err := c.query(ctx, "", "ls-files", "-z", "--others", "--ignored", "--exclude-from="+file.Name())
	return splitOutput(out, "\x00"), err
}

// TrackedButIgnored lists the files in the index that an ignore rule matches.
func (c Checkout) TrackedButIgnored(ctx context.Context) ([]string, error) {
	out, err := c.query(ctx, "", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	return splitOutput(out, "\x00"), err
}

// IgnoredAmong returns the paths that git ignores, out of the given ones. A tracked path is never ignored.
func (c Checkout) IgnoredAmong(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	return c.checkIgnore(ctx, paths)
}

// IgnoredBy returns the paths that git would ignore if the checkout's .gitignore files were those in dir, and it tracked nothing.
func (c Checkout) IgnoredBy(ctx context.Context, dir string, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	c.Dir = dir
	return c.checkIgnore(ctx, paths, "--no-index")
}

func (c Checkout) checkIgnore(ctx context.Context, paths []string, flags ...string) ([]string, error) {
	// The ./ prefix keeps git from reading a leading colon as pathspec magic.
	out, err := c.query(ctx, "./"+strings.Join(paths, "\x00./")+"\x00", append([]string{"check-ignore", "-z", "--stdin"}, flags...)...)
	if runner.Exited(err, 1) {
		return nil, nil
	}
	ignored := splitOutput(out, "\x00")
	for i := range ignored {
		ignored[i] = strings.TrimPrefix(ignored[i], "./")
	}
	return ignored, err
}

// LiteralPattern returns the ignore pattern that matches only this path, which is relative to the checkout.
func LiteralPattern(path string) string {
	return strings.TrimSuffix("/"+strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(path), "/.")
}
