package gate

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/evidence"
	"fr/runner"
)

// checkEvidence takes each piece from the context, else from live git and the artifact.
func (v *verdict) checkEvidence() {
	v.evidence = v.Evidence
	e := &v.evidence
	if l := v.live; l == nil {
		e.BranchOrWorktree = cmp.Or(e.BranchOrWorktree, v.Branch)
	} else {
		e.BranchOrWorktree = cmp.Or(e.BranchOrWorktree, l.Branch, l.dir)
		if !v.checkArtifact() {
			return // a new artifact would supply all the rest
		}
		if e.PrepareArtifact = ""; l.artifact != nil {
			v.adopt(*l.artifact)
		}
	}
	v.checkPresence()
	v.checkOutcomes()
}

// checkArtifact reports whether the artifact, if there is one, speaks of this checkout as it is.
func (v *verdict) checkArtifact() bool {
	l, a := v.live, v.live.artifact
	var staleness string
	switch {
	case l.damage != nil:
		v.fail(damagedArtifact, ui.OneLine(l.damage), v.prepareAgain(""))
		return false
	case a == nil:
		return true
	case a.WorktreePath != l.dir:
		staleness = fmt.Sprintf("for the worktree %q, and this is %s", a.WorktreePath, l.dir)
	case a.Branch != l.Branch:
		staleness = "on " + position(a.Branch) + ", and this is " + position(l.Branch)
	case a.Commit == "":
		v.remark("warning: the artifact names no commit, so its age can't be told")
		return true
	case !l.descends:
		staleness = "at the commit " + a.Commit.Short() + ", which is not in the history of HEAD"
	default:
		return true
	}
	v.fail(staleArtifact, l.artifactPath+" was made "+staleness, v.prepareAgain(""))
	return false
}

// adopt fills in what the context left out. The context may replace the
// artifact's evidence with its own, but not talk a bad result away.
func (v *verdict) adopt(a prepare.Artifact) {
	e := &v.evidence
	e.PrepareArtifact = v.live.artifactPath
	e.HydrationStatus = cmp.Or(e.HydrationStatus, a.HydrationStatus)
	e.BaselineCommand = cmp.Or(e.BaselineCommand, a.BaselineCommand)
	if e.SandboxPolicyStatus == "" || a.SandboxPolicyStatus == policy.Blocked {
		e.SandboxPolicyStatus = a.SandboxPolicyStatus
	}
	if a.BaselineCommand != "" || a.BaselineExitCode != nil {
		v.adoptBaseline(a)
	}
	if a.SetupFailed() {
		v.fail(setupFailed, "the setup `"+a.SetupCommand+"` did not succeed", "mend what "+a.SetupArtifact+" shows, then "+v.prepareAgain(""))
	}
}

func (v *verdict) adoptBaseline(a prepare.Artifact) {
	e := &v.evidence
	recorded, claimed := a.BaselineExitCode, e.BaselineExitCode
	switch {
	case !slices.Equal(strings.Fields(e.BaselineCommand), strings.Fields(a.BaselineCommand)):
		if recorded == nil || *recorded != 0 {
			v.remark("warning: the context's baseline stands in for `%s`, which did not pass", a.BaselineCommand)
		}
	case recorded == nil:
		v.unfinishedBaseline, e.BaselineExitCode = true, nil
	default:
		if claimed != nil && *claimed != *recorded {
			v.contradict("workspaceIsolation.baselineExitCode", strconv.Itoa(*claimed), "the artifact records "+strconv.Itoa(*recorded))
		}
		e.BaselineExitCode = recorded
	}
}

