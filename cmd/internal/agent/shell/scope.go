package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	// maxDirs and maxVariables keep the cost of each step small. Further ones are not followed.
	maxDirs      = 8
	maxVariables = 256
)

// workDir is a folder that the shell may be in.
type workDir struct {
	path      string
	uncertain bool
}

// cd returns the place that a change of folder leads to.
func (p workDir) cd(target Word) workDir {
	switch {
	case target.Partial && filepath.IsAbs(target.Text):
		return workDir{path: filepath.Dir(target.Text), uncertain: true}
	case target.Partial:
		return workDir{path: filepath.Join(p.path, filepath.Dir(target.Text)), uncertain: true}
	case filepath.IsAbs(target.Text):
		return workDir{path: filepath.Clean(target.Text)}
	}
	return workDir{path: filepath.Join(p.path, target.Text), uncertain: p.uncertain}
}

// scope is what is known of the shell at one point. It is never changed, only
// copied; nil stands for a point that can't be reached.
type scope struct {
	dirs []workDir
	// previous is where `cd -` leads, and pushed where `popd` does.
	previous  []workDir
	pushed    *scope
	variables map[string]Word
}

func (s *scope) movedTo(places []workDir) *scope {
	moved := *s
	moved.dirs, moved.previous = places, s.dirs
	return &moved
}

func (s *scope) cd(target Word) *scope {
	var places []workDir
	for _, from := range s.dirs {
		places = union(places, from.cd(target))
	}
	return s.movedTo(places)
}

func (s *scope) withVariable(name string, value Word) *scope {
	if _, set := s.variables[name]; !set && len(s.variables) == maxVariables {
		return s
	}
	changed := *s
	changed.variables = map[string]Word{}
	maps.Copy(changed.variables, s.variables)
	changed.variables[name] = value
	return &changed
}

// variable falls back on fr's own environment, which is the harness's, as the shell's is.
func (s *scope) variable(name string) Word {
	if name == "PWD" || name == "OLDPWD" {
		places := s.dirs
		if name == "OLDPWD" {
			places = s.previous
		}
		if len(places) != 1 || places[0].uncertain {
			return unknown
		}
		return Word{Text: places[0].path}
	}
	if value, set := s.variables[name]; set {
		return value
	}
	value, set := os.LookupEnv(name)
	return Word{Text: value, Partial: !set}
}

// merge is the scope where two paths through a script meet.
func merge(a, b *scope) *scope {
	if a == nil || a == b {
		return b
	} else if b == nil {
		return a
	}
	merged := *a
	merged.dirs, merged.previous = union(a.dirs, b.dirs...), union(a.previous, b.previous...)
	merged.variables = map[string]Word{}
	maps.Copy(merged.variables, b.variables)
	for name, value := range a.variables {
		if other, set := b.variables[name]; set && other != value {
			value = unknown
		}
		merged.variables[name] = value
	}
	return &merged
}

func union(places []workDir, more ...workDir) []workDir {
	for _, p := range more {
		if len(places) < maxDirs && !slices.Contains(places, p) {
			places = append(slices.Clip(places), p)
		}
	}
	return places
}

// outcome is the scope after a command, for each way in which it can end.
type outcome struct{ succeeded, failed *scope }

func anyStatus(s *scope) outcome { return outcome{s, s} }

func (o outcome) after() *scope { return merge(o.succeeded, o.failed) }
