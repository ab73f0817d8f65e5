package inside

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/network"
	"fr/cmd/internal/textfile"
)

var codexKit = kit{
	findAccount: findCodexAccount,
	install:     "npm install -g @openai/codex",
	natives: []string{
		"../../codex-linux-*/vendor/*/bin/codex", "../node_modules/@openai/codex-linux-*/vendor/*/bin/codex", "../vendor/*/bin/codex",
	},
	companions:   []string{"codex-code-mode-host", "../codex-package.json", "../codex-path/rg"},
	instructions: "AGENTS.md",
	gifts: func() []gift {
		own := harness.Codex.Dir("")
		return append(giftsIn(own, "AGENTS.md", "skills", "prompts"), gift{filepath.Join(own, "AGENTS.override.md"), "AGENTS.md"},
			gift{filepath.Join(os.Getenv("HOME"), ".agents", "skills"), "skills"})
	},
	history: "sessions/*/*/*/*.jsonl",
	resume:  []string{"resume", "--last"},
}

// codexChoices are the settings that choose a model, at the top of config.toml or in one of its profiles.
type codexChoices struct {
	Model    string `toml:"model"`
	Effort   string `toml:"model_reasoning_effort"`
	Provider string `toml:"model_provider"`
}

type codexSettings struct {
	codexChoices
	Profile   string                  `toml:"profile"`
	Profiles  map[string]codexChoices `toml:"profiles"`
	OpenAIURL string                  `toml:"openai_base_url"`
	// Notice has the offers of a newer model that the user has answered.
	Notice struct {
		Answered map[string]string `toml:"model_migrations"`
	} `toml:"notice"`
	Providers map[string]struct {
		URL         string `toml:"base_url"`
		KeyVariable string `toml:"env_key"`
		Token       string `toml:"experimental_bearer_token"`
		UsesOpenAI  bool   `toml:"requires_openai_auth"`
		Auth        object `toml:"auth"`
	} `toml:"model_providers"`
}

func readCodexSettings(file string) (settings codexSettings, _ error) {
	text, err := readSettings(file)
	if err == nil {
		err = toml.Unmarshal([]byte(text), &settings)
	}
	if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := mistake.Position()
		return settings, textfile.Invalid(file, line, "%v", err)
	}
	chosen, top := settings.Profiles[settings.Profile], settings.codexChoices
	settings.codexChoices = codexChoices{cmp.Or(chosen.Model, top.Model), cmp.Or(chosen.Effort, top.Effort),
		cmp.Or(chosen.Provider, top.Provider)}
	return settings, err
}

func findCodexAccount([]string) (account, error) {
	h := harness.Codex
	settingsFile, loginFile := filepath.Join(h.Dir(""), "config.toml"), filepath.Join(h.Dir(""), "auth.json")
	user := account{Loan: network.Loan{Header: network.Bearer, Paths: openAIPaths}, loginFiles: []string{settingsFile, loginFile}}
	var login struct {
		Key    string `json:"OPENAI_API_KEY"`
		Tokens object
	}
	settings, err := readCodexSettings(settingsFile)
	if err := cmp.Or(err, readJSON(loginFile, &login)); err != nil {
		return user, err
	}
	provider, described := settings.Providers[settings.Provider]
	usesOpenAI := provider.UsesOpenAI || cmp.Or(settings.Provider, "openai") == "openai"
	user.URL = cmp.Or(provider.URL, settings.OpenAIURL, os.Getenv("OPENAI_BASE_URL"), "https://api.openai.com/v1")
	const cure = "set OPENAI_API_KEY"
	switch {
	case provider.KeyVariable != "":
		if user.Key, user.keySource = os.Getenv(provider.KeyVariable), provider.KeyVariable; user.Key == "" {
			return user, noKey(h.Name, "set "+provider.KeyVariable)
		}
	case provider.Token != "":
		user.Key, user.keySource = provider.Token, "the token in "+settingsFile
	case provider.Auth != nil || (!usesOpenAI && !described):
		return user,
			cantBroker(h.Name, "the login of the provider "+settings.Provider, "give a provider base_url and env_key in "+settingsFile)
	case !usesOpenAI:
		user.keySource = "the way to its API, which needs no key,"
	case os.Getenv("CODEX_API_KEY") != "":
		user.Key, user.keySource = os.Getenv("CODEX_API_KEY"), "CODEX_API_KEY"
	case login.Key != "":
		user.Key, user.keySource = login.Key, "the key in "+loginFile
	case os.Getenv("OPENAI_API_KEY") != "":
		user.Key, user.keySource = os.Getenv("OPENAI_API_KEY"), "OPENAI_API_KEY"
	case login.Tokens != nil:
		return user, cantBroker(h.Name, "a ChatGPT login", cure)
	default:
		return user, noKey(h.Name, cure)
	}
	user.connect = func(p place) (options, env []string) {
		const variable = "FR_MODEL_KEY"
		var answered []string
		for old, offered := range settings.Notice.Answered {
			answered = append(answered, fmt.Sprintf("%q=%q", old, offered))
		}
		for _, setting := range []string{
			"notice.model_migrations={" + strings.Join(answered, ",") + "}",
			`approval_policy="never"`, `sandbox_mode="danger-full-access"`, `model_provider="fr"`,
			fmt.Sprintf(`model_providers.fr={name="fr",base_url=%q,env_key=%q,wire_api="responses"}`, p.address, variable),
			fmt.Sprintf(`projects={%q={trust_level="trusted"}}`, p.root),
			// The network would deny what these fetch or send.
			"check_for_update_on_startup=false", "analytics.enabled=false", "features.plugins=false", "tui.show_tooltips=false",
		} {
			options = append(options, "-c", setting)
		}
		for key, value := range map[string]string{"model": settings.Model, "model_reasoning_effort": settings.Effort} {
			if value != "" {
				options = append(options, "-c", fmt.Sprintf("%s=%q", key, value))
			}
		}
		return options, []string{h.HomeVariable + "=" + p.home, variable + "=" + p.placeholder}
	}
	return user, nil
}
