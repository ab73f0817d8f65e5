// Package prepare implements `fr prepare`, which gets a checkout ready for an agent's run. It copies agent config, runs the
// setup, runs the baseline (the tests, before any change), audits the checkout, and records the results in an artifact that
// the gate reads.
package prepare

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fr/cmd/internal/config"
	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/evidence"
	"fr/state"
	"fr/state/safefs"
)

// Request is what the user asked for.
type Request struct {
	// Setup and Baseline are nil to use the repository's own commands, and point to "" to run none.
	Setup, Baseline *string
	// Hydrate copies the base checkout's ignored agent config.
	Hydrate bool
	// AgentConfigSource is the real path of a folder to copy agent config from instead. It implies Hydrate.
	AgentConfigSource string
	// Timeout is for each command; zero means no limit.
	Timeout time.Duration
	Ask     config.TrustAsker
}

type preparation struct {
	checkout policy.Checkout
	request  Request
	folder   evidenceFolder
	log      *ui.Reporter
}

// BringUp brings up a branch's workspace and returns its checkout. If branchName is "", it returns the current checkout.
func BringUp(ctx context.Context, p *repo.Project, branchName string) (policy.Checkout, error) {
	if branchName == "" {
		return policy.Locate(ctx, p, "")
	}
	w, err := workspace.Up(ctx, p, workspace.Request{Request: branch.Request{Branch: branchName}, Session: session.Current()})
	if err != nil {
		return policy.Checkout{}, err
	}
	return policy.ForWorkspace(ctx, w)
}

// Run prepares a checkout and writes its artifact. A failed setup or baseline is recorded in the artifact, and is not an
// error.
func Run(ctx context.Context, checkout policy.Checkout, request Request) (Artifact, error) {
	setup, baseline, err := chooseCommands(ctx, checkout, request)
	if err != nil {
		return Artifact{}, err
	}
	if w := checkout.Workspace; w != nil && setup.file != "" && w.Container().HasRunSetup(setup.text) {
		w.Project.Log.Noticef("the container was made with the setup, and the files of its warm key are unchanged, so it is not run again")
		setup = command{}
	}
	if err := requireTrust(ctx, checkout, request.Ask, setup, baseline); err != nil {
		return Artifact{}, err
	}
	lock, err := state.LockFile(ctx, checkout.Evidence().PrivateFile("prepare.lock"), "another `fr prepare` in this checkout")
	if err != nil {
		return Artifact{}, err
	}
	defer lock.Release()
	root, err := os.OpenRoot(checkout.Git.Dir)
	if err != nil {
		return Artifact{}, err
	}
	defer root.Close()

	p := preparation{checkout: checkout, request: request, log: checkout.Project.Log, folder: evidenceFolder{root: root}}
	artifact, err := p.beforeCommands(ctx)
	if err != nil {
		return Artifact{}, err
	}
	accepted, err := checkout.Mark(ctx)
	if err != nil {
		return Artifact{}, fmt.Errorf("save the current state for later audits: %w", err)
	}
	if err := p.runCommands(ctx, &artifact, setup, baseline); err != nil {
		return Artifact{}, err
	}
	if ctx.Err() == nil {
		if artifact.SandboxPolicyStatus, err = p.audit(ctx, accepted); err != nil {
			return Artifact{}, err
		}
	}
	artifact.GeneratedAt = state.Now()
	encoded, err := artifact.encode()
	if err != nil {
		return Artifact{}, err
	}
	if err := p.folder.write(evidence.ArtifactName, encoded); err != nil {
		return artifact, fmt.Errorf("write %s: %w", evidence.ArtifactPath, err)
	}
	return artifact, context.Cause(ctx)
}

// requireTrust checks that the operator trusts the repository, if a command from one of its files would run on the host.
// Before it asks, it shows those commands.
func requireTrust(ctx context.Context, checkout policy.Checkout, ask config.TrustAsker, commands ...command) error {
	p := checkout.Project
	fromFiles := slices.DeleteFunc(commands, func(c command) bool { return c.file == "" })
	if !checkout.RunsOnHost() || len(fromFiles) == 0 || config.RequireTrust(ctx, p.Home, p.Git, nil) == nil {
		return nil
	}
	for _, c := range fromFiles {
		p.Log.Noticef("`%s` comes from %s, and would run on the host", c.text, c.file)
	}
	return config.RequireTrust(ctx, p.Home, p.Git, ask)
}

