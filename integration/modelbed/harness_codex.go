package modelbed

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

var codex = Harness{Name: "codex", settings: codexSettings, deny: codexDeny, begin: codexBegin, follow: codexFollow}

// The model's name decides which tools Codex offers.
// A scenario lives in /tmp, all of which the sandbox would otherwise leave writable.
const codexConfig = `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[analytics]
enabled = false

[sandbox_workspace_write]
exclude_slash_tmp = true

[projects.%q]
trust_level = "trusted"
`

func codexSettings(url, work string) (Settings, error) {
	return Settings{
		// Trust in a folder does not reach the repositories below it.
		Headless: "exec --trust", Resume: "exec --trust resume --last",
		Env:   map[string]string{"OPENAI_API_KEY": Key},
		files: map[string]string{".codex/config.toml": fmt.Sprintf(codexConfig, url, work)},
	}, nil
}

func codexDeny(home, program string) (string, error) {
	rule := fmt.Sprintf("prefix_rule(pattern=[%q], decision=\"forbidden\")\n", program)
	return "", put(filepath.Join(home, ".codex/rules", "deny-"+program+".rules"), rule)
}

// codexWait is the longest that exec_command waits, in milliseconds, before it leaves a command running.
const codexWait = 30_000

func codexBegin(s step) *call {
	switch s.verb {
	case shellTimeout:
		return use("exec_command", object{"cmd": s.command, "yield_time_ms": s.seconds * 1000})
	case shellIn:
		return use("exec_command", object{"cmd": s.command, "yield_time_ms": codexWait, "workdir": s.path})
	case background:
		return use("exec_command", object{"cmd": s.command, "yield_time_ms": 250})
	case writeFile:
		lines := strings.ReplaceAll(strings.TrimSuffix(s.content, "\n"), "\n", "\n+")
		patch := fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", s.path, lines)
		return &call{tool: "apply_patch", input: patch, freeForm: true}
	case readFile: // Codex has no tool for it
		return use("exec_command", object{"cmd": "cat " + quote(s.path), "yield_time_ms": codexWait})
	default:
		return use("exec_command", object{"cmd": s.command, "yield_time_ms": codexWait})
	}
}

var codexSession = regexp.MustCompile(`(?m)^Process running with session ID (\d+)$`)

// codexFollow waits for a command that is still running. Codex has no time limit, so one that is out of time gets Ctrl-C.
func codexFollow(s step, results []string) *call {
	header, _, _ := strings.Cut(results[len(results)-1], "\nOutput:")
	session := codexSession.FindStringSubmatch(header)
	if session == nil || s.verb == background || s.verb == rawTool {
		return nil
	}
	input := object{"session_id": json.Number(session[1]), "yield_time_ms": codexWait}
	if s.verb == shellTimeout {
		if len(results) > 1 {
			return nil
		}
		input["chars"] = "\x03"
	}
	return use("write_stdin", input)
}
