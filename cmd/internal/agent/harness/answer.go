package harness

import (
	"encoding/json"
	"io"
)

// AnswerFormat is the shape of JSON by which a hook stops a step.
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

// Deny stops a step. To let one pass, write nothing: an explicit yes would skip the user's own permission prompt.
func (h Harness) Deny(out io.Writer, reason string) error {
	if h.Answer == PermissionAnswer {
		return writePermission(out, deny, reason)
	}
	return writeJSON(out, struct {
		Decision decision `json:"decision"`
		Reason   string   `json:"reason"`
	}{block, reason})
}

// Ask has the operator decide on a step. A harness that can't ask lets it pass.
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
