package gitops

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"fr/runner"
)

// hookEvents are the events of githooks(5) for which git looks up hooks.
var hookEvents = []string{
	"applypatch-msg", "commit-msg", "post-applypatch", "post-checkout", "post-commit", "post-index-change", "post-merge",
	"post-receive", "post-rewrite", "post-update", "pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit", "pre-push",
	"pre-rebase", "pre-receive", "prepare-commit-msg", "proc-receive", "push-to-checkout", "reference-transaction", "update",
}

// hooklessCommands are frequent commands that never run a hook, and so need not wait for needsHookNames.
var hooklessCommands = []string{
	"cat-file", "check-ignore", "check-ref-format", "config", "for-each-ref", "log", "ls-files", "ls-remote", "ls-tree",
	"merge-base", "pack-objects", "rev-list", "rev-parse", "unpack-objects",
	"status", // without optional locks, it does not write the index
}

const hookQueryTimeout = 10 * time.Second

// needsHookNames reports whether git may be version 2.54, which has hooks in its config but disables them only by
// name. Later versions disable them by event too.
var needsHookNames = sync.OnceValue(func() bool {
	ctx, cancel := context.WithTimeout(context.Background(), hookQueryTimeout)
	defer cancel()
	version, err := Version(ctx)
	return err != nil || strings.HasPrefix(version, "2.54.")
})

// ConfigHook is a hook that git's config defines with hook.NAME.command and hook.NAME.event.
type ConfigHook struct {
	Name, Command string
	Events        []string
}

// ConfigHooks returns the hooks that the settings define, whether or not they are enabled.
func ConfigHooks(settings []Setting) []ConfigHook {
	var hooks []ConfigHook
	for _, setting := range settings {
		rest, isHook := strings.CutPrefix(setting.Key, "hook.")
		name, isEvent := strings.CutSuffix(rest, ".event")
		if !isHook || !isEvent {
			continue
		}
		i := slices.IndexFunc(hooks, func(hook ConfigHook) bool { return hook.Name == name })
		if i < 0 {
			i = len(hooks)
			hooks = append(hooks, ConfigHook{Name: name, Command: Value(settings, "hook."+name+".command")})
		}
		if setting.Value == "" { // an empty value resets the list
			hooks[i].Events = nil
		} else {
			hooks[i].Events = append(hooks[i].Events, setting.Value)
		}
	}
	return hooks
}

// withoutConfigHooks returns env with the hooks in git's config disabled, for the command with these arguments. The
// settings go after the user's own in GIT_CONFIG_PARAMETERS, because as options they would fill every error message.
func (g git) withoutConfigHooks(env runner.Environ, args []string) runner.Environ {
	disabled := hookEvents
	if hookless := len(args) > 0 && slices.Contains(hooklessCommands, args[0]); !hookless && needsHookNames() {
		disabled = slices.Concat(disabled, g.configHookNames())
	}
	parameters := []string{env.Get("GIT_CONFIG_PARAMETERS")}
	for _, name := range disabled {
		parameters = append(parameters, quoteParameter("hook."+name+".enabled")+"='false'")
	}
	return env.With("GIT_CONFIG_PARAMETERS=" + strings.TrimSpace(strings.Join(parameters, " ")))
}

// configHookNames returns the names of the hooks in the config that g's commands read.
func (g git) configHookNames() []string {
	ctx, cancel := context.WithTimeout(context.Background(), hookQueryTimeout)
	defer cancel()
	// This fails if there is no hook, or if git can't read its config, in which case the command itself fails too.
	out, _ := g.run(ctx, "config", "-z", "--get-regexp", `^hook\.`)
	var names []string
	for _, hook := range ConfigHooks(parseLocalSettings(out)) {
		names = append(names, hook.Name)
	}
	return names
}
