package shell

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const (
	// maxPlaces and maxVariables keep the cost of each step small. Further ones are not followed.
	maxPlaces    = 8
	maxVariables = 256
)

// place is a folder that the shell may be in.
type place struct {
	dir    string
	adrift bool
}

// enter returns the place that a change of folder leads to.
func (p place) enter(target Word) place {
	switch {
	case target.Partial && filepath.IsAbs(target.Text):
		return place{dir: filepath.Dir(target.Text), adrift: true}
	case target.Partial:
		return place{dir: filepath.Join(p.dir, filepath.Dir(target.Text)), adrift: true}
	case filepath.IsAbs(target.Text):
		return place{dir: filepath.Clean(target.Text)}
	}
	return place{dir: filepath.Join(p.dir, target.Text), adrift: p.adrift}
}

// scope is what is known of the shell at one point. It is never changed, only
// copied; nil stands for a point that can't be reached.
type scope struct {
	places []place
	// previous is where `cd -` leads, and pushed where `popd` does.
	previous  []place
	pushed    *scope
	variables map[string]Word
}

func (s *scope) at(places []place) *scope {
	moved := *s
	moved.places, moved.previous = places, s.places
	return &moved
}

func (s *scope) entering(target Word) *scope {
	var places []place
	for _, from := range s.places {
		places = union(places, from.enter(target))
	}
	return s.at(places)
}

func (s *scope) with(name string, value Word) *scope {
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
		places := s.places
		if name == "OLDPWD" {
			places = s.previous
		}
		if len(places) != 1 || places[0].adrift {
			return unknown
		}
		return Word{Text: places[0].dir}
	}
	if value, set := s.variables[name]; set {
		return value
	}
	value, set := os.LookupEnv(name)
	return Word{Text: value, Partial: !set}
}

// either is the scope where two paths through a script meet.
func either(a, b *scope) *scope {
	if a == nil || a == b {
		return b
	} else if b == nil {
		return a
	}
	merged := *a
	merged.places, merged.previous = union(a.places, b.places...), union(a.previous, b.previous...)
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

func union(places []place, more ...place) []place {
	for _, p := range more {
		if len(places) < maxPlaces && !slices.Contains(places, p) {
			places = append(slices.Clip(places), p)
		}
	}
	return places
}

// outcome is the scope after a command, for each way in which it can end.
type outcome struct{ succeeded, failed *scope }

func regardless(s *scope) outcome { return outcome{s, s} }

func (o outcome) after() *scope { return either(o.succeeded, o.failed) }
