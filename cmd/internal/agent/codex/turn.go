package codex

import (
	"bytes"
	"encoding/json"
	"os"
)

// wouldAskAboutAll reports whether the current turn of a session lets no command write unasked: its sandbox is read-only, or it asks
// about every command. A hook's event does not say so, and the user can change it between turns, so this reads the session's transcript.
func wouldAskAboutAll(transcript string) bool {
	text, _ := os.ReadFile(transcript) // a session that keeps none has the settings that were checked at its start
	mark := bytes.LastIndex(text, []byte(`"type":"turn_context"`))
	if mark < 0 {
		return false
	}
	var entry struct {
		Payload struct {
			Approval json.RawMessage       `json:"approval_policy"`
			Sandbox  struct{ Type string } `json:"sandbox_policy"`
		}
	}
	err := json.NewDecoder(bytes.NewReader(text[bytes.LastIndexByte(text[:mark], '\n')+1:])).Decode(&entry)
	return err == nil && (entry.Payload.Sandbox.Type == "read-only" || string(entry.Payload.Approval) == `"untrusted"`)
}
