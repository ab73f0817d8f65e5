// Package lazy puts work off until it is needed. Whatever a package-level
// variable computes is paid for by each start of fr, and so by each hook.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is a regular expression that is compiled at its first use. Call it for the methods that it lacks.
type Regexp func() *regexp.Regexp

// MustCompile is regexp.MustCompile, put off.
func MustCompile(expression string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// MatchString is that of regexp.Regexp.
func (r Regexp) MatchString(text string) bool { return r().MatchString(text) }
