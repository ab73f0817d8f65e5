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

// agentState is agents' logins, memory, logs and caches.
var agentState = harness.Collect(func(h harness.Harness) []string { return h.StatePaths })

var (
	agentStatePattern = components(strings.ReplaceAll(strings.Join(agentState, "|"), ".", `\.`))
	// The files beside a database hold its latest rows.
	runtimePattern  = components(`(verification-results|verification-verdict|runtime-verdict)-[^/]*|[^/]*\.sqlite3?(-wal|-shm|-journal)?`)
	evidencePattern = components(`worktree-prepare(\.json|-(setup|baseline)\.log)|\.fr-leases`)
)

// components matches whole names at any depth, in any letter case, as macOS does.
// It compiles at the first use, because each hook would otherwise pay for that.
func components(names string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?is)(^|/)(` + names + `)(/|$)`) })
}

// IsRuntime reports whether a path is, or lies in, a run's database or verdict.
func IsRuntime(path string) bool { return runtimePattern().MatchString(path) }

// IsAgentState reports whether a path is, or lies in, an agent's login, memory, logs or cache.
func IsAgentState(path string) bool { return agentStatePattern().MatchString(path) }

// IsEvidence reports whether a path is, or lies in, what fr keeps of one run: the
// artifact and logs of `fr prepare`, and leases.
func IsEvidence(path string) bool { return evidencePattern().MatchString(path) }

// Excluded reports whether a path is, or lies in, something that never goes to a worktree.
func Excluded(path string) bool { return IsAgentState(path) || IsRuntime(path) || IsEvidence(path) }

var errExcluded = errors.New("never copied")

// Screen knows a checkout's excluded files under their other names too: those
// that links, in either direction, and hard links give them.
type Screen struct {
	root   string
	places []place
}

// place is where something of agentState really is.
type place struct {
	path string
	info fs.FileInfo
}

// NewScreen covers the checkout at a real path, and the operator's home.
func NewScreen(root string) Screen {
	screen := Screen{root: root}
	for _, owner := range []string{root, os.Getenv("HOME")} {
		for _, name := range agentState {
			path := filepath.Join(owner, name)
			info, err := os.Stat(path)
			if err != nil || !filepath.IsAbs(path) {
				continue
			}
			path = safefs.RealPath(path)
			if _, holdsRoot := safefs.Within(path, root); !holdsRoot {
				screen.places = append(screen.places, place{path, info})
			}
		}
	}
	return screen
}

// Hides reports whether a real path is excluded. Within the checkout, the
// folders above the checkout don't count.
func (s Screen) Hides(path string) bool {
	name, inside := safefs.Within(s.root, path)
	if !inside {
		name = path
	}
	if Excluded(name) {
		return true
	}
	info, err := os.Stat(path)
	for _, place := range s.places {
		if _, within := safefs.Within(place.path, path); within || (err == nil && os.SameFile(info, place.info)) {
			return true
		}
	}
	return false
}

// resolve returns the real path of a name in the checkout, or errExcluded.
func (s Screen) resolve(name string) (string, error) {
	if Excluded(name) {
		return "", errExcluded
	}
	path, err := filepath.EvalSymlinks(filepath.Join(s.root, name))
	if err == nil && s.Hides(path) {
		return "", errExcluded
	}
	return path, err
}
