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

// checkEvidence merges the evidence and checks it. Each piece comes from the context if it is given there, and otherwise
// from git or the artifact.
func (v *verdict) checkEvidence() {
	v.merged = v.Evidence
	e := &v.merged
	if l := v.live; l == nil {
		e.BranchOrWorktree = cmp.Or(e.BranchOrWorktree, v.Branch)
	} else {
		e.BranchOrWorktree = cmp.Or(e.BranchOrWorktree, l.Branch, l.dir)
		if !v.checkArtifact() {
			return // a new artifact will supply the other pieces, so they are not reported as missing
		}
		e.PrepareArtifact = "" // a path in the context counts only if the artifact exists
		if l.artifact != nil {
			v.fillFromArtifact(*l.artifact)
		}
	}
	v.checkPresence()
	v.checkOutcomes()
}

// checkArtifact records a failure and returns false if the artifact is damaged or stale. A missing artifact passes here.
func (v *verdict) checkArtifact() bool {
	l, a := v.live, v.live.artifact
	var staleness string
	switch {
	case l.artifactErr != nil:
		v.fail(damagedArtifact, ui.OneLine(l.artifactErr), v.prepareStep(""))
		return false
	case a == nil:
		return true
	case a.WorktreePath != l.dir:
		staleness = fmt.Sprintf("for the worktree %q, and this is %s", a.WorktreePath, l.dir)
	case a.Branch != l.Branch:
		staleness = "on " + describeHead(a.Branch) + ", and this is " + describeHead(l.Branch)
	case a.Commit == "":
		v.remark("warning: the artifact names no commit, so fr can't check whether it is stale")
		return true
	case !l.commitInHistory:
		staleness = "at the commit " + a.Commit.Short() + ", which is not in the history of HEAD"
	default:
		return true
	}
	v.fail(staleArtifact, l.artifactPath+" was made "+staleness, v.prepareStep(""))
	return false
}

// fillFromArtifact fills in the evidence that the context left out. The context may replace the artifact's evidence with its
// own, but it can't override a blocked status, a failed setup or a recorded exit code.
func (v *verdict) fillFromArtifact(a prepare.Artifact) {
	e := &v.merged
	e.PrepareArtifact = v.live.artifactPath
	e.HydrationStatus = cmp.Or(e.HydrationStatus, a.HydrationStatus)
	e.BaselineCommand = cmp.Or(e.BaselineCommand, a.BaselineCommand)
	if e.SandboxPolicyStatus == "" || a.SandboxPolicyStatus == policy.Blocked {
		e.SandboxPolicyStatus = a.SandboxPolicyStatus
	}
	if a.BaselineCommand != "" || a.BaselineExitCode != nil {
		v.reconcileBaseline(a)
	}
	if a.SetupFailed() {
		v.fail(setupFailed, "the setup `"+a.SetupCommand+"` did not succeed",
			"fix the error that its log "+a.SetupArtifact+" shows, then "+v.prepareStep(""))
	}
}

// reconcileBaseline takes the artifact's exit code, unless the context names a different baseline command.
func (v *verdict) reconcileBaseline(a prepare.Artifact) {
	e := &v.merged
	recorded, claimed := a.BaselineExitCode, e.BaselineExitCode
	switch {
	case !slices.Equal(strings.Fields(e.BaselineCommand), strings.Fields(a.BaselineCommand)):
		if recorded == nil || *recorded != 0 {
			v.remark("warning: the context's baseline is used instead of `%s`, which did not pass", a.BaselineCommand)
		}
	case recorded == nil:
		v.unfinishedBaseline, e.BaselineExitCode = true, nil
	default:
		if claimed != nil && *claimed != *recorded {
			v.failMismatch("workspaceIsolation.baselineExitCode", strconv.Itoa(*claimed), "the artifact records "+strconv.Itoa(*recorded))
		}
		e.BaselineExitCode = recorded
	}
}

// checkPresence records a failure for each missing piece of evidence.
func (v *verdict) checkPresence() {
	e, baseline := v.merged, ""
	// If `fr prepare` has already looked for a baseline and found none, running it again helps only with an explicit
	// command.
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
			problem, fix = problem+" at "+v.live.artifactPath, noteStep(existingWorkspace, v.live.dir)
		}
		if piece.code == noBaselineResult && v.unfinishedBaseline {
			problem, fix = "the baseline did not run to its end", v.prepareStep("")+", with a longer --timeout if it needs one"
		} else if v.live != nil {
			fix = v.prepareStep(baseline) + "; or " + fix
		}
		v.fail(piece.code, problem, fix)
	}
	if e.PrepareArtifact == "" && existing != "" {
		v.remark("the existing workspace %s is accepted instead of a prepare artifact", existing)
	}
}

// checkOutcomes checks the results that the evidence reports: of hydration, the baseline and the audit.
func (v *verdict) checkOutcomes() {
	e := v.merged
	if e.HydrationStatus == prepare.Degraded {
		remark := "warning: hydration is degraded, so some agent config is missing"
		if l := v.live; l != nil && l.artifact != nil && l.artifact.HydrationStatus == prepare.Degraded && !l.artifact.HydrateAgentConfig {
			remark += "; `fr prepare` copies it only with --hydrate-agent-config"
		}
		v.remark("%s", remark)
	}
	if exit := e.BaselineExitCode; exit != nil && *exit != 0 {
		problem := fmt.Sprintf("the baseline exited with %d", *exit)
		if v.RequireGreenBaseline {
			v.fail(baselineFailed, problem,
				"make `"+e.BaselineCommand+"` pass, then "+v.refreshStep("baselineExitCode", v.Evidence.BaselineExitCode != nil))
		} else {
			v.remark("warning: %s", problem)
		}
	}
	switch e.SandboxPolicyStatus {
	case policy.Blocked:
		v.fail(sandboxBlocked, "the sandbox policy status is blocked",
			"run `fr policy check` and fix each violation that it lists, then "+
				v.refreshStep("sandboxPolicyStatus", v.Evidence.SandboxPolicyStatus == policy.Blocked))
	case policy.Warning, policy.NotChecked:
		v.remark("warning: the sandbox policy status is %s", e.SandboxPolicyStatus)
	default:
	}
}

// refreshStep returns the advice for replacing a bad result, which may be recorded in the artifact, the context or both.
func (v *verdict) refreshStep(key string, inContext bool) string {
	update := "update workspaceIsolation." + key + " in the context"
	switch {
	case v.live == nil || v.live.artifact == nil:
		return update
	case inContext:
		return v.prepareStep("") + " and " + update
	}
	return v.prepareStep("")
}

// prepareStep returns the advice to run `fr prepare` with the flags that this checkout was last prepared with. baseline is
// the --baseline-command to suggest if neither the context nor the artifact has one.
func (v *verdict) prepareStep(baseline string) string {
	l, words := v.live, []string{"fr", "prepare"}
	if v.Elsewhere {
		words = append(words, "--repo", l.dir)
	}
	// Another worktree's artifact may have been committed by a stranger, so its commands are never suggested.
	if a := l.artifact; a != nil && a.WorktreePath == l.dir {
		// --agent-config-source is not repeated: its copies are still there, and a container may have changed the recorded
		// path.
		if l.copiedFromBase {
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
