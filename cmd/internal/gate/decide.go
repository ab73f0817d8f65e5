package gate

import (
	"fmt"
	"slices"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/runner"
)

// code is the stable name of a failed check. The audit's kinds are codes too.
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

// verdict passes when it has no failures.
type verdict struct {
	// unfinishedBaseline means that prepare started the baseline, and saw no exit code.
	unfinishedBaseline bool

	facts
	evidence Evidence
	failures []failure
	remarks  []string
}

func (v *verdict) fail(code code, problem, fix string) {
	v.failures = append(v.failures, failure{code, problem, fix})
}

func (v *verdict) remark(format string, args ...any) {
	v.remarks = append(v.remarks, fmt.Sprintf(format, args...))
}

// decide runs every check, so that one verdict names all that is left to do.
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

// checkClaims holds the context against live git.
func (v *verdict) checkClaims() {
	l := v.live
	if l == nil {
		v.remark("this is no git repository, so the context was taken at its word")
		return
	}
	if v.Branch != "" && !l.onBranch(v.Branch) {
		v.contradict("repo.gitBranch", v.Branch, "git is on "+position(l.Branch))
	}
	if given := v.Evidence.BranchOrWorktree; given != "" && !l.named(given) {
		v.contradict("workspaceIsolation.branchOrWorktree", given, "this is "+position(l.Branch)+" at "+l.dir)
	}
	if v.Status != "" && v.Status != v.treeStatus() {
		v.contradict("repo.gitStatus", string(v.Status), "the tree is "+string(v.treeStatus()))
	}
}

func (v *verdict) contradict(key, claim, truth string) {
	v.fail(contextMismatch, fmt.Sprintf("%s is %s, but %s", key, claim, truth), "remove "+key+" from the context")
}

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
				"work in a workspace from `fr prepare --branch BRANCH`; or, once the user approves, "+addNote(branchApproved, branch))
		}
	}
}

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
	v.fail(dirtyTree, problem, "commit them, or "+addNote(dirtyExpected, "REASON"))
}

func (v *verdict) checkAudit() {
	for _, finding := range v.findings {
		if finding.Status == policy.Blocked {
			v.fail(code(finding.Kind), finding.Problem, finding.Fix)
			continue
		}
		v.remark("warning: %s", finding.Problem)
		v.evidence.SandboxPolicyStatus = policy.Warning
	}
}

func addNote(l label, value string) string {
	return "add `" + runner.Join("--note", string(l)+": "+value) + "`"
}
