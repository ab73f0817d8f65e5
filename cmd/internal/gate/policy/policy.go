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

// Status is the outcome of a check or an audit.
type Status string

// The statuses. Only evidence that is given by hand says NotChecked.
const (
	Allowed    Status = "allowed"
	Warning    Status = "warning"
	Blocked    Status = "blocked"
	NotChecked Status = "not_checked"
)

// Statuses lists them all.
var Statuses = []Status{Allowed, Warning, Blocked, NotChecked}

// Operation is a kind of thing that a run may want to do.
type Operation string

// All but Read and Write need approval.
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

// ParseOperation takes any letter case, and hyphens for underscores.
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

// leavesWorkspace is true of the operations whose approval is for just that.
func (o Operation) leavesWorkspace() bool { return o == ExternalWrite || o == AccountInstallSync }

// Request is one thing that a run wants to do.
type Request struct {
	Operation Operation
	// Path may be "". A relative one starts at Dir.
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

// CheckIn judges a request for the checkout that Locate finds. Outside a repository, where p is nil, request.Dir stands for that.
func CheckIn(ctx context.Context, p *repo.Project, branch string, request Request) (Decision, error) {
	if p == nil {
		return Check(request.Dir, request), nil
	}
	site, err := Locate(ctx, p, branch)
	if err != nil {
		return Decision{}, err
	}
	if _, inside := safefs.Within(site.Git.Dir, request.Dir); !inside {
		request.Dir = site.Git.Dir
	}
	return Check(site.Git.Dir, request), nil
}

// Check judges a request made in the checkout at a real path.
func Check(root string, request Request) Decision {
	var found destination
	if request.Path != "" && request.Operation != Network { // whose path is an address
		found = examine(root, request.Dir, safefs.ExpandHome(request.Path))
	}
	return decide(request, found)
}

// destination is what a path leads to.
type destination struct {
	real                      string
	outside, protected, loops bool
}

func examine(root, dir, path string) destination {
	resolved, ends := safefs.Follow(dir, path)
	name, inside := safefs.Within(root, resolved)
	found := destination{real: resolved, outside: !inside, loops: !ends}
	if inside && evidence.InLease(name) { // where run-time state belongs
		return found
	}
	// A protected name counts even when it is a link to a plain one.
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	spelled, spelledInside := safefs.Within(root, filepath.Clean(path))
	found.protected = ignored.NewScreen(root).Hides(resolved) || (spelledInside && ignored.Excluded(spelled)) || (inside && isBookkeeping(name))
	return found
}

// isBookkeeping is true of the files by which git and fr know the checkout.
func isBookkeeping(name string) bool {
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
		d.Reason = found.real + " is outside the workspace; that takes --operation external_write, and an approval"
	case d.ApprovalRequired && d.ApprovalID == "":
		d.Reason = string(operation) + " needs approval; ask the operator, then pass --approval-id"
	case d.ApprovalRequired:
		d.Status, d.Reason = Allowed, "approval "+d.ApprovalID+" is claimed, not verified"
	case found.protected:
		d.Status, d.Reason = Warning, found.real+" is protected; keep what it holds out of source and logs"
	default:
		d.Status, d.Reason = Allowed, string(operation)+" needs no approval here"
	}
	return d
}
