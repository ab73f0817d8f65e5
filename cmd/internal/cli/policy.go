package cli

import (
	"cmp"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
)

type policyCmd struct {
	Check   policyCheckCmd   `cmd:"" help:"Judge one operation, or audit the checkout for sandbox violations."`
	Lease   policyLeaseCmd   `cmd:"" help:"Make a disposable folder for a run's artifacts."`
	Cleanup policyCleanupCmd `cmd:"" help:"Remove a lease."`
}

func (policyCmd) Help() string {
	return examples("", "fr policy check", "fr policy check --operation network --approval-id T-42", "fr policy lease --run-id nightly")
}

// siteFlags is for each command that acts on a checkout, which need not be a workspace.
type siteFlags struct {
	Branch branchName `placeholder:"BRANCH" complete:"workspaces" help:"Act on this branch's checkout instead of the current one."`
	repoFlag
}

func (f siteFlags) locate(a *app) (policy.Checkout, error) {
	p, err := f.open(a)
	if err != nil {
		return policy.Checkout{}, err
	}
	return policy.Locate(a.ctx, p, string(f.Branch))
}

// project is nil outside any repository, unless the flags name a checkout.
func (f siteFlags) project(a *app) (*repo.Project, error) {
	if f.Branch != "" {
		return f.open(a)
	}
	_, p, err := f.openIfAny(a)
	return p, err
}

type payloadFlag struct {
	Payload []string `placeholder:"DIR" sep:"none" help:"Also audit this folder, which holds a package."`
}

// jsonFlags is formatFlags with a short form.
type jsonFlags struct {
	JSON bool `name:"json" help:"The same as --format json."`
	formatFlags
}

func (f jsonFlags) format() formatFlags {
	if f.JSON {
		f.Format = formatJSON
	}
	return f.formatFlags
}

func (f jsonFlags) wantsJSON() bool { return f.format().wantsJSON() }

type policyCheckCmd struct {
	Operation  *string `placeholder:"OP" help:"read, write (the default), or one that needs approval: destructive_file, dependency_install, network, external_write, account_root_install_sync, generated_state_promotion."`
	Path       *string `placeholder:"PATH" help:"What the operation acts on."`
	ApprovalID string  `name:"approval-id" placeholder:"ID" help:"The approval that the operator gave. It is recorded, not verified."`
	payloadFlag
	siteFlags
	jsonFlags
}

func (policyCheckCmd) Help() string {
	return examples("Without --operation and --path it audits the checkout. It exits with 1 when the status is blocked.",
		"fr policy check --path src/main.go --json",
		"fr policy check --operation dependency_install --approval-id T-42",
		"fr policy check --payload dist")
}

func (c policyCheckCmd) Run(a *app) error {
	check := c.judge
	if c.Operation == nil && c.Path == nil {
		check = c.audit
	}
	status, err := check(a)
	if err == nil && status == policy.Blocked {
		return exitCode(exitNegative)
	}
	return err
}

func (c policyCheckCmd) request() (request policy.Request, err error) {
	request = policy.Request{Operation: policy.Write, ApprovalID: c.ApprovalID}
	if len(c.Payload) > 0 {
		return request, refusal.New(refusal.Usage, "--payload is part of the audit").Then("leave out --operation and --path")
	}
	if c.Path != nil {
		if request.Path = *c.Path; request.Path == "" {
			return request, refusal.New(refusal.Usage, "--path is empty").Then("give the path, or leave the flag out")
		}
	}
	if c.Operation != nil {
		request.Operation, err = policy.ParseOperation(*c.Operation)
	}
	return request, err
}

func (c policyCheckCmd) judge(a *app) (policy.Status, error) {
	request, err := c.request()
	if err != nil {
		return "", err
	}
	p, err := c.project(a)
	if err != nil {
		return "", err
	}
	if request.Dir, err = repo.RealDir(cmp.Or(c.Repo, ".")); err != nil {
		return "", err
	}
	decision, err := policy.CheckIn(a.ctx, p, string(c.Branch), request)
	if err != nil {
		return "", err
	}
	return decision.Status, render(a, c.format(), decision, func() error { return a.printf("%s: %s", decision.Status, decision.Reason) })
}

func (c policyCheckCmd) audit(a *app) (policy.Status, error) {
	site, err := c.locate(a)
	if err != nil {
		return "", err
	}
	findings, err := site.Audit(a.ctx, c.Payload)
	if err != nil {
		return "", err
	}
	result := struct {
		policy.Decision
		Findings policy.Findings `json:"findings"`
	}{policy.Decision{Status: findings.Status(), Operation: policy.Write, Path: site.Git.Dir, Reason: findings.Reason()}, findings}
	return result.Status, render(a, c.format(), result, func() error {
		if len(findings) == 0 {
			return a.printf("%s: %s", result.Status, result.Reason)
		}
		for _, finding := range findings {
			if err := a.printf("%s: [%s] %s", finding.Status, finding.Kind, finding.Problem); err != nil {
				return err
			} else if finding.Fix == "" {
				continue
			}
			if err := a.printf("  next: %s", finding.Fix); err != nil {
				return err
			}
		}
		return nil
	})
}

type policyLeaseCmd struct {
	RunID string `name:"run-id" placeholder:"ID" help:"The run's name. Asking again gives the same lease. The default is a new one."`
	siteFlags
	JQ string `name:"jq" placeholder:"EXPR" help:"Print the result through a jq expression."`
	// JSON is accepted as by the other verbs, and changes nothing.
	JSON bool `name:"json" hidden:""`
}

func (policyLeaseCmd) Help() string {
	return examples("The lease lies in the checkout, where git ignores it and a container can write it. It goes with the workspace. The result is always JSON.",
		`out=$(fr policy lease --run-id nightly --jq .artifactRoot)`)
}

func (policyLeaseCmd) wantsJSON() bool { return true }

func (c policyLeaseCmd) Run(a *app) error {
	site, err := c.locate(a)
	if err != nil {
		return err
	}
	lease, err := site.Evidence().Lease(a.ctx, c.RunID)
	if err != nil {
		return err
	}
	return render(a, formatFlags{Format: formatJSON, JQ: c.JQ}, lease, nil)
}

type policyCleanupCmd struct {
	LeaseRoot string `required:"" placeholder:"DIR" help:"The leaseRoot that the lease command printed."`
	jsonFlags
}

func (policyCleanupCmd) Help() string {
	return examples("It refuses any folder that is not a lease.", "fr policy cleanup --lease-root .fr-leases/nightly")
}

func (c policyCleanupCmd) Run(a *app) error {
	operator, err := a.operator()
	if err != nil {
		return err
	}
	lease, err := policy.Cleanup(a.ctx, operator, c.LeaseRoot)
	if err != nil {
		return err
	}
	return render(a, c.format(), lease, func() error { return a.printf("policy cleanup: %s removed", lease.LeaseRoot) })
}
