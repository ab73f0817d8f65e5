package doctor

import (
	"cmp"
	"context"
	"strings"

	"fr/cmd/internal/agent/install"
	"fr/cmd/internal/agent/location"
)

// checkAgents warns only once a harness has fr's hooks: until then, nobody counts on them.
func checkAgents(ctx context.Context, s facts) []Check {
	const name = "agents"
	base, _ := s.project.Base(ctx) // checkRepository reports a failure
	checkout := cmp.Or(base, s.project.Git.Here.Dir)
	if checkout == "" {
		return nil
	}
	var harnesses []string
	for _, harness := range install.InstalledFor(checkout) {
		harnesses = append(harnesses, string(harness.Name))
	}
	switch {
	case len(harnesses) == 0:
		return []Check{{Name: name, Status: Skipped, Detail: "this repository is unguarded: no harness has fr's hooks; `fr agent install` adds them"}}
	case !location.OptedIn(checkout):
		return []Check{{
			Name: name, Status: Warning, Detail: "this repository is unguarded: it has no named profile and no profiles file",
			Fix: "run `fr init`, or `fr agent install " + harnesses[0] + " --project`",
		}}
	case s.project.Git.Here.Dir != "" && len(install.InstalledFor(s.project.Git.Here.Dir)) < len(harnesses):
		return []Check{{
			Name: name, Status: Warning, Detail: "this worktree lacks hooks that the base checkout has",
			Fix: "commit and push them there, and merge the default branch into this one",
		}}
	}
	return []Check{passed(name, "guarded in %s", strings.Join(harnesses, ", "))}
}
