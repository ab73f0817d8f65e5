package hydrate

import (
	"path/filepath"
	"regexp"
)

// neverCopied is agents' logins, memory and run-time state, at any depth. Letter
// case does not tell files apart on macOS.
var neverCopied = regexp.MustCompile(`(?is)(^|/)(` +
	`\.claude/(logs|cache|memory\.json|memorygraph|worktrees|\.credentials\.json)|\.codex/auth\.json|` +
	`(verification-results|verification-verdict|runtime-verdict)-[^/]*|[^/]*\.sqlite` +
	`)(/|$)`)

// Excluded reports whether a path is, or lies in, something that never goes to a worktree.
func Excluded(path string) bool { return neverCopied.MatchString(filepath.ToSlash(path)) }