func (v *verdict) checkPresence() {
	e, baseline := v.evidence, ""
	// With an artifact in hand, prepare has looked for a baseline and found none.
	if e.BaselineCommand == "" && e.PrepareArtifact != "" && v.live != nil && !v.live.artifact.SetupFailed() {
		baseline = "COMMAND"
	}
	existing := existingWorkspace.first(v.Notes)
	for _, piece := range []struct {
		present   bool
		code      code
		what, key string
	}{
		{e.BranchOrWorktree != "", noIdentifier, "branch or worktree identifier", "branchOrWorktree"},
		{e.PrepareArtifact != "" || existing != "", noArtifact, "prepare artifact", "prepareArtifact"},
		{e.HydrationStatus != "", noHydration, "hydration status", "hydrationStatus"},
		{e.BaselineCommand != "", noBaseline, "baseline command", "baselineCommand"},
		{e.BaselineExitCode != nil, noBaselineResult, "baseline exit code", "baselineExitCode"},
		{e.SandboxPolicyStatus != "", noSandboxStatus, "sandbox policy status", "sandboxPolicyStatus"},
	} {
		if piece.present {
			continue
		}
		problem, fix := "there is no "+piece.what, "set workspaceIsolation."+piece.key+" in the context"
		if v.live != nil && piece.code == noArtifact {
			problem, fix = problem+" at "+v.live.artifactPath, addNote(existingWorkspace, v.live.dir)
		}
		if piece.code == noBaselineResult && v.unfinishedBaseline {
			problem, fix = "the baseline did not run to its end", v.prepareAgain("")+", with a longer --timeout if it needs one"
		} else if v.live != nil {
			fix = v.prepareAgain(baseline) + "; or " + fix
		}
		v.fail(piece.code, problem, fix)
	}
	if e.PrepareArtifact == "" && existing != "" {
		v.remark("the existing workspace %s stands in for a prepare artifact", existing)
	}
}

func (v *verdict) checkOutcomes() {
	e := v.evidence
	if e.HydrationStatus == prepare.Degraded {
		remark := "warning: hydration is degraded, so some agent config is missing"
		if l := v.live; l != nil && l.artifact != nil && l.artifact.HydrationStatus == prepare.Degraded && !l.artifact.HydrateAgentConfig {
			remark += "; `fr prepare` copies it only with --hydrate-agent-config"
		}
		v.remark("%s", remark)
	}
	if exit := e.BaselineExitCode; exit != nil && *exit != 0 {
		if problem := fmt.Sprintf("the baseline exited with %d", *exit); v.RequireGreenBaseline {
			v.fail(baselineFailed, problem, "make `"+e.BaselineCommand+"` pass, then "+v.renew("baselineExitCode", v.Evidence.BaselineExitCode != nil))
		} else {
			v.remark("warning: %s", problem)
		}
	}
	switch e.SandboxPolicyStatus {
	case policy.Blocked:
		v.fail(sandboxBlocked, "the sandbox policy status is blocked",
			"mend what `fr policy check` reports, then "+v.renew("sandboxPolicyStatus", v.Evidence.SandboxPolicyStatus == policy.Blocked))
	case policy.Warning, policy.NotChecked:
		v.remark("warning: the sandbox policy status is %s", e.SandboxPolicyStatus)
	default:
	}
}

// renew is the step that replaces a bad outcome, wherever that is written down.
func (v *verdict) renew(key string, inContext bool) string {
	update := "update workspaceIsolation." + key + " in the context"
	switch {
	case v.live == nil || v.live.artifact == nil:
		return update
	case inContext:
		return v.prepareAgain("") + " and " + update
	}
	return v.prepareAgain("")
}

// prepareAgain is the step that makes fresh evidence, with the flags that
// this checkout was last prepared with. baseline is for when there is no other.
func (v *verdict) prepareAgain(baseline string) string {
	l, words := v.live, []string{"fr", "prepare"}
	if v.Elsewhere {
		words = append(words, "--repo", l.dir)
	}
	// An artifact from elsewhere may have come with a clone, and its commands are nobody's choice.
	if a := l.artifact; a != nil && a.WorktreePath == l.dir {
		// Copies from another source are there still, and a container may have written its name.
		if l.hydratedFromBase {
			words = append(words, "--hydrate-agent-config")
		}
		if a.SetupFlag != nil {
			words = append(words, "--setup-command", *a.SetupFlag)
		}
		baseline = cmp.Or(a.BaselineFlag, baseline)
	}
	if baseline = cmp.Or(v.Evidence.BaselineCommand, baseline); baseline != "" {
		words = append(words, "--baseline-command", baseline)
	}
	step := "run `" + runner.Join(words...) + "`"
	if path := filepath.Clean(l.artifactPath); path != evidence.ArtifactPath && path != filepath.Join(l.dir, evidence.ArtifactPath) {
		step += " and remove workspaceIsolation.prepareArtifact from the context"
	}
	return step
}
