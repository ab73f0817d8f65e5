package cli

import (
	"cmp"
	"fmt"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
)

type policyCmd struct {
	Check   policyCheckCmd   `cmd:"" help:"Check whether one operation is allowed, or audit the checkout for sandbox violations."`
	Lease   policyLeaseCmd   `cmd:"" help:"Make a disposable folder for a run's artifacts."`
	Cleanup policyCleanupCmd `cmd:"" help:"Remove a lease."`
}

func (policyCmd) Help() string {
	return examples("", "fr policy check", "fr policy check --operation network --approval-id T-42", "fr policy lease --run-id nightly")
}

type payloadFlag struct {
	Payload []string `placeholder:"DIR" sep:"none" help:"Also audit the packaged files in this folder."`
}

type policyCheckCmd struct {
	Operation  *string `placeholder:"OP" help:"The operation to check. The default is write."`
	Path       *string `placeholder:"PATH" help:"The path that the operation acts on."`
	ApprovalID string  `name:"approval-id" placeholder:"ID" help:"The id of the operator's approval. It is recorded, not verified."`
	payloadFlag
	checkoutFlags
	jsonFlags
}

func (policyCheckCmd) Help() string {
	return examples("Without --operation and --path it audits the checkout. It exits with 1 when the status is blocked. The "+
		"operations are read, write, and these, which need approval: destructive_file, dependency_install, network, "+
		"external_write, account_root_install_sync, generated_state_promotion.",
		"fr policy check --path src/main.go --json",
		"fr policy check --operation dependency_install --approval-id T-42",
		"fr policy check --payload dist")
}

func (c policyCheckCmd) Run(a *app) error {
	check := c.checkOperation
	if c.Operation == nil && c.Path == nil {
		check = c.audit
	}
	status, err := check(a)
	return cmp.Or(err, negativeIf(status == policy.Blocked))
}

func (c policyCheckCmd) request() (request policy.Request, err error) {
	request = policy.Request{Operation: policy.Write, ApprovalID: c.ApprovalID}
	if len(c.Payload) > 0 {
		return request, refusal.New(refusal.Usage, "--payload applies only to an audit").Then("leave out --operation and --path")
	}
	if c.Path != nil {
		request.Path = *c.Path
		if request.Path == "" {
			return request, refusal.New(refusal.Usage, "--path is empty").Then("give the path, or leave the flag out")
		}
	}
	if c.Operation != nil {
		request.Operation, err = policy.ParseOperation(*c.Operation)
	}
	return request, err
}

func (c policyCheckCmd) checkOperation(a *app) (policy.Status, error) {
	request, err := c.request()
	if err != nil {
		return "", err
	}
	p, err := c.openOptional(a)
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
	checkout, err := c.locate(a)
	if err != nil {
		return "", err
	}
	findings, err := checkout.Audit(a.ctx, c.Payload)
	if err != nil {
		return "", err
	}
	result := struct {
		policy.Decision
		Findings policy.Findings `json:"findings"`
	}{policy.Decision{Status: findings.Status(), Operation: policy.Write, Path: checkout.Git.Dir, Reason: findings.Reason()}, findings}
	return result.Status, render(a, c.format(), result, func() error {
		if len(findings) == 0 {
			return a.printf("%s: %s", result.Status, result.Reason)
		}
		var lines []string
		for _, finding := range findings {
			lines = append(lines, fmt.Sprintf("%s: [%s] %s", finding.Status, finding.Kind, finding.Problem))
			if finding.Fix != "" {
				lines = append(lines, "  next: "+finding.Fix)
			}
		}
		return a.printLines(lines)
	})
}

type policyLeaseCmd struct {
	RunID string `name:"run-id" placeholder:"ID" help:"The run's name. The same name gives the same lease. The default is a new name."`
	checkoutFlags
	JQ string `name:"jq" placeholder:"EXPR" help:"Print the result through a jq expression."`
	// JSON has no effect. It is accepted because the other policy commands take it.
	JSON bool `name:"json" hidden:""`
}

func (policyLeaseCmd) Help() string {
	return examples("The lease is a folder in the checkout that git ignores and a container can write to. It is removed with the "+
		"workspace. The result is always JSON.",
		`out=$(fr policy lease --run-id nightly --jq .artifactRoot)`)
}

func (policyLeaseCmd) wantsJSON() bool { return true }

func (c policyLeaseCmd) Run(a *app) error {
	checkout, err := c.locate(a)
	if err != nil {
		return err
	}
	lease, err := checkout.Evidence().Lease(a.ctx, c.RunID)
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

func (c policyCleanupCmd) Run(a *app, operator repo.Operator) error {
	lease, err := policy.Cleanup(a.ctx, operator, c.LeaseRoot)
	if err != nil {
		return err
	}
	return render(a, c.format(), lease, func() error { return a.printf("policy cleanup: %s removed", lease.LeaseRoot) })
}
