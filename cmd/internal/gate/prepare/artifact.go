package prepare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/textfile"
	"fr/cmd/internal/worktree/evidence"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// HydrationStatus says whether a checkout has the agent config that it should. Git does not bring ignored files, such as a
// private CLAUDE.md, to a new worktree. Copying them there is called hydration in the flags and the JSON.
type HydrationStatus string

// The hydration statuses.
const (
	Ready       HydrationStatus = "ready"        // the checkout has all the agent config
	Degraded    HydrationStatus = "degraded"     // some of it is missing
	NotRequired HydrationStatus = "not_required" // there is none besides the tracked files
)

// HydrationStatuses lists every HydrationStatus.
var HydrationStatuses = []HydrationStatus{Ready, Degraded, NotRequired}

// Artifact is the evidence that one `fr prepare` writes. Other tools read it, so its JSON names are a contract.
type Artifact struct {
	Version      int    `json:"version"`
	TaskID       string `json:"taskId"`
	WorktreePath string `json:"worktreePath"`
	// Branch is "" for a detached HEAD.
	Branch string `json:"branch"`
	// Base is the commit that a workspace started from.
	Base   string     `json:"base"`
	Commit gitops.OID `json:"commit"`
	// WorktreePathIgnored means that the base checkout's status does not show the worktree.
	WorktreePathIgnored bool `json:"worktreePathIgnored"`
	Hydration

	// A command is "" if it was not started. Its exit code is nil unless it finished. Its artifact is the path of its log.
	SetupCommand     string `json:"setupCommand"`
	SetupExitCode    *int   `json:"setupExitCode"`
	SetupArtifact    string `json:"setupArtifact"`
	BaselineCommand  string `json:"baselineCommand"`
	BaselineExitCode *int   `json:"baselineExitCode"`
	BaselineArtifact string `json:"baselineArtifact"`
	// SetupFlag and BaselineFlag hold the commands that were given as flags, so that the gate can suggest the same flags
	// again. An empty SetupFlag means that the setup was turned off.
	SetupFlag    *string `json:"setupFlag,omitempty"`
	BaselineFlag string  `json:"baselineFlag,omitempty"`

	// SandboxPolicyStatus is the result of the policy audit.
	SandboxPolicyStatus policy.Status   `json:"sandboxPolicyStatus"`
	GeneratedAt         state.Timestamp `json:"generatedAt"`
}

// SetupFailed reports whether a setup was started and did not succeed.
func (a Artifact) SetupFailed() bool {
	return a.SetupCommand != "" && (a.SetupExitCode == nil || *a.SetupExitCode != 0)
}

// Finished reports whether the setup succeeded and the baseline ran to its end, whatever its exit code. A command that was
// not started does not count against it.
func (a Artifact) Finished() bool {
	return !a.SetupFailed() && (a.BaselineCommand == "" || a.BaselineExitCode != nil)
}

// ReadArtifact reads the artifact with that name in dir, and follows no link out of dir. If the artifact is missing, the
// error is fs.ErrNotExist.
func ReadArtifact(dir, name string) (Artifact, error) {
	data, err := safefs.ReadFileIn(dir, name, evidence.MaxArtifact)
	if err != nil {
		return Artifact{}, err
	}
	return parseArtifact(name, data)
}

func parseArtifact(name string, data []byte) (Artifact, error) {
	text, err := textfile.Decode(name, data)
	if err != nil {
		return Artifact{}, err
	}
	var artifact Artifact
	err = json.Unmarshal([]byte(text), &artifact)
	if artifact.Version > state.Version {
		return Artifact{}, &state.NewerError{Path: name, Version: artifact.Version}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s can't be a JSON %s", cmp.Or(mismatch.Field, "the artifact"), mismatch.Value)
	}
	if err = cmp.Or(err, artifact.check()); err != nil {
		return Artifact{}, &state.CorruptError{Path: name, Cause: err}
	}
	return artifact, nil
}

func (a Artifact) check() error {
	switch {
	case a.HydrationStatus != "" && !slices.Contains(HydrationStatuses, a.HydrationStatus):
		return fmt.Errorf("%q is not a hydration status", a.HydrationStatus)
	case a.SandboxPolicyStatus != "" && !slices.Contains(policy.Statuses, a.SandboxPolicyStatus):
		return fmt.Errorf("%q is not a sandbox policy status", a.SandboxPolicyStatus)
	case a.Commit != "" && !a.Commit.IsFull():
		return fmt.Errorf("%q is not the full name of a commit", a.Commit)
	}
	return nil
}

func (a Artifact) encode() ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(a)
	return encoded.Bytes(), err
}
