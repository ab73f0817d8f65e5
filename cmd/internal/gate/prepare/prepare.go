// Package prepare readies a checkout for a run, and leaves evidence of it: agent
// config, setup, a baseline, an audit, and the artifact that records them.
package prepare

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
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
	// Setup and Baseline are nil for the repository's own commands, and "" for none.
	Setup, Baseline *string
	Hydrate         bool
	// AgentConfigSource is the real path of a folder to hydrate from instead of the base checkout.
	AgentConfigSource string
	// Timeout is for each command; zero means no limit.
	Timeout time.Duration
	Ask     config.TrustAsker
}

type preparation struct {
	site    policy.Checkout
	request Request
	folder  evidenceFolder
}

// BringUp returns the checkout to prepare: the workspace of a branch, which it brings up, or without a branch the current checkout.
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

// Run prepares a site and writes its artifact. A command that fails is recorded there, and is no error.
func Run(ctx context.Context, site policy.Checkout, request Request) (Artifact, error) {
	setup, baseline, err := chooseCommands(ctx, site, request)
	if err != nil {
		return Artifact{}, err
	}
	if site.RunsOnHost() && cmp.Or(setup.file, baseline.file) != "" {
		if err := requireTrust(ctx, site, request.Ask, setup, baseline); err != nil {
			return Artifact{}, err
		}
	}
	lock, err := state.Acquire(ctx, site.Evidence().PrivateFile("prepare.lock"), func() { site.Project.Log.Noticef("waiting for another fr prepare here") })
	if err != nil {
		return Artifact{}, err
	}
	defer lock.Release()
	root, err := os.OpenRoot(site.Git.Dir)
	if err != nil {
		return Artifact{}, err
	}
	defer root.Close()

	p := preparation{site: site, request: request, folder: evidenceFolder{root: root}}
	artifact, err := p.begin(ctx)
	if err != nil {
		return Artifact{}, err
	}
	accepted, err := site.Mark(ctx)
	if err != nil {
		return Artifact{}, err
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
	return artifact, cmp.Or(p.folder.write(evidence.ArtifactName, encoded), context.Cause(ctx))
}

// requireTrust first shows what the trust is wanted for.
func requireTrust(ctx context.Context, site policy.Checkout, ask config.TrustAsker, commands ...command) error {
	p := site.Project
	if config.RequireTrust(ctx, p.Home, p.Git, nil) == nil {
		return nil
	}
	for _, c := range commands {
		if c.file != "" {
			p.Log.Noticef("`%s` comes from %s, and would run on the host", c.text, c.file)
		}
	}
	return config.RequireTrust(ctx, p.Home, p.Git, ask)
}

// begin does all that comes before the commands.
func (p *preparation) begin(ctx context.Context) (Artifact, error) {
	checkout := p.site.Git
	listing, err := checkout.List(ctx)
	if err != nil {
		return Artifact{}, err
	}
	tracked := map[string]bool{}
	for _, entry := range listing.Index {
		tracked[entry.Path] = true
	}
	artifact, err := p.identify(ctx)
	if err != nil {
		return Artifact{}, err
	}
	// First, since it may make the evidence folder a link, as it is in the base checkout.
	if artifact.Hydration, err = p.hydrate(ctx, tracked); err != nil {
		return Artifact{}, err
	}
	if p.folder.dir, err = findEvidenceFolder(checkout.Dir, tracked); err != nil {
		return Artifact{}, err
	}
	if err := p.folder.clear(); err != nil {
		return Artifact{}, err
	}
	return artifact, p.folder.hide(ctx, p.site)
}

// identify says which checkout the evidence is about.
func (p preparation) identify(ctx context.Context) (a Artifact, err error) {
	checkout := p.site.Git
	a = Artifact{Version: state.Version, WorktreePath: checkout.Dir, SetupFlag: p.request.Setup}
	if p.request.Baseline != nil {
		a.BaselineFlag = *p.request.Baseline
	}
	if a.Branch, err = checkout.Branch(ctx); err != nil {
		return a, err
	}
	if a.Commit, err = checkout.Head(ctx); err != nil {
		return a, err
	}
	a.TaskID = cmp.Or(state.Slug(a.Branch), filepath.Base(checkout.Dir))
	if w := p.site.Workspace; w != nil {
		a.Base = w.Record.BaseSHA
	}
	base, err := p.site.Base(ctx)
	if name, inside := safefs.Within(base.Dir, checkout.Dir); inside {
		ignored, err := base.IgnoredAmong(ctx, []string{name})
		a.WorktreePathIgnored = len(ignored) > 0
		return a, err
	}
	a.WorktreePathIgnored = checkout.GitDir != p.site.Project.Git.CommonDir
	return a, err
}

func (p preparation) runCommands(ctx context.Context, a *Artifact, setup, baseline command) (err error) {
	notes := p.site.Project.Log
	if setup.text != "" {
		a.SetupCommand, a.SetupArtifact = setup.text, evidence.Dir+"/"+evidence.SetupLog
		if a.SetupExitCode, err = p.step(ctx, "setup", setup, evidence.SetupLog); err != nil || a.SetupExitCode == nil {
			return err
		} else if a.SetupFailed() {
			notes.Errorf("the setup exited with %d, so the baseline was not run; its log is %s", *a.SetupExitCode, a.SetupArtifact)
			return nil
		}
	}
	if baseline.text == "" {
		notes.Warnf("there is no baseline command, and `fr gate` needs one; pass --baseline-command, or set `baseline` in the profiles file")
		return nil
	}
	a.BaselineCommand, a.BaselineArtifact = baseline.text, evidence.Dir+"/"+evidence.BaselineLog
	if a.BaselineExitCode, err = p.step(ctx, "baseline", baseline, evidence.BaselineLog); a.BaselineExitCode != nil && *a.BaselineExitCode != 0 {
		notes.Warnf("the baseline exited with %d; its log is %s", *a.BaselineExitCode, a.BaselineArtifact)
	}
	return err
}

// audit does not let changes to the account pass in silence just because prepare ran again.
func (p preparation) audit(ctx context.Context, accepted []string) (policy.Status, error) {
	findings, err := p.site.Audit(ctx, nil)
	if len(accepted) > 0 {
		findings = append(findings, policy.Finding{
			Kind: policy.AccountMutation, Status: policy.Warning, Problem: "changed since the last prepare, and now accepted: " + ui.ShortList(accepted),
		})
	}
	for _, finding := range findings {
		p.site.Project.Log.Warnf("sandbox %s: %s", finding.Status, finding.Problem)
	}
	return findings.Status(), err
}
