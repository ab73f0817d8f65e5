package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	// maxDirs and maxVariables keep the cost of each step small. Folders and variables beyond these limits are not
	// tracked.
	maxDirs      = 8
	maxVariables = 256
)

// workDir is a folder that the shell may be in.
type workDir struct {
	path string
	// uncertain means that the shell changed to a folder whose name is not fully known. path is the part that is known.
	uncertain bool
}

// cd returns the working folder after a cd from d.
func (d workDir) cd(to Word) workDir {
	switch {
	case to.Partial && filepath.IsAbs(to.Text):
		return workDir{path: filepath.Dir(to.Text), uncertain: true}
	case to.Partial:
		return workDir{path: filepath.Join(d.path, filepath.Dir(to.Text)), uncertain: true}
	case filepath.IsAbs(to.Text):
		return workDir{path: filepath.Clean(to.Text)}
	}
	return workDir{path: filepath.Join(d.path, to.Text), uncertain: d.uncertain}
}

// scope is what is known about the shell at one point in a script. A scope is never modified, only copied. A nil scope
// means that the point can't be reached.
type scope struct {
	// dirs are the folders that the shell may be in, and previous are those that `cd -` may return to.
	dirs, previous []workDir
	// pushed is the scope that `popd` returns to.
	pushed *scope
	// variables are those that the script has set. The map is never nil.
	variables map[string]Word
}

func (s *scope) movedTo(dirs []workDir) *scope {
	moved := *s
	moved.dirs, moved.previous = dirs, s.dirs
	return &moved
}

func (s *scope) cd(to Word) *scope {
	var dirs []workDir
	for _, from := range s.dirs {
		dirs = union(dirs, from.cd(to))
	}
	return s.movedTo(dirs)
}

func (s *scope) withVariable(name string, value Word) *scope {
	if _, set := s.variables[name]; !set && len(s.variables) == maxVariables {
		return s
	}
	changed := *s
	changed.variables = maps.Clone(s.variables)
	changed.variables[name] = value
	return &changed
}

// variable returns a variable's value. For one that the script has not set, it uses fr's own environment, because fr and
// the shell both inherit theirs from the harness.
func (s *scope) variable(name string) Word {
	if name == "PWD" || name == "OLDPWD" {
		dirs := s.dirs
		if name == "OLDPWD" {
			dirs = s.previous
		}
		if len(dirs) != 1 || dirs[0].uncertain {
			return unknown
		}
		return Word{Text: dirs[0].path}
	}
	if value, set := s.variables[name]; set {
		return value
	}
	value, set := os.LookupEnv(name)
	return Word{Text: value, Partial: !set}
}

// merge returns the scope at a point that the script can reach from either a or b.
func merge(a, b *scope) *scope {
	if a == nil || a == b {
		return b
	} else if b == nil {
		return a
	}
	merged := *a
	merged.dirs, merged.previous = union(a.dirs, b.dirs...), union(a.previous, b.previous...)
	merged.variables = maps.Clone(b.variables)
	for name, value := range a.variables {
		if other, set := b.variables[name]; set && other != value {
			value = unknown
		}
		merged.variables[name] = value
	}
	return &merged
}

func union(dirs []workDir, more ...workDir) []workDir {
	for _, d := range more {
		if len(dirs) < maxDirs && !slices.Contains(dirs, d) {
			dirs = append(slices.Clip(dirs), d)
		}
	}
	return dirs
}

// outcome is the scope after a command if it succeeds, and the scope if it fails.
type outcome struct{ succeeded, failed *scope }

// anyStatus is the outcome of a command that leaves the same scope whether it succeeds or fails.
func anyStatus(s *scope) outcome { return outcome{s, s} }

// after returns the scope for a next command that runs whatever the exit status was.
func (o outcome) after() *scope { return merge(o.succeeded, o.failed) }
