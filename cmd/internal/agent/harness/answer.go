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
	// FlatPermissionAnswer is PermissionAnswer without the hookSpecificOutput around it.
	FlatPermissionAnswer
)

type decision string

const (
	allow decision = "allow"
	deny  decision = "deny"
	ask   decision = "ask"
	block decision = "block"
)

// output is what a hook has to say about one event.
type output struct {
	Event    string        `json:"hookEventName,omitempty"`
	Decision decision      `json:"permissionDecision,omitempty"`
	Reason   string        `json:"permissionDecisionReason,omitempty"`
	Input    *commandInput `json:"updatedInput,omitempty"`
	Context  string        `json:"additionalContext,omitempty"`
}

type commandInput struct {
	Command string `json:"command"`
}

// Deny writes the answer that stops a step. To allow a step, write nothing: an explicit "allow" would skip the harness's
// own permission prompt.
func (h Harness) Deny(out io.Writer, reason string) error {
	if h.Answer != BlockAnswer {
		return h.write(out, output{Event: h.Events.BeforeTool, Decision: deny, Reason: reason})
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
	return h.write(out, output{Event: h.Events.BeforeTool, Decision: ask, Reason: reason})
}

// Rewrite writes the answer that replaces a command, for a harness that routes ByRewriting. Codex takes it only with an "allow", and
// still applies its rules to the new command.
func (h Harness) Rewrite(out io.Writer, command string) error {
	return h.write(out, output{Event: h.Events.BeforeTool, Decision: allow, Input: &commandInput{command}})
}

// Tell writes the answer that adds text to what the agent knows.
func (h Harness) Tell(out io.Writer, event Event, text string) error {
	return h.write(out, output{Event: event.EventName, Context: text})
}

func (h Harness) write(out io.Writer, said output) error {
	if h.Answer == FlatPermissionAnswer {
		said.Event = ""
		return writeJSON(out, said)
	}
	return writeJSON(out, struct {
		Output output `json:"hookSpecificOutput"`
	}{said})
}

func writeJSON[T any](out io.Writer, answer T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}
