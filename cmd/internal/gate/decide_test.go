package gate

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/worktree/evidence"
	"fr/gitops"
)

// byHand is a strict run outside a repository, with all its evidence.
func byHand() facts {
	return facts{Request: Request{Context: Context{Strict: true, Evidence: Evidence{
		BranchOrWorktree: "feat", PrepareArtifact: evidence.ArtifactPath, HydrationStatus: prepare.Ready,
		BaselineCommand: "make test", BaselineExitCode: new(0), SandboxPolicyStatus: policy.Allowed,
	}}}}
}

// prepared is a strict run with no context, in a checkout that was just prepared.
func prepared() facts {
	const head = "0123456789abcdef0123456789abcdef01234567"
	return facts{Request: Request{Context: Context{Strict: true}}, live: &checkoutState{
		Summary: gitops.Summary{Branch: "feat", Head: head}, dir: "/work/trees/app", defaultBranch: "trunk",
		artifactPath: evidence.ArtifactPath, commitInHistory: true,
		artifact: &prepare.Artifact{
			WorktreePath: "/work/trees/app", Branch: "feat", Commit: head, Hydration: prepare.Hydration{HydrationStatus: prepare.Ready},
			BaselineCommand: "make test", BaselineFlag: "make test", BaselineExitCode: new(0), SandboxPolicyStatus: policy.Allowed,
		},
	}}
}

func (f *facts) on(branch string) { f.live.Branch, f.live.artifact.Branch = branch, branch }

func codesOf(v verdict) string {
	var codes []string
	for _, f := range v.failures {
		codes = append(codes, string(f.code))
	}
	return strings.Join(codes, " ")
}

