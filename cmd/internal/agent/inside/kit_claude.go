package inside

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/network"
	"fr/state/safefs"
)

var claudeKit = kit{
	findAccount:  findClaudeAccount,
	install:      "npm install -g @anthropic-ai/claude-code",
	natives:      []string{"../../claude-code-linux-*/claude", "../node_modules/@anthropic-ai/claude-code-linux-*/claude"},
	instructions: "CLAUDE.md",
	gifts: func() []gift {
		return giftsIn(harness.Claude.Dir(""), "CLAUDE.md", "rules", "skills", "agents", "commands", "output-styles")
	},
	seeds: func(root string) map[string]string {
		return map[string]string{".claude.json": encode(object{
			"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "hasSeenAutoDefaultNotice": true,
			"customApiKeyResponses": object{"approved": []string{placeholderSuffix}},
			"projects":              object{root: object{"hasTrustDialogAccepted": true}},
		})}
	},
	history: "projects/*/*.jsonl",
	resume:  []string{"--continue"},
}

// claudeChoices are the variables that choose a model, and so are passed on.
var claudeChoices = strings.Fields(`ANTHROPIC_MODEL ANTHROPIC_SMALL_FAST_MODEL ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL
	ANTHROPIC_DEFAULT_HAIKU_MODEL CLAUDE_CODE_SUBAGENT_MODEL`)

// findClaudeAccount takes the logins in Claude Code's own order.
func findClaudeAccount([]string) (account, error) {
	h, user := harness.Claude, account{}
	var settings struct {
		Env                 object
		Model, APIKeyHelper string
	}
	var saved struct{ PrimaryAPIKey string }
	settingsFile, subscription := filepath.Join(h.Dir(""), "settings.json"), filepath.Join(h.Dir(""), ".credentials.json")
	savedFile := filepath.Join(cmp.Or(os.Getenv(h.HomeVariable), os.Getenv("HOME")), ".claude.json")
	if err := cmp.Or(readJSON(settingsFile, &settings), readJSON(savedFile, &saved)); err != nil {
		return user, err
	}
	get := func(name string) string {
		if value := settings.Env[name]; value != nil {
			return fmt.Sprint(value)
		}
		return os.Getenv(name)
	}
	for _, cloud := range []string{"BEDROCK", "VERTEX", "FOUNDRY"} {
		if variable := "CLAUDE_CODE_USE_" + cloud; !slices.Contains([]string{"", "0", "false"}, get(variable)) {
			return user, cantBroker(h.Name, "a cloud provider's login ("+variable+")", "unset that, and set ANTHROPIC_API_KEY")
		}
	}
	const cure = "set ANTHROPIC_API_KEY, or for a subscription set CLAUDE_CODE_OAUTH_TOKEN to what `claude setup-token` prints"
	variable := "ANTHROPIC_API_KEY"
	user.Header, user.URL = network.APIKey, cmp.Or(get("ANTHROPIC_BASE_URL"), "https://api.anthropic.com")
	switch hasSubscription, _ := safefs.Exists(subscription); {
	case get("ANTHROPIC_AUTH_TOKEN") != "":
		variable, user.Header = "ANTHROPIC_AUTH_TOKEN", network.Bearer
	case get(variable) != "":
	case get("CLAUDE_CODE_OAUTH_TOKEN") != "":
		variable, user.Header = "CLAUDE_CODE_OAUTH_TOKEN", network.Bearer
	case settings.APIKeyHelper != "":
		return user, cantBroker(h.Name, "an apiKeyHelper", "set ANTHROPIC_API_KEY to what the helper prints")
	case saved.PrimaryAPIKey != "":
		user.Key, user.keySource = saved.PrimaryAPIKey, "the key in "+savedFile
	case hasSubscription: // whoever renews such a login ends it for everyone else
		return user, cantBroker(h.Name, "a subscription's login", cure)
	default:
		return user, noKey(h.Name, cure)
	}
	user.Key, user.keySource = cmp.Or(user.Key, get(variable)), cmp.Or(user.keySource, variable)
	user.loginFiles = []string{settingsFile, savedFile, subscription}
	for _, endpoint := range anthropicPaths {
		user.Paths = append(user.Paths, "/v1"+endpoint)
	}
	user.connect = func(p place) (options, env []string) {
		// As settings of this run, the variables win over those in the worktree's settings.
		own := object{"skipDangerousModePermissionPrompt": true, "skipWebFetchPreflight": true,
			"env": object{"ANTHROPIC_BASE_URL": p.address}}
		if settings.Model != "" {
			own["model"] = settings.Model
		}
		env = []string{
			h.HomeVariable + "=" + p.home, "ANTHROPIC_BASE_URL=" + p.address, variable + "=" + p.placeholder,
			"IS_SANDBOX=1", // without it, root may not skip the prompts
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1",
		}
		for _, name := range claudeChoices {
			if value := get(name); value != "" {
				env = append(env, name+"="+value)
			}
		}
		return []string{"--dangerously-skip-permissions", "--settings", encode(own)}, env
	}
	return user, nil
}
