package modelbed

import "path/filepath"

var opencode = Harness{Name: "opencode", settings: opencodeSettings, deny: opencodeDeny, begin: opencodeBegin}

const opencodeConfigFile = ".config/opencode/opencode.json"

func opencodeSettings(url, _ string) (Settings, error) {
	provider := object{
		"npm": "@ai-sdk/openai-compatible", "models": object{modelName: object{}},
		"options": object{"baseURL": url + "/v1", "apiKey": "{env:OPENAI_API_KEY}"},
	}
	config := object{"model": "bed/" + modelName, "$schema": "https://opencode.ai/config.json", // or it adds this itself
		"provider": object{"bed": provider}, "enabled_providers": []string{"bed"}}
	files := map[string]string{opencodeConfigFile: encode(config)}
	// OpenCode installs its plugin package in each config folder that does not seem to have it.
	for _, dir := range []string{".config/opencode", ".opencode"} {
		files[dir+"/node_modules/.keep"] = ""
		files[dir+"/package-lock.json"] = encode(object{"packages": object{"": object{"dependencies": object{"@opencode-ai/plugin": "*"}}}})
	}
	return Settings{
		Headless: "run", Resume: "run --continue", files: files,
		Env: map[string]string{
			"OPENAI_API_KEY": Key, "OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
		},
	}, nil
}

func opencodeDeny(home, program string) (string, error) {
	return "", editJSON(filepath.Join(home, opencodeConfigFile), []string{"permission", "bash"}, func(rules object) {
		rules[program+" *"] = "deny"
	})
}

func opencodeBegin(s step) *call {
	switch s.verb {
	case shellTimeout:
		return use("bash", object{"command": s.command, "timeout": s.seconds * 1000})
	case shellIn:
		return use("bash", object{"command": s.command, "workdir": s.path})
	case background: // the tool has no such mode
		return use("bash", object{"command": "(" + s.command + ") >/dev/null 2>&1 &"})
	case writeFile:
		return use("write", object{"filePath": s.path, "content": s.content})
	case readFile:
		return use("read", object{"filePath": s.path})
	default:
		return use("bash", object{"command": s.command})
	}
}
