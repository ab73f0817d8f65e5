package policy

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/evidence"
	"fr/cmd/internal/worktree/ignored"
	"fr/state"
	"fr/state/safefs"
)

// Status is the outcome of a check or an audit. The evidence calls it the "sandbox policy status".
type Status string

// The statuses. fr never produces NotChecked; it appears only in evidence that the caller writes.
const (
	Allowed    Status = "allowed"
	Warning    Status = "warning"
	Blocked    Status = "blocked"
	NotChecked Status = "not_checked"
)

// Statuses lists every Status.
var Statuses = []Status{Allowed, Warning, Blocked, NotChecked}

// Operation is a kind of thing that a run may want to do.
type Operation string

// The operations. All but Read and Write need approval.
const (
	Read               Operation = "read"
	Write              Operation = "write"
	DestructiveFile    Operation = "destructive_file"
	DependencyInstall  Operation = "dependency_install"
	Network            Operation = "network"
	ExternalWrite      Operation = "external_write"
	AccountInstallSync Operation = "account_root_install_sync"
	StatePromotion     Operation = "generated_state_promotion"
)

var operations = []Operation{Read, Write, DestructiveFile, DependencyInstall, Network, ExternalWrite, AccountInstallSync, StatePromotion}

// ParseOperation reads the name of an operation. It accepts any letter case, and hyphens in place of underscores.
func ParseOperation(word string) (Operation, error) {
	operation := Operation(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "-", "_"))
	if slices.Contains(operations, operation) {
		return operation, nil
	}
	refused := refusal.New(refusal.Usage, "there is no operation %q; there are:", word)
	for _, known := range operations {
		refused.Details = append(refused.Details, string(known))
	}
	return "", refused.Then("choose one with --operation")
}

func (o Operation) needsApproval() bool { return o != Read && o != Write }

func (o Operation) writes() bool { return o != Read && o != Network }

// leavesWorkspace reports whether the operation's purpose is to write outside the workspace, so that its approval covers
// that.
func (o Operation) leavesWorkspace() bool { return o == ExternalWrite || o == AccountInstallSync }

// Request is one thing that a run wants to do.
type Request struct {
	Operation Operation
	// Path may be "". A relative Path is resolved from Dir.
	Path, Dir  string
	ApprovalID string
}

// Decision is the answer to a Request.
type Decision struct {
	Status           Status    `json:"status"`
	Operation        Operation `json:"operation"`
	Path             string    `json:"path"`
	ProtectedPath    bool      `json:"protectedPath"`
	ApprovalRequired bool      `json:"approvalRequired"`
	ApprovalID       string    `json:"approvalId"`
	Reason           string    `json:"reason"`
}

// CheckIn decides a request for the checkout that Locate finds. Outside a repository p is nil, and request.Dir is treated as
// the checkout.
func CheckIn(ctx context.Context, p *repo.Project, branch string, request Request) (Decision, error) {
	if p == nil {
		return Check(request.Dir, request), nil
	}
	checkout, err := Locate(ctx, p, branch)
	if err != nil {
		return Decision{}, err
	}
	if _, inside := safefs.Within(checkout.Git.Dir, request.Dir); !inside {
		request.Dir = checkout.Git.Dir
	}
	return Check(checkout.Git.Dir, request), nil
}

// Check decides a request made in the checkout at root, which must be a path without links.
func Check(root string, request Request) Decision {
	var found destination
	if request.Path != "" && request.Operation != Network { // a network operation's path is an address
		found = resolveDestination(root, request.Dir, safefs.ExpandHome(request.Path))
	}
	return decide(request, found)
}

// destination describes the place that a path resolves to.
type destination struct {
	real                      string
	outside, protected, loops bool
}

func resolveDestination(root, dir, path string) destination {
	resolved, ends := safefs.Follow(dir, path)
	name, inside := safefs.Within(root, resolved)
	found := destination{real: resolved, outside: !inside, loops: !ends}
	if inside && evidence.InLease(name) { // nothing in a lease is protected, because run-time state belongs there
		return found
	}
	// The path is also checked as written, because a protected name counts even if it is a link to an unprotected file.
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	spelled, spelledInside := safefs.Within(root, filepath.Clean(path))
	found.protected = ignored.NewExclusions(root).Excludes(resolved) || (spelledInside && ignored.Excluded(spelled)) ||
		(inside && isCheckoutMetadata(name))
	return found
}

// isCheckoutMetadata reports whether a name is fr's marker, or has a .git component.
func isCheckoutMetadata(name string) bool {
	name = strings.ToLower(name)
	return name == state.MarkerName || slices.Contains(strings.Split(name, "/"), ".git")
}

func decide(request Request, found destination) Decision {
	operation := request.Operation
	d := Decision{
		Status: Blocked, Operation: operation, Path: request.Path, ProtectedPath: found.protected,
		ApprovalRequired: operation.needsApproval(), ApprovalID: strings.TrimSpace(request.ApprovalID),
	}
	switch {
	case found.loops:
		d.Reason = found.real + " is part of a loop of links"
	case operation.writes() && found.protected:
		d.Reason = found.real + " is protected; run-time files belong under the root that `fr policy lease` makes"
	case operation.writes() && found.outside && !operation.leavesWorkspace():
		d.Reason = found.real + " is outside the workspace; writing there needs --operation external_write and --approval-id"
	case d.ApprovalRequired && d.ApprovalID == "":
		d.Reason = string(operation) + " needs approval; ask the operator, then pass --approval-id"
	case d.ApprovalRequired:
		d.Status, d.Reason = Allowed, "approval "+d.ApprovalID+" is claimed, not verified"
	case found.protected:
		d.Status, d.Reason = Warning, found.real+" is protected; keep its content out of source and logs"
	default:
		d.Status, d.Reason = Allowed, string(operation)+" needs no approval here"
	}
	return d
}
