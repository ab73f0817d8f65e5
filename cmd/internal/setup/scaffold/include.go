package scaffold

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
)

const includeHeading = "# Ignored files that fr copies into each new workspace, in the syntax of .gitignore.\n"

// proposeInclude returns patterns for the ignored files that hold a developer's local settings. Those for production are left out. It
// proposes none to a checkout that has a list of its own. The result is never nil.
func proposeInclude(ctx context.Context, dest destination) ([]string, error) {
	localSettings := regexp.MustCompile(`^(\.env(\.(dev|development|test))?(\.local)?|\.flaskenv|\.dev\.vars|local_settings\.py)$`)
	names, err := dest.Ignored(ctx)
	patterns := []string{}
	for _, name := range names {
		if !localSettings.MatchString(path.Base(name)) || strings.Count(name, "/") > maxSearchDepth {
			continue
		}
		if info, err := os.Stat(filepath.Join(dest.Dir, name)); err == nil && info.Mode().IsRegular() {
			patterns = append(patterns, gitops.LiteralPattern(name))
		}
	}
	if hasOtherList(ctx, dest, patterns) {
		return []string{}, err
	}
	return patterns, err
}

func checkInclude(patterns []string) error {
	for _, pattern := range patterns {
		if pattern == "" || strings.ContainsFunc(pattern, unicode.IsControl) {
			return refusal.New(refusal.Usage, "%q can't be a line of %s", pattern, ignored.IncludeFile).
				Then("give a pattern such as .env, or %s", none)
		}
	}
	return nil
}

func renderInclude(patterns []string) string {
	return includeHeading + strings.Join(patterns, "\n") + "\n"
}

// hasOtherList reports whether the checkout has a .worktreeinclude other than the one that fr would write for those patterns.
func hasOtherList(ctx context.Context, dest destination, patterns []string) bool {
	if info, err := os.Lstat(filepath.Join(dest.Dir, ignored.IncludeFile)); err != nil || !info.Mode().IsRegular() {
		return !errors.Is(err, fs.ErrNotExist)
	}
	text, err := profile.InFolder(dest.Dir).Read(ctx, ignored.IncludeFile)
	return err != nil || text != renderInclude(patterns)
}

// prepareInclude sets the text of a new .worktreeinclude. One that exists is never changed.
func (d *draft) prepareInclude(ctx context.Context, p *repo.Project) {
	if len(d.Include) == 0 {
		return
	}
	if hasOtherList(ctx, d.destination, d.Include) {
		p.Log.Warnf("%s exists, and is left as it is; add %s to it yourself", ignored.IncludeFile, strings.Join(d.Include, " "))
		d.Include = nil
		return
	}
	d.include = file{name: ignored.IncludeFile, text: renderInclude(d.Include)}
}