var decisions = []struct {
	name   string
	start  func() facts
	change func(f *facts)
	// want is the codes of the failed checks. says is text that one of the notes must contain.
	want code
	says string
}{
	{"all by hand", byHand, func(*facts) {}, "", "passed (strict)"},
	{"no identifier", byHand, func(f *facts) { f.Evidence.BranchOrWorktree = "" }, noIdentifier, "branchOrWorktree"},
	{"no artifact path", byHand, func(f *facts) { f.Evidence.PrepareArtifact = "" }, noArtifact, "prepareArtifact"},
	{"no hydration status", byHand, func(f *facts) { f.Evidence.HydrationStatus = "" }, noHydration, "hydrationStatus"},
	{"no baseline command", byHand, func(f *facts) { f.Evidence.BaselineCommand = "" }, noBaseline, "baselineCommand"},
	{"no baseline exit code", byHand, func(f *facts) { f.Evidence.BaselineExitCode = nil }, noBaselineResult, "baselineExitCode"},
	{"no sandbox status", byHand, func(f *facts) { f.Evidence.SandboxPolicyStatus = "" }, noSandboxStatus, "sandboxPolicyStatus"},
	{"the branch identifies", byHand, func(f *facts) { f.Evidence.BranchOrWorktree, f.Branch = "", "feat" }, "", "passed"},
	{"an existing workspace", byHand, func(f *facts) {
		f.Evidence.PrepareArtifact, f.Notes = "", []string{"existing-workspace: ci-7"}
	}, "", "ci-7 is accepted"},
	{"an unnamed workspace", byHand, func(f *facts) {
		f.Evidence.PrepareArtifact, f.Notes = "", []string{"existing-workspace: "}
	}, noArtifact, ""},
	{"main as the branch", byHand, func(f *facts) { f.Branch = "main" }, protectedBranch, ""},
	{"master as the identifier", byHand, func(f *facts) { f.Evidence.BranchOrWorktree = "refs/heads/master" }, protectedBranch, ""},
	{"said to be dirty", byHand, func(f *facts) { f.Status = Dirty }, dirtyTree, ""},
	{"said to be blocked", byHand, func(f *facts) {
		f.Evidence.SandboxPolicyStatus = policy.Blocked
	}, sandboxBlocked, "update workspaceIsolation"},
	{"not checked", byHand, func(f *facts) { f.Evidence.SandboxPolicyStatus = policy.NotChecked }, "", "status is not_checked"},

	{"all from the artifact", prepared, func(*facts) {}, "", "passed (strict)"},
	{"phase-based", prepared, func(f *facts) { f.Strict, f.PhaseBased = false, true }, "", "passed (phase-based)"},
	{"phase-based on main", prepared, func(f *facts) { f.Strict, f.PhaseBased = false, true; f.on("main") }, protectedBranch, ""},
	{"standard on main", prepared, func(f *facts) { f.Strict = false; f.on("main") }, "", "not applicable"},
	{"the default branch", prepared, func(f *facts) { f.on("trunk") }, protectedBranch, "branch-approved: trunk"},
	{"a branch that starts like main", prepared, func(f *facts) { f.on("main-2") }, "", "passed"},
	{"detached", prepared, func(f *facts) { f.on(""); f.Branch, f.Evidence.BranchOrWorktree = "HEAD", "0123456" }, "", "passed"},
	{"detached, without origin", prepared, func(f *facts) { f.on(""); f.live.defaultBranch = "" }, "", "passed"},
	{"dirty", prepared, func(f *facts) { f.live.Changes = []gitops.Change{{Path: "a"}} }, dirtyTree, "changes: a"},

	{"artifact without hydration", prepared, func(f *facts) { f.live.artifact.HydrationStatus = "" }, noHydration, "run `fr prepare"},
	{"artifact without a command", prepared, func(f *facts) {
		f.live.artifact.BaselineCommand, f.live.artifact.BaselineFlag = "", ""
	}, noBaseline, "--baseline-command COMMAND"},
	{"artifact without an exit code", prepared, func(f *facts) {
		f.live.artifact.BaselineExitCode = nil
	}, noBaselineResult, "--baseline-command 'make test'"},
	{"artifact without a status", prepared, func(f *facts) { f.live.artifact.SandboxPolicyStatus = "" }, noSandboxStatus, ""},
	{"artifact without a commit", prepared, func(f *facts) {
		f.live.artifact.Commit, f.live.commitInHistory = "", false
	}, "", "names no commit"},
	{"a named artifact that is absent", prepared, func(f *facts) {
		f.Evidence, f.live.artifact = byHand().Evidence, nil
	}, noArtifact, "existing-workspace: /work"},
	{"damaged", prepared, func(f *facts) { f.live.artifact, f.live.artifactErr = nil, errors.New("line 3") }, damagedArtifact, "line 3"},
	{"another branch's", prepared, func(f *facts) { f.live.artifact.Branch = "old" }, staleArtifact, "the branch old"},
	{"another worktree's", prepared, func(f *facts) { f.live.artifact.WorktreePath = "/other" }, staleArtifact, "run `fr prepare`"},
	{"another history's", prepared, func(f *facts) { f.live.commitInHistory = false }, staleArtifact, "0123456789"},
	{"stale at another path", prepared, func(f *facts) {
		f.live.commitInHistory, f.live.artifactPath = false, "old.json"
	}, staleArtifact, "remove workspaceIsolation.prepareArtifact"},
	{"stale, seen from elsewhere", prepared, func(f *facts) {
		f.live.commitInHistory, f.Elsewhere = false, true
	}, staleArtifact, "--repo /work/trees/app"},
	{"a killed setup", prepared, func(f *facts) {
		f.live.artifact.SetupCommand, f.live.artifact.SetupFlag = "npm ci", new("npm ci")
	}, setupFailed, "--setup-command 'npm ci'"},
	{"the repository's setup is not pinned", prepared, func(f *facts) {
		f.live.artifact.SetupCommand = "npm ci"
	}, setupFailed, "`fr prepare --baseline-command 'make test'`"},

	{"degraded", prepared, func(f *facts) { f.live.artifact.HydrationStatus = prepare.Degraded }, "", "hydration is degraded"},
	{"sandbox warning", prepared, func(f *facts) { f.live.artifact.SandboxPolicyStatus = policy.Warning }, "", "status is warning"},
	{"a red baseline", prepared, func(f *facts) { f.live.artifact.BaselineExitCode = new(2) }, "", "warning: the baseline exited with 2"},
	{"red, and green required", prepared, func(f *facts) {
		f.live.artifact.BaselineExitCode, f.RequireGreenBaseline = new(2), true
	}, baselineFailed, ""},
	{"green, and green required", prepared, func(f *facts) { f.RequireGreenBaseline = true }, "", "passed"},

	{"true claims", prepared, func(f *facts) {
		f.Branch, f.Status, f.Evidence.BranchOrWorktree = "feat", Clean, "trees/app"
	}, "", "passed"},
	{"claims another branch", prepared, func(f *facts) { f.Branch = "fix" }, contextMismatch, "repo.gitBranch"},
	{"claims another worktree", prepared, func(f *facts) { f.Evidence.BranchOrWorktree = "pp" }, contextMismatch, "branchOrWorktree"},
	{"claims to be dirty", prepared, func(f *facts) { f.Status = Dirty }, contextMismatch, "repo.gitStatus"},
	{"claims a green baseline", prepared, func(f *facts) {
		f.live.artifact.BaselineExitCode, f.Evidence.BaselineExitCode = new(1), new(0)
	}, contextMismatch, ""},
	{"claims an end to a timed-out baseline", prepared, func(f *facts) {
		f.live.artifact.BaselineExitCode, f.Evidence.BaselineExitCode = nil, new(0)
	}, noBaselineResult, "did not run to its end"},
	{"respaces a red baseline", prepared, func(f *facts) {
		f.live.artifact.BaselineExitCode, f.Evidence.BaselineCommand, f.Evidence.BaselineExitCode = new(2), "make  test", new(0)
	}, contextMismatch, ""},
	{"replaces a red baseline", prepared, func(f *facts) {
		f.live.artifact.BaselineExitCode, f.Evidence.BaselineCommand, f.Evidence.BaselineExitCode = new(2), "make e2e", new(0)
	}, "", "instead of `make test`"},
	{"claims a clean sandbox", prepared, func(f *facts) {
		f.live.artifact.SandboxPolicyStatus, f.Evidence.SandboxPolicyStatus = policy.Blocked, policy.Allowed
	}, sandboxBlocked, ""},
	{"another baseline borrows no result", prepared, func(f *facts) {
		f.Evidence.BaselineCommand = "make e2e"
	}, noBaselineResult, "'make e2e'"},

	{"a violation", prepared, func(f *facts) {
		f.findings = policy.Findings{{Kind: policy.Escape, Status: policy.Blocked}}
	}, code(policy.Escape), ""},
	{"a violation in a standard run", prepared, func(f *facts) {
		f.Strict, f.findings = false, policy.Findings{{Kind: policy.Promotion, Status: policy.Blocked}}
	}, code(policy.Promotion), ""},
	{"an audit's warning", prepared, func(f *facts) {
		f.findings = policy.Findings{{Status: policy.Warning, Problem: "base"}}
	}, "", "warning: base"},
}

