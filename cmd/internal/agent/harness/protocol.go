// Package harness reads the events that agent harnesses send, and words the answers that they expect.
package harness

import (
	"encoding/json"
	"io"
)

// Harness is a program in which a coding agent runs.
type Harness string

// The harnesses that fr knows.
const (
	Claude   Harness = "claude"
	Codex    Harness = "codex"
	Hermes   Harness = "hermes"
	OpenCode Harness = "opencode"
)

// Harnesses lists them.
var Harnesses = []Harness{Claude, Codex, Hermes, OpenCode}

type decision string

const (
	deny  decision = "deny"
	ask   decision = "ask"
	block decision = "block"
)

// Deny stops a step. To let one pass, write nothing: an explicit yes would skip the user's own permission prompt.
func (h Harness) Deny(out io.Writer, reason string) error {
	if h == Claude || h == Codex {
		return permission(out, deny, reason)
	}
	return encode(out, struct {
		Decision decision `json:"decision"`
		Reason   string   `json:"reason"`
	}{block, reason})
}

// Ask has the operator decide on a step. A harness that can't ask lets it pass.
func (h Harness) Ask(out io.Writer, reason string) error {
	if h != Claude {
		return nil
	}
	return permission(out, ask, reason)
}

func permission(out io.Writer, decided decision, reason string) error {
	type output struct {
		Event    string   `json:"hookEventName"`
		Decision decision `json:"permissionDecision"`
		Reason   string   `json:"permissionDecisionReason"`
	}
	return encode(out, struct {
		Output output `json:"hookSpecificOutput"`
	}{output{"PreToolUse", decided, reason}})
}

func encode[T any](out io.Writer, answer T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}
