package inside

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/network"
	"fr/cmd/internal/refusal"
	"fr/state/safefs"
)

var openCodeKit = kit{
	findAccount:  findOpenCodeAccount,
	install:      "npm install -g opencode-ai",
	natives:      []string{"../../opencode-linux-*/bin/opencode", "../node_modules/opencode-linux-*/bin/opencode"},
	instructions: "AGENTS.md",
	gifts: func() []gift {
		return slices.Concat(giftsIn(harness.Claude.Dir(""), "skills"), giftsIn(filepath.Join(os.Getenv("HOME"), ".agents"), "skills"),
			[]gift{{filepath.Join(harness.Claude.Dir(""), "CLAUDE.md"), "AGENTS.md"}},
			giftsIn(harness.OpenCode.Dir(""), "AGENTS.md", "skill", "skills", "agent", "agents", "command", "commands"))
	},
	// OpenCode would download its plugin package into each of its folders that does not seem to have it, and ripgrep if there is none.
	setUp: `for folder in . "${XDG_CONFIG_HOME:-$HOME/.config}/opencode"; do
	[ -e "$folder/package-lock.json" ] || { mkdir -p "$folder/node_modules" &&
		echo '{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}' >"$folder/package-lock.json"; }
done
tools=${XDG_CACHE_HOME:-$HOME/.cache}/opencode/bin
[ -z "$rg" ] || { mkdir -p "$tools" && ln -sf "$rg" "$tools/rg"; }`,
	needsRipgrep: true,
	history:      "opencode.db",
	resume:       []string{"--continue"},
}

// openCodeProvider is one entry of "provider" in OpenCode's settings.
type openCodeProvider struct {
	NPM     string
	Models  map[string]json.RawMessage
	Options struct{ BaseURL, APIKey string }
}

type openCodeSettings struct {
	Model      string
	SmallModel string `json:"small_model"`
	Provider   map[string]openCodeProvider
}

// knownProviders has the addresses and the variables of the providers that need no settings.
var knownProviders = map[string]struct{ url, variable string }{
	"anthropic":  {"https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"},
	"openai":     {"https://api.openai.com/v1", "OPENAI_API_KEY"},
	"openrouter": {"https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
}

// readOpenCodeSettings reads the user's own settings. A provider that two files describe is taken from the later.
func readOpenCodeSettings(args []string) (settings openCodeSettings, files []string, err error) {
	for _, name := range []string{"config.json", "opencode.json", "opencode.jsonc"} {
		files = append(files, filepath.Join(harness.OpenCode.Dir(""), name))
	}
	if file := os.Getenv("OPENCODE_CONFIG"); filepath.IsAbs(file) {
		files = append(files, file)
	}
	for _, file := range files {
		err = cmp.Or(err, readJSON(file, &settings))
	}
	err = cmp.Or(err, parseJSON("OPENCODE_CONFIG_CONTENT", os.Getenv("OPENCODE_CONFIG_CONTENT"), &settings))
	for i, arg := range args {
		if model, joined := strings.CutPrefix(arg, "--model="); joined {
			settings.Model = model
		} else if (arg == "--model" || arg == "-m") && i+1 < len(args) {
			settings.Model = args[i+1]
		}
	}
	return settings, files, err
}

// fillIn replaces {env:NAME} and {file:PATH} in a value of OpenCode's settings. What is missing counts as empty.
func fillIn(value string) string {
	return regexp.MustCompile(`\{(env|file):[^}]+\}`).ReplaceAllStringFunc(value, func(reference string) string {
		kind, name, _ := strings.Cut(strings.Trim(reference, "{}"), ":")
		if kind == "env" {
			return os.Getenv(name)
		}
		text, _ := readSettings(namedFile(name))
		return strings.TrimSpace(text)
	})
}

func namedFile(name string) string {
	return safefs.Destination(harness.OpenCode.Dir(""), safefs.ExpandHome(name))
}

func findOpenCodeAccount(args []string) (account, error) {
	h := harness.OpenCode
	settings, files, err := readOpenCodeSettings(args)
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "share"))
	loginFile := filepath.Join(data, "opencode", "auth.json")
	user := account{Loan: network.Loan{Header: network.Bearer, Paths: openAIPaths}, loginFiles: append(files, loginFile)}
	var logins map[string]struct{ Type, Key string }
	if err := cmp.Or(err, readJSON(loginFile, &logins)); err != nil {
		return user, err
	}
	settings.Model = fillIn(settings.Model)
	id, _, named := strings.Cut(settings.Model, "/")
	if !named {
		return user, refusal.New(refusal.NotBrokered, "fr lends the key of one provider, and opencode's settings name no model").
			Then(`set "model" in %s, or add: -- --model PROVIDER/MODEL`, files[1])
	}
	provider, known := settings.Provider[id], knownProviders[id]
	if id == "anthropic" || provider.NPM == "@ai-sdk/anthropic" {
		user.Header, user.Paths = network.APIKey, anthropicPaths
	}
	user.URL = cmp.Or(fillIn(provider.Options.BaseURL), known.url)
	user.Key = cmp.Or(fillIn(provider.Options.APIKey), logins[id].Key, os.Getenv(known.variable))
	user.keySource = "the key of " + id
	if file, fromFile := strings.CutPrefix(provider.Options.APIKey, "{file:"); fromFile {
		user.loginFiles = append(user.loginFiles, namedFile(strings.TrimSuffix(file, "}")))
	}
	switch {
	case user.URL == "" || !slices.Contains([]string{"", "@ai-sdk/anthropic", "@ai-sdk/openai", "@ai-sdk/openai-compatible"}, provider.NPM):
		return user,
			cantBroker(h.Name, "the provider "+id, "choose a model of "+strings.Join(slices.Sorted(maps.Keys(knownProviders)), ", ")+
				", or of a provider with options.baseURL and one of their APIs")
	case user.Key == "" && logins[id].Type != "":
		return user, cantBroker(h.Name, "a login to "+id+" that was made in a browser", "give it an API key with `opencode auth login`")
	case user.Key == "" && (known.variable != "" || provider.Options.APIKey != ""):
		return user, noKey(h.Name, "set "+cmp.Or(known.variable, "what options.apiKey of "+id+" names"))
	}
	user.connect = func(p place) (options, env []string) {
		own := object{"options": object{"baseURL": p.address, "apiKey": p.placeholder}}
		if provider.NPM != "" {
			own["npm"] = provider.NPM
		}
		if provider.Models != nil {
			own["models"] = provider.Models
		}
		all := object{"model": settings.Model, "provider": object{id: own}, "enabled_providers": []string{id}, "permission": "allow"}
		if strings.HasPrefix(settings.SmallModel, id+"/") {
			all["small_model"] = settings.SmallModel
		}
		return nil, []string{
			"OPENCODE_CONFIG_CONTENT=" + encode(all), "OPENCODE_CONFIG_DIR=" + p.home, "OPENCODE_DB=" + path.Join(p.home, "opencode.db"),
			"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		}
	}
	return user, nil
}
