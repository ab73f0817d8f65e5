package gate

import (
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Patch is what the caller merges into its context. Its keys and fixed texts are a contract.
type Patch struct {
	Phase       string        `json:"phase,omitempty"              yaml:"phase,omitempty"`
	Signals     *Signals      `json:"signals,omitempty"            yaml:"signals,omitempty"`
	MissingInfo []MissingInfo `json:"missingInfo,omitempty"        yaml:"missingInfo,omitempty"`
	Notes       []string      `json:"notes"                        yaml:"notes"`
	Evidence    *Evidence     `json:"workspaceIsolation,omitempty" yaml:"workspaceIsolation,omitempty"`
}

// Signals is absent when the gate does not apply.
type Signals struct {
	IsolatedWorkspaceReady bool `json:"isolatedWorkspaceReady" yaml:"isolatedWorkspaceReady"`
}

// MissingInfo is a question for the user.
type MissingInfo struct {
	Category string `json:"category" yaml:"category"`
	Priority string `json:"priority" yaml:"priority"`
	Question string `json:"question" yaml:"question"`
	Reason   string `json:"reason"   yaml:"reason"`
}

var missingEvidence = MissingInfo{
	Category: "workspace-isolation",
	Priority: "HIGH",
	Question: "Please record branch/worktree identity, prepare artifact, hydration status, baseline command, baseline exit code, and sandbox policy status.",
	Reason:   "Strict or phase-based work requires machine-checkable isolation evidence before implementation.",
}

const notePrefix = "workspace-isolation-gate: "

// Blocked reports whether the run must stop.
func (p Patch) Blocked() bool { return p.Signals != nil && !p.Signals.IsolatedWorkspaceReady }

// WriteYAML prints the patch.
func (p Patch) WriteYAML(out io.Writer) error {
	var document yaml.Node
	if err := document.Encode(p); err != nil {
		return err
	}
	quoteProse(&document)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(&document); err != nil {
		return err
	}
	return encoder.Close()
}

// quoteProse keeps each note on one line, and the quotes in its commands as they are.
func quoteProse(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && strings.ContainsAny(node.Value, " \n") {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteProse(child)
	}
}

func (v verdict) patch() Patch {
	var p Patch
	notes := v.remarks
	switch {
	case len(v.failures) > 0:
		p = Patch{Phase: "planning", Signals: &Signals{}, MissingInfo: []MissingInfo{missingEvidence}}
		notes = []string{"blocked (missing isolation evidence)"}
		for _, f := range v.failures {
			notes = append(notes, fmt.Sprintf("[%s] %s. To clear it: %s", f.code, f.problem, f.fix))
		}
	case !v.Applies():
		notes = append([]string{"not applicable (neither strict nor phase-based)"}, notes...)
	case v.Strict:
		p, notes = Patch{Signals: &Signals{true}, Evidence: &v.evidence}, append([]string{"passed (strict)"}, notes...)
	default:
		p, notes = Patch{Signals: &Signals{true}, Evidence: &v.evidence}, append([]string{"passed (phase-based)"}, notes...)
	}
	for _, note := range notes {
		p.Notes = append(p.Notes, notePrefix+strings.ToValidUTF8(note, "\ufffd"))
	}
	return p
}
