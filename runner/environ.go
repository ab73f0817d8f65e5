package runner

import (
	"os"
	"slices"
	"strings"
)

// Environ is an environment as NAME=value entries. Its methods return copies.
type Environ []string

// Inherited is fr's own environment.
func Inherited() Environ { return os.Environ() }

// Get returns a variable's value, or "" when it is unset.
func (e Environ) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Without drops the named variables.
func (e Environ) Without(names ...string) Environ {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// With sets each NAME=value entry, replacing an earlier one of that name.
func (e Environ) With(entries ...string) Environ {
	result := slices.Clone(e)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		result = append(result.Without(name), entry)
	}
	return result
}
