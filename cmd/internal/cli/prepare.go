package cli

import (
	"cmp"
	"path/filepath"
	"strconv"
	"time"

	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/evidence"
)

type prepareCmd struct {
	Branch branchName `placeholder:"BRANCH" complete:"branches" help:"Bring up and prepare this branch's workspace, not this checkout."`

	SetupCommand    *string `placeholder:"CMD" help:"A shell command to run first. The default is the profile's setup."`
	BaselineCommand *string `placeholder:"CMD" help:"The shell command whose result is the baseline."`

	HydrateAgentConfig bool   `help:"Copy the base checkout's ignored agent config, such as .claude and CLAUDE.md."`
	AgentConfigSource  string `placeholder:"DIR" help:"Copy agent config from this folder instead."`

	Timeout time.Duration `default:"1h" help:"Stop a command that takes longer than this. 0 means never."`
	repoFlag
	formatFlags
}

func (prepareCmd) Help() string {
	return examples("It copies agent config if asked to, runs the setup and baseline commands, audits the checkout, and records the "+
		"results in "+evidence.ArtifactPath+". The baseline command defaults to the profile's, or else to the repository's "+
		"tests. It exits with 1 when the setup failed or the baseline did not finish.",
		"fr prepare && fr gate --strict",
		"fr prepare --branch feat/login --hydrate-agent-config",
		"fr prepare --setup-command 'npm ci' --baseline-command 'npm test' --timeout 10m")
}

func (c prepareCmd) Run(a *app) error {
	request, err := c.request(a)
	if err != nil {
		return err
	}
	p, err := c.open(a)
	if err != nil {
		return err
	}
	checkout, err := prepare.BringUp(a.ctx, p, string(c.Branch))
	if err != nil {
		return err
	}
	artifact, err := prepare.Run(a.ctx, checkout, request)
	if err != nil {
		return err
	}
	err = render(a, c.formatFlags, artifact, func() error {
		return a.printf("prepare: artifact=%s hydration=%s setup=%s baseline=%s sandbox=%s",
			filepath.Join(artifact.WorktreePath, evidence.ArtifactPath), artifact.HydrationStatus,
			commandOutcome(artifact.SetupCommand, artifact.SetupExitCode),
			commandOutcome(artifact.BaselineCommand, artifact.BaselineExitCode),
			artifact.SandboxPolicyStatus)
	})
	return cmp.Or(err, negativeIf(!artifact.Finished()))
}

func (c prepareCmd) request(a *app) (request prepare.Request, err error) {
	if c.Timeout < 0 {
		return request, refusal.New(refusal.Usage, "--timeout %s is negative", c.Timeout).Then("give a time such as 90s or 10m")
	}
	request = prepare.Request{
		Setup: c.SetupCommand, Baseline: c.BaselineCommand, Hydrate: c.HydrateAgentConfig, Timeout: c.Timeout, Ask: a.trustAsker(),
	}
	if c.AgentConfigSource != "" {
		request.AgentConfigSource, err = repo.RealDir(c.AgentConfigSource)
	}
	return request, err
}

func commandOutcome(command string, exit *int) string {
	switch {
	case command == "":
		return "not-run"
	case exit == nil:
		return "unfinished"
	}
	return strconv.Itoa(*exit)
}
