package install

import (
	"path/filepath"
	"regexp"
	"strings"

	"fr/cmd/internal/agent/harness"
)

// This file edits Codex's config.toml, by whole lines that it marks as fr's.

const (
	tomlMark  = " # fr agent install\n"
	ownHeader = "[sandbox_workspace_write]" + tomlMark
)

var (
	sandboxHeader = `(?m)^[ \t]*\[[ \t]*sandbox_workspace_write[ \t]*\].*\n`
	commentLine   = `(?m)^[ \t]*#.*`
	// emptyOwnTable does not match once the user has put other keys under fr's header.
	emptyOwnTable = regexp.QuoteMeta(ownHeader) + `((?:\s|#.*\n)*(?:\[|\z))`
)

// planWritableRoots adds the worktrees to the folders that Codex may write, or takes them out again. It leaves alone a file that sets
// such folders already.
func (sc Scope) planWritableRoots(plan *Plan, wanted bool) error {
	if sc.Harness.Name != harness.Codex.Name {
		return nil
	}
	roots := "writable_roots = [" + tomlString(sc.worktrees()) + "]" + tomlMark
	return planText(plan, filepath.Join(sc.dir(), "config.toml"), "", func(text string) (string, error) {
		var missingEnd string
		if text != "" && !strings.HasSuffix(text, "\n") {
			missingEnd = "\n"
		}
		text += missingEnd
		set, header := regexp.MustCompile(commentLine).ReplaceAllString(text, ""), regexp.MustCompile(sandboxHeader).FindStringIndex(text)
		switch {
		case !wanted:
			text = regexp.MustCompile(emptyOwnTable).ReplaceAllString(strings.Replace(text, roots, "", 1), "$1")
		case strings.Contains(set, "writable_roots") || (header == nil && strings.Contains(set, "sandbox_workspace_write")):
			plan.LacksWorktrees = !strings.Contains(set, "fr/worktrees")
		case header != nil:
			text = text[:header[1]] + roots + text[header[1]:]
		default:
			text += ownHeader + roots
		}
		return strings.TrimSuffix(text, missingEnd), nil
	})
}
