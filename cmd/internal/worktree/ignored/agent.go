package ignored

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/gitops"
	"fr/state/safefs"
)

// AgentPaths are the files and folders, at the top of a checkout, that configure agents.
var AgentPaths = slices.Concat(
	harness.Collect(func(h harness.Harness) []string { return h.ConfigFolders }),
	harness.Collect(func(h harness.Harness) []string { return h.InstructionFiles }),
)

// maxAgentFiles stops a link to some large folder from being copied whole.
const maxAgentFiles = 20_000

// AgentConfig is the agent config in a folder that can be copied to a worktree.
type AgentConfig struct {
	// Names lists the files and links to pass to Copy.
	Names []string
	// Excluded lists what must never be copied. An excluded folder is listed once, without its files.
	Excluded   []string
	Unreadable map[string]error
}

// AgentConfigOf lists the agent config in a checkout that git ignores, and that a new worktree therefore lacks.
func AgentConfigOf(ctx context.Context, base gitops.Checkout) (AgentConfig, error) {
	ignored, err := base.Ignored(ctx)
	return listAgentConfig(base.Dir, slices.DeleteFunc(ignored, func(name string) bool {
		return !slices.Contains(AgentPaths, Top(name))
	})), err
}

// AgentConfigIn lists all the agent config in the folder at a real path.
func AgentConfigIn(dir string) AgentConfig {
	return listAgentConfig(dir, slices.DeleteFunc(slices.Clone(AgentPaths), func(name string) bool {
		present, err := safefs.Exists(filepath.Join(dir, name))
		return !present && err == nil
	}))
}

// Top is the first component of a relative path.
func Top(name string) string {
	top, _, _ := strings.Cut(name, "/")
	return top
}

func listAgentConfig(root string, starts []string) AgentConfig {
	walk := agentWalk{exclusions: NewExclusions(root), seen: map[string]bool{}, AgentConfig: AgentConfig{Unreadable: map[string]error{}}}
	for _, start := range starts {
		walk.visit(path.Clean(start), []string{root})
	}
	return walk.AgentConfig
}

type agentWalk struct {
	exclusions Exclusions
	// seen is needed because git may name both a folder and what is in it.
	seen map[string]bool
	AgentConfig
}

// visit lists a file or folder. It follows a link to a folder outside the checkout, such as one into the user's
// dotfiles. above holds the real paths of the folders being visited, to detect loops.
func (w *agentWalk) visit(name string, above []string) {
	if w.seen[name] || IsEvidence(name) || path.Base(name) == ".git" {
		return
	}
	if len(w.seen) >= maxAgentFiles {
		w.Unreadable[Top(name)] = fmt.Errorf("agent config has more than the limit of %d files and folders", maxAgentFiles)
		return
	}
	w.seen[name] = true
	if err := w.add(name, above); errors.Is(err, errExcluded) {
		w.Excluded = append(w.Excluded, name)
	} else if err != nil {
		w.Unreadable[name] = err
	}
}

func (w *agentWalk) add(name string, above []string) error {
	source, err := w.exclusions.resolve(name)
	if err != nil {
		return err
	}
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	resolved, inside := safefs.Within(w.exclusions.root, source)
	switch {
	case info.Mode().IsRegular(), info.IsDir() && inside && resolved != name:
		w.Names = append(w.Names, name)
		return nil
	case !info.IsDir(): // a socket or pipe configures nothing
		return nil
	case slices.ContainsFunc(above, func(dir string) bool { _, loops := safefs.Within(source, dir); return loops }):
		return errors.New("it is a link to one of its own parent folders")
	}
	entries, err := os.ReadDir(source)
	for _, entry := range entries {
		w.visit(path.Join(name, entry.Name()), append(above, source))
	}
	return err
}
