package install

import (
	"fmt"

	"fr/cmd/internal/agent"
	"fr/cmd/internal/agent/harness"
	"fr/runner"
)

const guardsOff = "fr is not on PATH, so its guards are off"

// What a script does without fr. The harness shows a systemMessage to the user, and takes what the create hook prints for a folder.
const (
	tellUser  = `echo '{"systemMessage":"` + guardsOff + `"}'; echo '` + guardsOff + `' >&2; exit 0`
	failHook  = `echo '` + guardsOff + `, and it can make no worktree' >&2; exit 1`
	printLine = `echo '` + guardsOff + `'; exit 0`
)

// scripts has, by path, the arguments with which each script runs fr. They are for settings that refer to hooks by file.
var scripts = map[string]struct{ args, withoutFr string }{
	"hooks/fr-isolation-required":      {"hook " + string(agent.EditGate), tellUser},
	"hooks/fr-merged-pr-push-guard.sh": {"hook " + string(agent.PushGuard), tellUser},
	"hooks/fr-session-bind.sh":         {"hook " + string(agent.SessionBind), tellUser},
	"hooks/fr-session-unbind.sh":       {"hook " + string(agent.SessionUnbind), tellUser},
	"hooks/fr-worktree-create.sh":      {"hook " + string(agent.WorktreeCreate), failHook},
	"hooks/fr-worktree-remove.sh":      {"hook " + string(agent.WorktreeRemove), tellUser},
	"scripts/fr-statusline-segment.sh": {"statusline", printLine},
	"scripts/fr-statusline-claude.sh":  {"statusline --format claude", printLine},
}

func scriptFile(program, args, withoutFr string) managedFile {
	const form = "#!/bin/sh\ncommand -v %[1]s >/dev/null || { %[3]s; }\nexec %[1]s %[2]s \"$@\"\n"
	return managedFile{text: fmt.Sprintf(form, runner.Quote(program), args, withoutFr), comment: "# %s", executable: true}
}

// shellFile returns the stand-in for a harness's shell.
func shellFile(h harness.Harness, program string) managedFile {
	return scriptFile(program, "route --harness "+string(h.Name)+" --",
		`echo 'fr is missing, so no command runs; put it back on PATH, or take `+harness.ShellName+` out of the settings' >&2; exit 2`)
}
