package image

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"fr/state/safefs"
)

// ignoreRules holds the rules of each ignore file that may apply to a build. Which one does depends on the builder, so
// a file counts as left out of the context only if all of them leave it out.
type ignoreRules []*patternmatcher.PatternMatcher

// ignores reports whether the rules leave out a path, which is relative to the context.
func (r ignoreRules) ignores(name string) bool {
	return name != wholeContext && len(r) > 0 && !slices.ContainsFunc(r, func(rules *patternmatcher.PatternMatcher) bool {
		matched, err := rules.MatchesOrParentMatches(name)
		return !matched || err != nil
	})
}

// haveExceptions reports whether a file in an ignored folder may still be in the context.
func (r ignoreRules) haveExceptions() bool {
	return slices.ContainsFunc(r, (*patternmatcher.PatternMatcher).Exclusions)
}

// readIgnoreFile returns the rules in a file. A file that is missing has none.
func readIgnoreFile(name string) (rules *patternmatcher.PatternMatcher, found bool, err error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		rules, err = patternmatcher.New(nil)
		return rules, false, err
	} else if err != nil || !info.Mode().IsRegular() {
		return nil, false, errors.Join(err, fmt.Errorf("%s is not a readable file", name))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	patterns, err := ignorefile.ReadAll(file)
	if err != nil {
		return nil, false, err
	}
	rules, err = patternmatcher.New(patterns)
	return rules, true, err
}

// addContext hashes the files that match the patterns in the build context of a Dockerfile.
func (in *inputs) addContext(folder, dockerfile string, patterns []string) {
	if len(patterns) == 0 {
		return
	}
	var ignored ignoreRules
	// Every builder falls back on the first. BuildKit prefers the second, and Podman the others.
	for i, name := range []string{
		filepath.Join(folder, ".dockerignore"), dockerfile + ".dockerignore",
		filepath.Join(folder, ".containerignore"), dockerfile + ".containerignore",
	} {
		rules, found, err := readIgnoreFile(name)
		if err != nil { // the build reports it
			in.incomplete = true
			return
		}
		if found || i == 0 {
			ignored = append(ignored, rules)
		}
		if found {
			in.addTree(filepath.Dir(name), name, nil)
		}
	}
	for _, match := range matchesIn(folder, patterns) {
		in.addTree(folder, filepath.Join(folder, match), ignored)
	}
}

// matchesIn returns the paths in a folder that match the patterns. If one leads through a link, which may point anywhere
// in the folder, it returns the whole folder.
func matchesIn(folder string, patterns []string) []string {
	var all []string
	for _, pattern := range patterns {
		matches, err := fs.Glob(os.DirFS(folder), pattern)
		if err != nil || pattern == wholeContext || slices.ContainsFunc(matches, func(match string) bool {
			return safefs.RealPath(filepath.Join(folder, match)) != filepath.Join(folder, match)
		}) {
			return []string{wholeContext}
		}
		all = append(all, matches...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
