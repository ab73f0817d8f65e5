package scaffold

import (
	"context"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
)

// lockFiles are patterns for the names of the files that say exactly what a package manager installs.
var lockFiles = strings.Fields(`package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb uv.lock poetry.lock
	Pipfile.lock pdm.lock requirements*.txt go.sum go.work.sum Cargo.lock Gemfile.lock composer.lock gradle.lockfile mix.lock`)

// sampleFolders hold lock files that the project's setup does not install.
var sampleFolders = strings.Fields("fixtures __fixtures__ testdata example examples doc docs")

// proposeWarmKey returns the lock files near the top of a checkout. It leaves out one whose path, as a pattern, would not match itself.
func proposeWarmKey(ctx context.Context, dest destination) ([]string, error) {
	files, err := dest.files(ctx)
	return slices.DeleteFunc(append([]string{}, files...), func(name string) bool {
		matches := func(pattern string) bool { matched, _ := path.Match(pattern, path.Base(name)); return matched }
		isSample := func(folder string) bool { return slices.Contains(sampleFolders, folder) }
		return strings.Count(name, "/") > maxSearchDepth || !slices.ContainsFunc(lockFiles, matches) ||
			slices.ContainsFunc(strings.Split(name, "/"), isSample) || strings.Contains(name, "[") || profile.CheckKeyPattern(name) != ""
	}), err
}

func checkWarmKey(patterns []string) error {
	for _, pattern := range withoutNone(patterns) {
		if problem := profile.CheckKeyPattern(path.Clean(pattern)); problem != "" {
			return refusal.New(refusal.Usage, "%q can't be used: %s", pattern, problem).Then("name a lock file, or %s", none)
		}
	}
	return nil
}
