package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/shell"
	"fr/cmd/internal/workspace/session"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// maxWildcards and maxMatches keep the cost of a glob small. One with more wildcards is judged as it is written.
const (
	maxWildcards = 3
	maxMatches   = 512
)

// bases are the checkouts that an armed session may not write to: its own base checkout, and that of any repository that has
// opted in.
type bases struct {
	home     state.Home
	sentinel session.Sentinel
	// roots has the results of holding.
	roots map[string]string
}

func newBases(home state.Home, sentinel session.Sentinel) bases {
	return bases{home: home, sentinel: sentinel, roots: map[string]string{}}
}

// baseWrite is a call that may change the base checkout at root.
type baseWrite struct {
	call shell.Call
	root string
	// named means that the call runs elsewhere, and names file. encloses means that file is a folder above root.
	named, encloses bool
	file            shell.Word
}

// writeBy reports whether a call may change a base checkout, by running there or by naming its files.
func (b bases) writeBy(call shell.Call) (baseWrite, bool) {
	here := b.holding(safefs.Destination(call.Dir, "."))
	if _, known := filesWritten(call); here != "" && !known {
		return baseWrite{call: call, root: here}, true
	}
	for _, t := range targets(call) {
		for _, path := range t.paths(call.Dir) {
			root := b.holding(path)
			if root != "" && !location.InPlainDir(strings.TrimPrefix(path, root)) { // a worktree there may be yet to be made
				return baseWrite{call: call, root: root, named: root != here, file: t.Word}, true
			} else if _, encloses := safefs.Within(path, b.sentinel.RepoRoot); encloses && t.recursive {
				return baseWrite{call: call, root: b.sentinel.RepoRoot, named: true, encloses: true, file: t.Word}, true
			}
		}
	}
	return baseWrite{}, false
}

// holding returns the top of the guarded base checkout that contains a path, or "". The path's folder must have its links
// resolved.
func (b bases) holding(path string) string {
	root, known := b.roots[path]
	if known {
		return root
	}
	if info, err := os.Lstat(path); (err != nil || !info.IsDir()) && path != filepath.Dir(path) {
		root = b.holding(filepath.Dir(path)) // the files of a folder share one lookup
	} else if _, inWorktrees := safefs.Within(b.home.Worktrees(), path); !inWorktrees { // a base checkout may be the home folder
		loc := location.Of(b.home, path)
		if i := slices.IndexFunc(loc.Repos, b.guards); i >= 0 && loc.Kind == location.BaseCheckout {
			root = loc.Repos[i].Here.Dir
		}
	}
	b.roots[path] = root
	return root
}

func (b bases) guards(repo *gitops.Repo) bool {
	return repo.Here.Dir == b.sentinel.RepoRoot || location.OptedIn(repo.Here.Dir)
}

// workspaceOf returns the worktree that the session bound last in the repository at root, or "".
func (b bases) workspaceOf(root string) string {
	if repo, isTop := gitops.RootedAt(root); isTop {
		for _, worktree := range slices.Backward(b.sentinel.Live(b.home)) {
			if locator, found := b.home.Enclosing(worktree); found && locator.GitCommonDir == repo.CommonDir {
				return worktree
			}
		}
	}
	return ""
}

// paths returns the real paths that a target stands for in a call that runs in dir.
func (t target) paths(dir string) []string {
	name := t.Text
	if t.Partial {
		name += "_" // stands for the unknown rest
	}
	if name == "" || strings.HasPrefix(name, "/dev/") { // /dev/stdout would resolve to fr's own stream, not to the command's
		return nil
	}
	resolve := func(name string) string {
		if folder, last := filepath.Split(name); t.keepsLink && last != "" {
			return filepath.Join(safefs.Destination(dir, folder), last)
		}
		return safefs.Destination(dir, name)
	}
	paths := []string{resolve(name)}
	wildcards := strings.Count(name, "*") + strings.Count(name, "?") + strings.Count(name, "[")
	if wildcards > 0 && wildcards <= maxWildcards {
		matches, _ := filepath.Glob(paths[0]) // the shell leaves a malformed pattern as it is
		for _, match := range matches[:min(len(matches), maxMatches)] {
			if !isHidden(match) || isHidden(name) { // the shell's wildcards don't match a leading dot
				paths = append(paths, resolve(match))
			}
		}
	}
	return paths
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
