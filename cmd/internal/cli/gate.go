package cli

import (
	"cmp"

	"fr/cmd/internal/gate"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
)

type gateCmd struct {
	Context    *string  `placeholder:"FILE" help:"The run's context, in YAML or JSON; - reads stdin."`
	Strict     bool     `help:"Treat the run as strict, whatever the context says."`
	PhaseBased bool     `help:"Treat the run as phase-based, whatever the context says."`
	Note       []string `placeholder:"TEXT" sep:"none" help:"Add a note to the context."`

	RequireGreenBaseline bool `help:"Block when the baseline failed."`
	Completion           bool `help:"Also block on a sandbox violation. Use it before declaring the work done."`
	payloadFlag
	checkoutFlags
	Format format `enum:"yaml,json" default:"yaml" help:"How to print the patch: yaml or json."`
}

func (gateCmd) Help() string {
	return examples("It compares a run's isolation evidence with the current state of git, and prints a patch for the run's context. "+
		"It runs no tests, so it does not say whether the finished work is right. "+
		"Whatever the context leaves out is taken from git and from the artifact of `fr prepare`. A note is "+
		"`branch-approved: BRANCH`, `dirty-expected: REASON` or `existing-workspace: PATH`. It exits with 0 when the run "+
		"passes or the gate does not apply, and with 1 when the run is blocked.",
		"fr prepare && fr gate --strict",
		"fr gate --context context.yaml --format json",
		"fr gate --strict --note 'dirty-expected: resuming phase 2'",
		"fr gate --strict --completion --payload dist")
}

func (c gateCmd) wantsJSON() bool { return c.Format == formatJSON }

func (c gateCmd) Run(a *app) error {
	if len(c.Payload) > 0 && !c.Completion {
		return refusal.New(refusal.Usage, "--payload applies only to the audit that --completion runs").Then("add --completion")
	}
	runContext, err := c.readContext(a)
	if err != nil {
		return err
	}
	runContext.Strict, runContext.PhaseBased = runContext.Strict || c.Strict, runContext.PhaseBased || c.PhaseBased
	runContext.Notes = append(runContext.Notes, c.Note...)
	request := gate.Request{
		Context: runContext, RequireGreenBaseline: c.RequireGreenBaseline, Completion: c.Completion, Payloads: c.Payload,
		CheckoutBranch: string(c.Branch), Elsewhere: c.Branch != "" || c.Repo != "",
	}
	var p *repo.Project
	if c.Completion {
		p, err = c.open(a)
	} else if request.Applies() {
		p, err = c.openOptional(a)
	}
	if err != nil {
		return err
	}
	patch, err := gate.Run(a.ctx, p, request)
	if err != nil {
		return err
	}
	err = render(a, formatFlags{Format: c.Format}, patch, func() error { return patch.WriteYAML(a.Out) })
	return cmp.Or(err, negativeIf(patch.Blocked()))
}

func (c gateCmd) readContext(a *app) (gate.Context, error) {
	if c.Context == nil {
		return gate.Context{}, nil
	}
	return gate.ReadContext(a.ctx, *c.Context, a.In)
}
