package readiness

import (
	"context"
	"slices"
	"strings"

	"fr/cmd/internal/agent/codex"
	"fr/cmd/internal/ui"
)

// launchedSource is where Codex says that a hook from its arguments comes from.
const launchedSource = "sessionFlags"

func (s Start) checkCodex(ctx context.Context) error {
	if err := s.refuseSwitches("--ignore-user-config --ignore-rules --worktree --remote --cloud --cd -C", ""); err != nil {
		return err
	}
	options := slices.Clone(s.Options)
	for _, flag := range []string{"-c", "--config", "--disable"} {
		for _, value := range s.values(flag) {
			if key, _, _ := strings.Cut(value, "="); strings.Contains(key, "hooks") || strings.Contains(key, "project_root_markers") {
				return s.hooksOff("of " + flag + " " + key).Then("leave that out")
			}
			options = append(options, flag, value)
		}
	}
	settings, err := codex.Ask(ctx, s.Dir, options)
	if err != nil {
		return s.hooksOff("it does not say which hooks it has: " + ui.OneLine(err)).Then("check that `codex` starts, and is up to date")
	}
	hooks := slices.DeleteFunc(settings.Hooks, func(hook codex.Hook) bool {
		return !strings.Contains(hook.Command, " hook ") || (hook.Source == launchedSource) != s.Launched ||
			!strings.Contains(hook.Command, "--harness "+string(s.Harness.Name))
	})
	trust := "start `codex` in " + s.Dir + ", and choose to trust the folder and the hooks when it asks"
	if s.Launched {
		trust = "run `" + s.Review + "`, choose to trust the folder and the hooks when Codex asks, and quit it"
	}
	bypassed := len(s.values("--dangerously-bypass-hook-trust")) > 0
	switch {
	case len(hooks) == 0:
		return s.hooksOff("its settings turn hooks off, or you have not trusted this project").Then("check features.hooks; then %s", trust)
	case slices.ContainsFunc(hooks, func(hook codex.Hook) bool { return !hook.Enabled }):
		return s.hooksOff("one is switched off").Then("remove its `enabled = false` from hooks.state in Codex's config.toml")
	case !bypassed && slices.ContainsFunc(hooks, func(hook codex.Hook) bool { return !hook.IsTrusted() }):
		return s.hooksOff("you have not trusted them yet").Then("%s", trust)
	case !s.Routed:
		return nil
	case s.Launched && len(s.values("--trust")) == 0 &&
		slices.ContainsFunc(settings.Layers, func(layer codex.Layer) bool { return layer.DisabledReason != "" }):
		return s.notRouted("you have not trusted this repository in Codex").Then("%s", trust)
	}
	// A routed command leaves a read-only sandbox only after a question, which a run without a terminal answers with no.
	if last(settings.Config.SandboxMode, s.values("-s --sandbox")) == "read-only" {
		return s.notRouted("its sandbox is read-only").
			Then("to let it write the worktree, %s", s.remedy("--sandbox workspace-write", `sandbox_mode = "workspace-write"`))
	}
	return nil
}

// last returns the last of the values that arguments give, or else the one from the settings.
func last(configured string, given []string) string {
	return append([]string{configured}, given...)[len(given)]
}
