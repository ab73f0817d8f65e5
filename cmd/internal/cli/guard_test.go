package cli

import (
	"strings"
	"testing"

	"fr/cmd/internal/agent/guard"
	"fr/cmd/internal/agent/shell"
	"fr/integration/testrepo"
)

// A guard that took a flag's value for the start of the command would not judge the command.
func TestTheGuardsFindTheCommandBehindEachFlag(t *testing.T) {
	parser, err := newParser(&grammar{}, &app{})
	testrepo.Must(t, err)
	checked := 0
	for _, command := range parser.Model.Leaves(false) {
		if len(command.Positional) == 0 || command.Positional[0].Name != "command" || !command.Positional[0].Passthrough {
			continue
		}
		for _, flag := range visibleFlags(command) {
			line := command.FullPath() + " --" + flag.Name
			if !flag.IsBool() {
				line += " value"
			}
			var call shell.Call
			for word := range strings.FieldsSeq(line + " -- make") {
				call.Args = append(call.Args, shell.Word{Text: word})
			}
			if fr, _ := guard.ParseFr(call); len(fr.Command) != 1 || fr.Command[0].Text != "make" {
				t.Errorf("in `%s -- make`, the guards take %v for the command", line, fr.Command)
			}
			checked++
		}
	}
	if checked == 0 {
		t.Error("no command runs another")
	}
}
