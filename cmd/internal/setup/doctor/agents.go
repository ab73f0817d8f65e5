package doctor

import (
	"cmp"
	"context"
	"strings"

	"fr/cmd/internal/agent/install"
	"fr/cmd/internal/agent/location"
)

// checkAgents checks that fr's hooks guard the repository. It warns only if a harness has the hooks installed,
// because until then nobody relies on them.
func checkAgents(ctx context.Context, f facts) []Check {
	const name = "agents"
	base, _ := f.project.Base(ctx) // checkRepository reports a failure
	checkout := cmp.Or(base, f.project.Git.Here.Dir)
	if checkout == "" {
		return nil
	}
	var harnesses []string
	for _, harness := range install.InstalledFor(checkout) {
		harnesses = append(harnesses, string(harness.Name))
	}
	switch {
	case len(harnesses) == 0:
		return skipped(name, "this repository is unguarded: no harness has fr's hooks; `fr agent install` adds them")
	case !location.OptedIn(checkout):
		return []Check{{
			Name: name, Status: Warning, Detail: "this repository is unguarded: it has no named profile and no profiles file",
			Fix: "run `fr init`, or `fr agent install " + harnesses[0] + " --project`",
		}}
	case f.project.Git.Here.Dir != "" && len(install.InstalledFor(f.project.Git.Here.Dir)) < len(harnesses):
		return []Check{{
			Name: name, Status: Warning, Detail: "this worktree lacks hooks that the base checkout has",
			Fix: "commit and push the hooks in the base checkout, then merge the default branch into this worktree's branch",
		}}
	}
	return []Check{passed(name, "guarded in %s", strings.Join(harnesses, ", "))}
}
