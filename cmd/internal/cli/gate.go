package cli

import (
	"fr/cmd/internal/gate"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
)

type gateCmd struct {
	Context              *string  `placeholder:"FILE" help:"The run's context, in YAML or JSON; - reads stdin. What it leaves out comes from git and the artifact."`
	Strict               bool     `help:"The run is strict, whatever the context says."`
	PhaseBased           bool     `help:"The run is phase-based, whatever the context says."`
	Note                 []string `placeholder:"TEXT" sep:"none" help:"Add a note: branch-approved: BRANCH, dirty-expected: REASON or existing-workspace: PATH."`
	RequireGreenBaseline bool     `help:"Block when the baseline failed."`
	Completion           bool     `help:"Also block on a sandbox violation, before the work is called done."`
	payloadFlag
	siteFlags
	Format format `enum:"yaml,json" default:"yaml" help:"How to print the patch: yaml or json."`
}

func (gateCmd) Help() string {
	return examples("Checks a run's isolation evidence against live git, and prints a patch for its context. "+
		"It exits with 0 when the run passes or the gate does not apply, and with 1 when the run is blocked.",
		"fr prepare && fr gate --strict",
		"fr gate --context context.yaml --format json",
		"fr gate --strict --note 'dirty-expected: resuming phase 2'",
		"fr gate --strict --completion --payload dist")
}

func (c gateCmd) wantsJSON() bool { return c.Format == formatJSON }

func (c gateCmd) Run(a *app) error {
	if len(c.Payload) > 0 && !c.Completion {
		return refusal.New(refusal.Usage, "a payload is audited only at completion").Then("add --completion")
	}
	given, err := c.context(a)
	if err != nil {
		return err
	}
	given.Strict, given.PhaseBased, given.Notes = given.Strict || c.Strict, given.PhaseBased || c.PhaseBased, append(given.Notes, c.Note...)
	request := gate.Request{
		Context: given, RequireGreenBaseline: c.RequireGreenBaseline, Completion: c.Completion, Payloads: c.Payload,
		SiteBranch: string(c.Branch), Elsewhere: c.Branch != "" || c.Repo != "",
	}
	var p *repo.Project
	if c.Completion {
		p, err = c.open(a)
	} else if request.Applies() {
		p, err = c.project(a)
	}
	if err != nil {
		return err
	}
	patch, err := gate.Run(a.ctx, p, request)
	if err != nil {
		return err
	}
	if err := render(a, formatFlags{Format: c.Format}, patch, func() error { return patch.WriteYAML(a.Out) }); err != nil || !patch.Blocked() {
		return err
	}
	return exitCode(exitNegative)
}

func (c gateCmd) context(a *app) (gate.Context, error) {
	if c.Context == nil {
		return gate.Context{}, nil
	}
	return gate.ReadContext(a.ctx, *c.Context, a.In)
}
