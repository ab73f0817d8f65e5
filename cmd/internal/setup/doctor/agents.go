package doctor

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"fr/cmd/internal/agent/install"
	"fr/cmd/internal/agent/location"
	"fr/cmd/internal/agent/readiness"
	"fr/cmd/internal/refusal"
	"fr/runner"
)

const agentsCheck = "agents"

// checkAgents checks that fr's hooks guard the repository. It warns only if a harness has the hooks installed,
// because until then nobody relies on them.
func checkAgents(ctx context.Context, f facts) []Check {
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
		return skipped(agentsCheck, "this repository is unguarded: no harness has fr's hooks; `fr agent install` adds them")
	case !location.OptedIn(checkout):
		return []Check{{
			Name: agentsCheck, Status: Warning, Detail: "this repository is unguarded: it has no named profile and no profiles file",
			Fix: "run `fr init`, or `fr agent install " + harnesses[0] + " --project`",
		}}
	case f.project.Git.Here.Dir != "" && len(install.InstalledFor(f.project.Git.Here.Dir)) < len(harnesses):
		return []Check{{
			Name: agentsCheck, Status: Warning, Detail: "this worktree lacks hooks that the base checkout has",
			Fix: "commit and push the hooks in the base checkout, then merge the default branch into this worktree's branch",
		}}
	}
	if _, err := runner.Find("fr"); err != nil {
		return []Check{{
			Name: agentsCheck, Status: Warning, Detail: "this repository is unguarded: fr is not on PATH, so the hooks can't run",
			Fix: "add fr's folder to PATH",
		}}
	}
	return checkHarnesses(ctx, checkout, cmp.Or(f.project.Git.Here.Dir, checkout))
}

// checkHarnesses warns of each harness that has fr's hooks, but would not run them in the checkout dir.
func checkHarnesses(ctx context.Context, base, dir string) (checks []Check) {
	var guarded []string
	for _, h := range install.InstalledFor(base) {
		user, project := install.Scope{Harness: h}, install.Scope{Harness: h, Project: dir}
		start := readiness.Start{Harness: h, Dir: dir, Base: base, ForUser: user.Installed(), Routed: user.Routes() || project.Routes()}
		if off, isOff := errors.AsType[*refusal.Error](start.Check(ctx)); isOff {
			checks = append(checks, Check{Name: agentsCheck, Status: Warning, Detail: off.Message, Fix: off.Next})
		} else {
			guarded = append(guarded, string(h.Name))
		}
	}
	if len(guarded) > 0 {
		checks = append(checks, passed(agentsCheck, "guarded in %s", strings.Join(guarded, ", ")))
	}
	return checks
}