func TestDecisions(t *testing.T) {
	for _, row := range decisions {
		t.Run(row.name, func(t *testing.T) {
			f := row.start()
			row.change(&f)
			v := decide(f)
			patch := v.patch()
			if got := codesOf(v); got != string(row.want) || patch.Blocked() != (row.want != "") {
				t.Errorf("failed checks %q, want %q", got, row.want)
			}
			if notes := strings.Join(patch.Notes, "\n"); !strings.Contains(notes, row.says) || !strings.Contains(notes, string(row.want)) {
				t.Errorf("the notes lack %q or the code:\n%s", row.says, notes)
			}
			ready := patch.Signals != nil && patch.Signals.IsolatedWorkspaceReady
			if ready != (f.Applies() && row.want == "") || ready != (patch.Evidence != nil) {
				t.Errorf("ready is %v in %+v", ready, patch)
			}
		})
	}
}

var (
	noteToAdd   = regexp.MustCompile("add `--note '(.*)'`")
	keyToSet    = regexp.MustCompile(`(?:set|update) (\S+) in the context`)
	keyToRemove = regexp.MustCompile(`^remove (\S+) from the context$`)
)

// The scenario gate/clearing covers the steps that run a command.
func TestAStepThatEditsTheContextClearsItsBlock(t *testing.T) {
	good := map[string]string{
		"branchOrWorktree": "feat", "prepareArtifact": "a.json", "hydrationStatus": "ready",
		"baselineCommand": "make test", "baselineExitCode": "0", "sandboxPolicyStatus": "allowed",
	}
	remove := map[string]func(*facts){
		"repo.gitBranch":                      func(f *facts) { f.Branch = "" },
		"repo.gitStatus":                      func(f *facts) { f.Status = "" },
		"workspaceIsolation.branchOrWorktree": func(f *facts) { f.Evidence.BranchOrWorktree = "" },
		"workspaceIsolation.baselineExitCode": func(f *facts) { f.Evidence.BaselineExitCode = nil },
	}
	followed := map[code]bool{}
	for _, row := range decisions {
		if row.want == "" {
			continue
		}
		f := row.start()
		row.change(&f)
		fix := decide(f).failures[0].fix
		if note := noteToAdd.FindStringSubmatch(fix); note != nil {
			f.Notes = append(f.Notes, note[1])
		} else if key := keyToSet.FindStringSubmatch(fix); key != nil {
			fields := fieldsOf(&f.Context)
			named := fields[slices.IndexFunc(fields, func(f field) bool { return f.path == key[1] })]
			named.set(good[strings.TrimPrefix(key[1], "workspaceIsolation.")])
			if row.want == noBaseline { // a baseline given in the context needs its exit code there too
				f.Evidence.BaselineExitCode = new(0)
			}
		} else if key := keyToRemove.FindStringSubmatch(fix); key != nil {
			remove[key[1]](&f)
		} else {
			continue
		}
		followed[row.want] = true
		if codesOf(decide(f)) != "" {
			t.Errorf("%s: after %q it still fails with %s", row.name, fix, codesOf(decide(f)))
		}
	}
	if len(followed) != 10 {
		t.Errorf("followed the steps of only %v", followed)
	}
}

func TestApprovals(t *testing.T) {
	for note, want := range map[string]bool{
		"branch-approved: main":              true,
		"  Branch-Approved:main  ":           true,
		"branch-approved: `main`, says Ada":  true,
		"branch-approved: refs/heads/main":   true,
		"branch-approved:":                   false,
		"branch-approved: master":            false,
		"branch-approved: main/x":            false,
		"branch-approved: main?":             false,
		"branch-approved: not main":          false,
		"not branch-approved: main":          false,
		"note: branch-approved: main":        false,
		"the user approved work on main":     false,
		"branch-approved-by-nobody-so: main": false,
	} {
		if got := approves([]string{note}, "main"); got != want {
			t.Errorf("%q approves main: %v", note, got)
		}
	}
}
