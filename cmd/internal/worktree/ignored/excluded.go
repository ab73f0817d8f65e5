package ignored

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"fr/cmd/internal/agent/harness"
	"fr/state/safefs"
)

// agentState lists the paths of agents' logins, memory, logs and caches.
var agentState = harness.Collect(func(h harness.Harness) []string { return h.StatePaths })

var (
	agentStatePattern = componentPattern(strings.ReplaceAll(strings.Join(agentState, "|"), ".", `\.`))
	// SQLite's -wal, -shm and -journal files are included, because they hold a database's latest rows.
	runtimePattern = componentPattern(`(verification-results|verification-verdict|runtime-verdict)-[^/]*|` +
		`[^/]*\.sqlite3?(-wal|-shm|-journal)?`)
	evidencePattern = componentPattern(`worktree-prepare(\.json|-(setup|baseline)\.log)|\.fr-leases`)
)

// componentPattern returns a pattern that matches whole path components at any depth. It ignores case, as macOS does.
// It is compiled on first use, because every hook would otherwise pay for that at start-up.
func componentPattern(names string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?is)(^|/)(` + names + `)(/|$)`) })
}

// IsRuntime reports whether a path is, or is inside, a run's database or verdict.
func IsRuntime(path string) bool { return runtimePattern().MatchString(path) }

// IsAgentState reports whether a path is, or is inside, an agent's login, memory, logs or cache.
func IsAgentState(path string) bool { return agentStatePattern().MatchString(path) }

// IsEvidence reports whether a path is, or is inside, the artifact or a log of `fr prepare`, or a lease.
func IsEvidence(path string) bool { return evidencePattern().MatchString(path) }

// Excluded reports whether a path is, or is inside, something that must never be copied to a worktree.
func Excluded(path string) bool { return IsAgentState(path) || IsRuntime(path) || IsEvidence(path) }

var errExcluded = errors.New("never copied")

// Exclusions recognizes a checkout's excluded files under other names too: through symbolic links to them or from them, and
// through hard links.
type Exclusions struct {
	root       string
	statePaths []statePath
}

// statePath is the real path and the FileInfo of an entry of agentState that exists.
type statePath struct {
	path string
	info fs.FileInfo
}

// NewExclusions returns a Screen for the agent state in the checkout at the real path root, and in the operator's home folder.
func NewExclusions(root string) Exclusions {
	exclusions := Exclusions{root: root}
	for _, owner := range []string{root, os.Getenv("HOME")} {
		for _, name := range agentState {
			path := filepath.Join(owner, name)
			info, err := os.Stat(path)
			if err != nil || !filepath.IsAbs(path) {
				continue
			}
			path = safefs.RealPath(path)
			if _, holdsRoot := safefs.Within(path, root); !holdsRoot {
				exclusions.statePaths = append(exclusions.statePaths, statePath{path, info})
			}
		}
	}
	return exclusions
}

// Excludes reports whether a real path is excluded. For a path in the checkout, the names of the checkout's parent folders
// are not considered.
func (s Exclusions) Excludes(path string) bool {
	name, inside := safefs.Within(s.root, path)
	if !inside {
		name = path
	}
	if Excluded(name) {
		return true
	}
	info, err := os.Stat(path)
	for _, known := range s.statePaths {
		if _, within := safefs.Within(known.path, path); within || (err == nil && os.SameFile(info, known.info)) {
			return true
		}
	}
	return false
}

// resolve returns the real path of a name in the checkout, or errExcluded.
func (s Exclusions) resolve(name string) (string, error) {
	if Excluded(name) {
		return "", errExcluded
	}
	path, err := filepath.EvalSymlinks(filepath.Join(s.root, name))
	if err == nil && s.Excludes(path) {
		return "", errExcluded
	}
	return path, err
}
