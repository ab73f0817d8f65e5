package modelbed

import (
	"fmt"
	"path/filepath"
)

var gemini = Harness{Name: "gemini", settings: geminiSettings, deny: geminiDeny, begin: geminiBegin}

const geminiAllowShell = `[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 100
allowRedirection = true
allowCommandSubstitution = true
`

const geminiDenyProgram = `[[rule]]
toolName = "run_shell_command"
commandPrefix = %q
decision = "deny"
priority = 200
`

func geminiSettings(url, work string) (Settings, error) {
	settings := object{
		"model":     object{"name": "gemini-2.5-pro"}, // without one, it asks a model which to use
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
	}
	seconds, err := longestTimeout(work)
	if seconds > 0 {
		settings["tools"] = object{"shell": object{"inactivityTimeout": seconds}}
	}
	const headless = "--approval-mode auto_edit -p"
	return Settings{
		Headless: headless, Resume: "--resume latest " + headless,
		Env: map[string]string{"GEMINI_API_KEY": Key, "GOOGLE_GEMINI_BASE_URL": url},
		files: map[string]string{
			".gemini/settings.json":       encode(settings),
			".gemini/trustedFolders.json": encode(object{work: "TRUST_FOLDER"}),
			".gemini/policies/shell.toml": geminiAllowShell,
		},
	}, err
}

// longestTimeout looks through all scripts, since Gemini's only time limit is a setting: how long any command may be silent.
func longestTimeout(dir string) (seconds int, err error) {
	scripts, err := filepath.Glob(filepath.Join(dir, "*"+scriptSuffix))
	if err != nil {
		return 0, err
	}
	for _, script := range scripts {
		steps, err := readScript(script, func(string) string { return "" })
		if err != nil {
			return 0, err
		}
		for _, s := range steps {
			seconds = max(seconds, s.seconds)
		}
	}
	return seconds, nil
}

func geminiDeny(home, program string) (string, error) {
	return "", put(filepath.Join(home, ".gemini/policies", "deny-"+program+".toml"), fmt.Sprintf(geminiDenyProgram, program))
}

func geminiBegin(s step) *call {
	switch s.verb {
	case shellIn:
		return use("run_shell_command", object{"command": s.command, "dir_path": s.path})
	case background:
		return use("run_shell_command", object{"command": s.command, "is_background": true})
	case writeFile:
		return use("write_file", object{"file_path": s.path, "content": s.content})
	case readFile:
		return use("read_file", object{"file_path": s.path})
	default:
		return use("run_shell_command", object{"command": s.command})
	}
}
