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

// HydrationStatus is whether a checkout has the agent config that it should.
type HydrationStatus string

// It has all of it, lacks some, or needs none beyond what git carries.
const (
	Ready       HydrationStatus = "ready"
	Degraded    HydrationStatus = "degraded"
	NotRequired HydrationStatus = "not_required"
)

// HydrationStatuses lists them all.
var HydrationStatuses = []HydrationStatus{Ready, Degraded, NotRequired}

// Artifact is the evidence of one preparation. Other tools read it, by these names.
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

	// A command is "" if it was not started, and its exit code nil unless it ran to its end.
	SetupCommand     string `json:"setupCommand"`
	SetupExitCode    *int   `json:"setupExitCode"`
	SetupArtifact    string `json:"setupArtifact"`
	BaselineCommand  string `json:"baselineCommand"`
	BaselineExitCode *int   `json:"baselineExitCode"`
	BaselineArtifact string `json:"baselineArtifact"`
	// The flags are the commands that the user gave, and that a repeat must give again. An empty SetupFlag turned the setup off.
	SetupFlag    *string `json:"setupFlag,omitempty"`
	BaselineFlag string  `json:"baselineFlag,omitempty"`

	SandboxPolicyStatus policy.Status   `json:"sandboxPolicyStatus"`
	GeneratedAt         state.Timestamp `json:"generatedAt"`
}

// SetupFailed reports whether a setup was started and did not succeed.
func (a Artifact) SetupFailed() bool {
	return a.SetupCommand != "" && (a.SetupExitCode == nil || *a.SetupExitCode != 0)
}

// Finished reports whether each command did its part. A baseline that ran and failed has.
func (a Artifact) Finished() bool {
	return !a.SetupFailed() && (a.BaselineCommand == "" || a.BaselineExitCode != nil)
}

// ReadArtifact reads the artifact with that name in a folder, following no link
// out of it. A missing one is fs.ErrNotExist.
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
		err = fmt.Errorf("%s can't be a JSON %s", cmp.Or(mismatch.Field, "the whole"), mismatch.Value)
	}
	if err = cmp.Or(err, artifact.check()); err != nil {
		return Artifact{}, &state.CorruptError{Path: name, Cause: err}
	}
	return artifact, nil
}

func (a Artifact) check() error {
	switch {
	case a.HydrationStatus != "" && !slices.Contains(HydrationStatuses, a.HydrationStatus):
		return fmt.Errorf("%q is no hydration status", a.HydrationStatus)
	case a.SandboxPolicyStatus != "" && !slices.Contains(policy.Statuses, a.SandboxPolicyStatus):
		return fmt.Errorf("%q is no sandbox policy status", a.SandboxPolicyStatus)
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
