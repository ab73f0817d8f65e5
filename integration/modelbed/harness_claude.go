package modelbed

import (
	"os"
	"path/filepath"
	"regexp"
)

var claude = Harness{Name: "claude", settings: claudeSettings, deny: claudeDeny, begin: claudeBegin, follow: claudeFollow}

const claudeSettingsFile = ".claude/settings.json"

func claudeSettings(url, work string) (Settings, error) {
	// Trust in a folder does not reach the repositories below it.
	trust := object{"hasTrustDialogAccepted": true}
	projects := object{work: trust}
	entries, err := os.ReadDir(work)
	for _, entry := range entries {
		if entry.IsDir() {
			projects[filepath.Join(work, entry.Name())] = trust
		}
	}
	const headless = "--permission-mode acceptEdits --allowedTools=Bash -p"
	return Settings{
		Headless: headless, Resume: "--continue " + headless,
		Env: map[string]string{
			"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": Key,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1", "DISABLE_AUTOUPDATER": "1",
		},
		files: map[string]string{
			// The default mode asks a model about each command.
			claudeSettingsFile: encode(object{"permissions": object{"defaultMode": "acceptEdits"}}),
			".claude.json": encode(object{
				"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "hasSeenAutoDefaultNotice": true,
				"customApiKeyResponses": object{"approved": []string{Key[len(Key)-20:]}},
				"projects":              projects,
			}),
		},
	}, err
}

func claudeDeny(home, program string) (string, error) {
	return "", editJSON(filepath.Join(home, claudeSettingsFile), []string{"permissions"}, func(permissions object) {
		rules, _ := permissions["deny"].([]any)
		permissions["deny"] = append(rules, "Bash("+program+":*)")
	})
}

func claudeBegin(s step) *call {
	switch s.verb {
	case shellTimeout:
		return use("Bash", object{"command": s.command, "timeout": s.seconds * 1000})
	case shellIn:
		return use("Bash", object{"command": afterCd(s)})
	case background:
		return use("Bash", object{"command": s.command, "run_in_background": true})
	case writeFile:
		return use("Write", object{"file_path": s.path, "content": s.content})
	case readFile:
		return use("Read", object{"file_path": s.path})
	default:
		return use("Bash", object{"command": s.command})
	}
}

var claudeMoved = regexp.MustCompile(`moved to the background \(ID: (\w+)\)`)

// claudeFollow stops a command that is out of time, since Claude only moves it to the background.
func claudeFollow(s step, results []string) *call {
	task := claudeMoved.FindStringSubmatch(results[0])
	if task == nil || s.verb != shellTimeout || len(results) > 1 {
		return nil
	}
	return use("TaskStop", object{"task_id": task[1]})
}