// beforeCommands starts the artifact, copies the agent config, and gets the evidence folder ready.
func (p *preparation) beforeCommands(ctx context.Context) (Artifact, error) {
	listing, err := p.checkout.Git.List(ctx)
	if err != nil {
		return Artifact{}, err
	}
	tracked := map[string]bool{}
	for _, entry := range listing.Index {
		tracked[entry.Path] = true
	}
	artifact, err := p.newArtifact(ctx)
	if err != nil {
		return Artifact{}, err
	}
	// This comes before findEvidenceFolder, because it may copy the base checkout's link in place of the evidence folder.
	if artifact.Hydration, err = p.hydrate(ctx, tracked); err != nil {
		return Artifact{}, err
	}
	if p.folder.dir, err = findEvidenceFolder(p.checkout.Git.Dir, tracked); err != nil {
		return Artifact{}, err
	}
	if err := p.folder.clear(); err != nil {
		return Artifact{}, err
	}
	return artifact, p.checkout.Project.Store.WithGitLock(ctx, func() error { return p.folder.excludeFromGit(ctx, p.checkout) })
}

// newArtifact returns an artifact with the fields that describe the checkout and the request.
func (p preparation) newArtifact(ctx context.Context) (a Artifact, err error) {
	git := p.checkout.Git
	a = Artifact{Version: state.Version, WorktreePath: git.Dir, SetupFlag: p.request.Setup}
	if p.request.Baseline != nil {
		a.BaselineFlag = *p.request.Baseline
	}
	if a.Branch, err = git.Branch(ctx); err != nil {
		return a, err
	}
	if a.Commit, err = git.Head(ctx); err != nil {
		return a, err
	}
	a.TaskID = cmp.Or(state.Slug(a.Branch), filepath.Base(git.Dir))
	if w := p.checkout.Workspace; w != nil {
		a.Base = w.Record.BaseSHA
	}
	base, err := p.checkout.Base(ctx)
	if name, inside := safefs.Within(base.Dir, git.Dir); inside {
		ignored, err := base.IgnoredAmong(ctx, []string{name})
		a.WorktreePathIgnored = len(ignored) > 0
		return a, err
	}
	a.WorktreePathIgnored = git.GitDir != p.checkout.Project.Git.CommonDir
	return a, err
}

func (p preparation) runCommands(ctx context.Context, a *Artifact, setup, baseline command) (err error) {
	if setup.text != "" {
		a.SetupCommand, a.SetupArtifact = setup.text, evidence.Dir+"/"+evidence.SetupLog
		if a.SetupExitCode, err = p.runLogged(ctx, "setup", setup, evidence.SetupLog); err != nil || a.SetupExitCode == nil {
			return err
		} else if a.SetupFailed() {
			p.log.Errorf("the setup exited with %d, so the baseline was not run; its log is %s", *a.SetupExitCode, a.SetupArtifact)
			return nil
		}
	}
	if baseline.text == "" {
		p.log.Warnf("there is no baseline command, and `fr gate` needs one; " +
			"pass --baseline-command, or set `baseline` in the profiles file")
		return nil
	}
	if baseline.text == NoTests {
		p.log.Warnf("the baseline tests nothing; once there are tests, set `baseline` in the profiles file")
	}
	a.BaselineCommand, a.BaselineArtifact = baseline.text, evidence.Dir+"/"+evidence.BaselineLog
	a.BaselineExitCode, err = p.runLogged(ctx, "baseline", baseline, evidence.BaselineLog)
	if a.BaselineExitCode != nil && *a.BaselineExitCode != 0 {
		p.log.Warnf("the baseline exited with %d; its log is %s", *a.BaselineExitCode, a.BaselineArtifact)
	}
	return err
}

// audit runs the policy audit and prints its findings. It adds a warning for the account's files in accepted, so that
// running `fr prepare` again can't silently hide changes to them.
func (p preparation) audit(ctx context.Context, accepted []string) (policy.Status, error) {
	findings, err := p.checkout.Audit(ctx, nil)
	if len(accepted) > 0 {
		findings = append(findings, policy.Finding{
			Kind: policy.AccountMutation, Status: policy.Warning,
			Problem: "changed since the last prepare, and now accepted: " + ui.ShortList(accepted),
		})
	}
	for _, finding := range findings {
		p.log.Warnf("sandbox %s: %s", finding.Status, finding.Problem)
	}
	return findings.Status(), err
}
