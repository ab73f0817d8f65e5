package modelbed

import "regexp"

var copilot = Harness{Name: "copilot", settings: copilotSettings, deny: copilotDeny, begin: copilotBegin, follow: copilotFollow}

func copilotSettings(url, work string) (Settings, error) {
	const headless = "--allow-tool=shell --allow-tool=write -p"
	return Settings{
		Headless: headless, Resume: "--continue " + headless,
		Env: map[string]string{
			"COPILOT_PROVIDER_BASE_URL": url + "/v1", "COPILOT_PROVIDER_API_KEY": Key, "COPILOT_MODEL": "gpt-4.1",
			"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false",
		},
		files: map[string]string{".copilot/config.json": encode(object{"trustedFolders": []string{work}})},
	}, nil
}

func copilotDeny(_, program string) (string, error) { return "--deny-tool=shell(" + program + ")", nil }

// copilotWait is the longest that the bash tool waits, in seconds, before it leaves a command running.
const copilotWait = 600

func copilotBegin(s step) *call {
	bash := func(command, parameter string, value any) *call {
		return use("bash", object{"command": command, "description": "Run a step", parameter: value})
	}
	switch s.verb {
	case shellIn:
		return bash(afterCd(s), "initial_wait", copilotWait)
	case background, shellTimeout:
		return bash(s.command, "mode", "async")
	case writeFile:
		return use("create", object{"path": s.path, "file_text": s.content})
	case readFile:
		return use("view", object{"path": s.path})
	default:
		return bash(s.command, "initial_wait", copilotWait)
	}
}

var copilotStarted = regexp.MustCompile(`started in background with shellId: (\w+)`)

// copilotFollow waits for a command that has a time limit, and then stops it.
// Copilot has no such limit, and waits at least 30 seconds for a command in the foreground.
func copilotFollow(s step, results []string) *call {
	started := copilotStarted.FindStringSubmatch(results[0])
	switch {
	case started == nil || s.verb != shellTimeout:
		return nil
	case len(results) == 1:
		return use("read_bash", object{"shellId": started[1], "delay": s.seconds})
	case len(results) == 2:
		return use("stop_bash", object{"shellId": started[1]})
	}
	return nil
}
