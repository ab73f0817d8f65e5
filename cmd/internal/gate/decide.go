package gate

import (
	"fmt"
	"slices"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/runner"
)

// code is the stable name of a failed check. Each policy.Kind is a code too.
type code string

const (
	protectedBranch  code = "protected_branch"
	contextMismatch  code = "context_mismatch"
	noIdentifier     code = "missing_branch_or_worktree"
	noArtifact       code = "missing_prepare_artifact"
	noHydration      code = "missing_hydration_status"
	noBaseline       code = "missing_baseline_command"
	noBaselineResult code = "missing_baseline_exit_code"
	noSandboxStatus  code = "missing_sandbox_policy_status"
	damagedArtifact  code = "damaged_artifact"
	staleArtifact    code = "stale_artifact"
	setupFailed      code = "setup_failed"
	baselineFailed   code = "baseline_failed"
	sandboxBlocked   code = "sandbox_blocked"
	dirtyTree        code = "dirty_tree"
)

// failure is a failed check, and the step that clears it.
type failure struct {
	code         code
	problem, fix string
}

// verdict is the result of the checks. The run passes if there are no failures.
type verdict struct {
	// unfinishedBaseline means that `fr prepare` started the baseline but recorded no exit code.
	unfinishedBaseline bool

	facts
	// merged is the context's Evidence, completed from git and the artifact.
	merged   Evidence
	failures []failure
	// remarks are printed only if there are no failures.
	remarks []string
}

func (v *verdict) fail(code code, problem, fix string) {
	v.failures = append(v.failures, failure{code, problem, fix})
}

func (v *verdict) remark(format string, args ...any) {
	v.remarks = append(v.remarks, fmt.Sprintf(format, args...))
}

// decide runs every check, even after one fails, so that the caller learns all that is left to do at once.
func decide(f facts) verdict {
	v := verdict{facts: f}
	if f.Applies() {
		v.checkClaims()
		v.checkBranch()
		v.checkEvidence()
		v.checkTree()
	}
	v.checkAudit()
	return v
}

// checkClaims compares what the context says about the checkout with what git says.
func (v *verdict) checkClaims() {
	l := v.live
	if l == nil {
		v.remark("this is not a git repository, so the context was not checked against git")
		return
	}
	if v.Branch != "" && !l.onBranch(v.Branch) {
		v.failMismatch("repo.gitBranch", v.Branch, "git is on "+describeHead(l.Branch))
	}
	if given := v.Evidence.BranchOrWorktree; given != "" && !l.identifiedBy(given) {
		v.failMismatch("workspaceIsolation.branchOrWorktree", given, "this is "+describeHead(l.Branch)+" at "+l.dir)
	}
	if v.Status != "" && v.Status != v.treeStatus() {
		v.failMismatch("repo.gitStatus", string(v.Status), "the tree is "+string(v.treeStatus()))
	}
}

func (v *verdict) failMismatch(key, claim, truth string) {
	v.fail(contextMismatch, fmt.Sprintf("%s is %s, but %s", key, claim, truth), "remove "+key+" from the context")
}

// checkBranch fails work on main, master or origin's default branch, unless a note approves it.
func (v *verdict) checkBranch() {
	var known gitops.Branches
	names := []string{v.Branch, v.Evidence.BranchOrWorktree}
	if v.live != nil {
		known.OriginDefault, names = v.live.defaultBranch, []string{v.live.Branch}
	}
	protected := known.LikelyDefaults()
	for _, branch := range slices.Compact(names) {
		switch {
		case branch == "" || !slices.ContainsFunc(protected, func(name string) bool { return sameBranch(name, branch) }):
		case approves(v.Notes, branch):
			v.remark("work on %s is approved by a note", branch)
		default:
			v.fail(protectedBranch, "the work would be done on "+branch,
				"work in a workspace from `fr prepare --branch BRANCH`; or, once the user approves, "+noteStep(branchApproved, branch))
		}
	}
}

// treeStatus comes from git, or from the context when there is no repository.
func (v *verdict) treeStatus() TreeStatus {
	switch {
	case v.live == nil:
		return v.Status
	case len(v.live.Changes) > 0:
		return Dirty
	}
	return Clean
}

func (v *verdict) checkTree() {
	if v.treeStatus() != Dirty {
		return
	}
	if reason := dirtyExpected.first(v.Notes); reason != "" {
		v.remark("uncommitted changes are expected: %s", reason)
		return
	}
	problem := "there are uncommitted changes"
	if v.live != nil {
		var paths []string
		for _, change := range v.live.Changes {
			paths = append(paths, change.Path)
		}
		problem += ": " + ui.ShortList(paths)
	}
	v.fail(dirtyTree, problem, "commit them, or "+noteStep(dirtyExpected, "REASON"))
}

func (v *verdict) checkAudit() {
	for _, finding := range v.findings {
		if finding.Status == policy.Blocked {
			v.fail(code(finding.Kind), finding.Problem, finding.Fix)
			continue
		}
		v.remark("warning: %s", finding.Problem)
		v.merged.SandboxPolicyStatus = policy.Warning
	}
}

// noteStep returns the advice to add a note.
func noteStep(l noteLabel, value string) string {
	return "add `" + runner.Join("--note", string(l)+": "+value) + "`"
}
