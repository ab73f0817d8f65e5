package harness

import (
	"encoding/json"
	"io"
)

// AnswerFormat is the kind of JSON that a hook prints to deny a step.
type AnswerFormat int

const (
	// PermissionAnswer is a permissionDecision within hookSpecificOutput.
	PermissionAnswer AnswerFormat = iota
	// BlockAnswer is the decision "block", with a reason.
	BlockAnswer
)

type decision string

const (
	deny  decision = "deny"
	ask   decision = "ask"
	block decision = "block"
)

// Deny writes the answer that stops a step. To allow a step, write nothing: an explicit "allow" would skip the harness's
// own permission prompt.
func (h Harness) Deny(out io.Writer, reason string) error {
	if h.Answer == PermissionAnswer {
		return writePermission(out, deny, reason)
	}
	return writeJSON(out, struct {
		Decision decision `json:"decision"`
		Reason   string   `json:"reason"`
	}{block, reason})
}

// Ask writes the answer that makes the harness ask the operator about a step. If the harness can't ask, it writes nothing,
// which allows the step.
func (h Harness) Ask(out io.Writer, reason string) error {
	if !h.CanAsk {
		return nil
	}
	return writePermission(out, ask, reason)
}

func writePermission(out io.Writer, decided decision, reason string) error {
	type output struct {
		Event    string   `json:"hookEventName"`
		Decision decision `json:"permissionDecision"`
		Reason   string   `json:"permissionDecisionReason"`
	}
	return writeJSON(out, struct {
		Output output `json:"hookSpecificOutput"`
	}{output{"PreToolUse", decided, reason}})
}

func writeJSON[T any](out io.Writer, answer T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}
