package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/recovery"
	"fr/cmd/internal/workspace"
	"fr/gitops"
)

// Kind tells the rows of a listing apart.
type Kind string

// The kinds of row.
const (
	WorkspaceKind Kind = "workspace"
	RecoveryKind  Kind = "recovery"
	TemplateKind  Kind = "template"
)

// Row is a workspace's status, with what it needs.
type Row struct {
	Kind Kind `json:"kind"`
	workspace.Status
	// Base is the branch that Ahead, Behind, Change and Conflicts refer to, or "" if there is none.
	Base string `json:"base"`
	// Change and Unpushed are nil if they are unknown.
	Change   *Size     `json:"change"`
	URLs     []string  `json:"urls"`
	Needs    []Need    `json:"needs"`
	Unknown  []Unknown `json:"unknown"`
	Unpushed *int      `json:"unpushed"`
	// NeedsForce means that the unpushed commits would replace some on origin.
	NeedsForce bool `json:"needs_force"`
	// OffBranch means that the worktree is on another commit than its branch, and that the row describes that one.
	OffBranch bool `json:"off_branch,omitempty"`
	// Conflicts are the files in which the change does not merge with the base.
	Conflicts []string                `json:"conflicts"`
	Overlaps  []Clash                 `json:"overlaps"`
	Operation gitops.Operation        `json:"operation,omitempty"`
	Setup     *workspace.SetupFailure `json:"setup,omitempty"`
	Disk      *workspace.Disk         `json:"disk,omitempty"`

	Workspace                            workspace.Workspace `json:"-"`
	merged, staleProfile, undoUnfinished bool
}

// Size is how large a change is. Added and Deleted count lines.
type Size struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Deleted int `json:"deleted"`
}

// Clash names another workspace whose change would not merge with this one's, and the files at fault.
type Clash struct {
	Branch string   `json:"branch"`
	Files  []string `json:"files"`
}

// Recovery is an open recovery that has a result to decide on, or is still running.
type Recovery struct {
	Kind Kind   `json:"kind"`
	Repo string `json:"repo"`
	recovery.Summary
	// Needs is always empty. It is there so that a script can treat all rows alike.
	Needs []Need `json:"needs"`
}

// Listing is the answer to "what needs me?".
type Listing struct {
	Workspaces []Row
	Recoveries []Recovery
	Templates  []Template
}

// MarshalJSON returns one array, in which the workspaces come first.
func (l Listing) MarshalJSON() ([]byte, error) {
	rows := []any{}
	for _, row := range l.Workspaces {
		rows = append(rows, row)
	}
	for _, row := range l.Recoveries {
		rows = append(rows, row)
	}
	for _, row := range l.Templates {
		rows = append(rows, row)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(rows)
	return encoded.Bytes(), err
}

// schemes has the usual ports of the servers that don't speak HTTP.
var schemes = map[int]string{
	22: "ssh", 443: "https", 1433: "sqlserver", 3306: "mysql", 5432: "postgresql", 5672: "amqp", 6379: "redis", 8443: "https",
	27017: "mongodb",
}

// urlsOf returns the address on the host of each leased port.
func urlsOf(leases []ports.Lease) []string {
	urls := []string{}
	for _, lease := range leases {
		urls = append(urls, fmt.Sprintf("%s://%s:%d", cmp.Or(lease.Protocol, schemes[lease.Number], "http"), ports.Address, lease.Host))
	}
	return urls
}
