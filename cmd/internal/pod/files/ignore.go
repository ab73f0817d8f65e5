package files

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/state/safefs"
)

// This file applies git's ignore rules, since a pod's image may have no git.

const (
	gitFolder    = ".git"
	maxRulesFile = 1 << 20
)

// rules are a worktree's ignore rules, which are read when they are first needed.
type rules struct {
	tree Tree
	// inFolder has the patterns of each folder's .gitignore, and folders the verdict on each folder.
	inFolder map[string][]pattern
	folders  map[string]bool
}

func newRules(t Tree) *rules {
	return &rules{tree: t, inFolder: map[string][]pattern{}, folders: map[string]bool{}}
}

// ignore reports whether git would ignore an untracked name. No rule applies to a nested repository's git folder.
func (r *rules) ignore(name string, isFolder bool) (ignored bool) {
	if r.tree.Excludes == "" || name == "." {
		return false
	} else if ignored, known := r.folders[name]; known && isFolder {
		return ignored
	}
	parts := strings.Split(name, "/")
	ignored = r.ignore(path.Dir(name), true) || (!slices.Contains(parts, gitFolder) && r.match(parts, isFolder))
	if isFolder {
		r.folders[name] = ignored
	}
	return ignored
}

// match gives the verdict of the last pattern that matches, in the nearest file that has one.
func (r *rules) match(parts []string, isFolder bool) bool {
	for depth := len(parts) - 1; depth >= 0; depth-- {
		for _, p := range slices.Backward(r.patternsIn(path.Join(parts[:depth]...))) {
			if (isFolder || !p.onlyFolders) && matches(p.parts, parts[depth:]) {
				return !p.negated
			}
		}
	}
	return false
}

func (r *rules) patternsIn(folder string) []pattern {
	patterns, known := r.inFolder[folder]
	if known {
		return patterns
	}
	sources := []string{filepath.Join(r.tree.Dir, folder, ".gitignore")}
	if folder == "" {
		sources = slices.Insert(sources, 0, r.tree.Excludes)
	}
	for _, source := range sources {
		text, _ := safefs.ReadFileNoFollow(source, maxRulesFile) // most folders have none
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			if p, isPattern := parsePattern(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); isPattern {
				patterns = append(patterns, p)
			}
		}
	}
	r.inFolder[folder] = patterns
	return patterns
}

// pattern is one rule. Each of its parts is ** or a pattern of path.Match.
type pattern struct {
	parts                []string
	negated, onlyFolders bool
}

var gitToGo = strings.NewReplacer(`\\`, `\\`, `\[`, `\[`, "[!", "[^", "[-", `[\-`, "-]", `\-]`, "[:digit:]", "0-9", "[:lower:]", "a-z",
	"[:upper:]", "A-Z", "[:alpha:]", "a-zA-Z", "[:alnum:]", "a-zA-Z0-9")

func parsePattern(line string) (p pattern, _ bool) {
	for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
		line = line[:len(line)-1]
	}
	if line == "" || line[0] == '#' {
		return p, false
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.onlyFolders = strings.CutSuffix(line, "/")
	if !strings.Contains(line, "/") {
		line = "**/" + line
	}
	p.parts = slices.CompactFunc(strings.Split(gitToGo.Replace(strings.TrimPrefix(line, "/")), "/"),
		func(a, b string) bool { return a == "**" && b == "**" })
	return p, true
}

func matches(pattern, name []string) bool {
	switch {
	case len(pattern) == 0 || len(name) == 0:
		return len(pattern) == len(name)
	case pattern[0] == "**":
		return len(pattern) == 1 || matches(pattern[1:], name) || matches(pattern, name[1:])
	}
	matched, _ := path.Match(pattern[0], name[0]) // a malformed one matches nothing in git either
	return matched && matches(pattern[1:], name[1:])
}
