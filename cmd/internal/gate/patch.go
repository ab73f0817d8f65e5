package gate

import (
	"fmt"
	"io"
	"strings"

	"fr/cmd/internal/textfile"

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

// Signals holds the verdict. A Patch has none if the gate does not apply.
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
	Question: "Please record branch/worktree identity, prepare artifact, hydration status, " +
		"baseline command, baseline exit code, and sandbox policy status.",
	Reason: "Strict or phase-based work requires machine-checkable isolation evidence before implementation.",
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
	// Double quotes keep each note on one line, and leave the single quotes in its commands unescaped.
	textfile.WalkYAML(&document, func(node *yaml.Node) {
		if node.Kind == yaml.ScalarNode && strings.ContainsAny(node.Value, " \n") {
			node.Style = yaml.DoubleQuotedStyle
		}
	})
	return textfile.WriteYAML(out, &document, 2)
}

func (v verdict) patch() Patch {
	p := Patch{Signals: &Signals{IsolatedWorkspaceReady: true}, Evidence: &v.merged}
	headline, details := "passed (phase-based)", v.remarks
	switch {
	case len(v.failures) > 0:
		p = Patch{Phase: "planning", Signals: &Signals{}, MissingInfo: []MissingInfo{missingEvidence}}
		headline, details = "blocked (missing isolation evidence)", nil
		for _, f := range v.failures {
			details = append(details, fmt.Sprintf("[%s] %s. To clear it: %s", f.code, f.problem, f.fix))
		}
	case !v.Applies():
		p, headline = Patch{}, "not applicable (neither strict nor phase-based)"
	case v.Strict:
		headline = "passed (strict)"
	}
	if v.network != "" {
		details = append(details, "network: "+v.network)
	}
	for _, note := range append([]string{headline}, details...) {
		p.Notes = append(p.Notes, notePrefix+strings.ToValidUTF8(note, "\ufffd"))
	}
	return p
}
