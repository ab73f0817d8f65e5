package gitops

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"fr/runner"
)

// HardenedEnviron returns an environment for someone else's calls of git, such as an agent's, in a linked worktree that a container can
// write. In it, git takes hooks only from hooksDir, enters no submodule, and starts no program from the worktree.
// It stashes nothing by itself, since the container has a stash of its own.
func (r *Repo) HardenedEnviron(ctx context.Context, hooksDir string) (runner.Environ, error) {
	settings, err := r.Settings(ctx)
	if err != nil {
		return nil, err
	}
	overrides := []Setting{
		{Key: "core.hooksPath", Value: hooksDir}, {Key: "core.fsmonitor", Value: "false"},
		{Key: "submodule.recurse", Value: "false"}, {Key: "fetch.recurseSubmodules", Value: "no"},
		{Key: "push.recurseSubmodules", Value: "no"}, {Key: "diff.ignoreSubmodules", Value: "dirty"},
		{Key: "merge.autoStash", Value: "false"}, {Key: "rebase.autoStash", Value: "false"}, {Key: "pull.autoStash", Value: "false"},
	}
	for _, setting := range settings {
		section, _, _ := strings.Cut(setting.Key, ".")
		switch section + " " + setting.Key[strings.LastIndexByte(setting.Key, '.')+1:] {
		case "filter clean", "filter smudge", "filter process":
			setting.Value = r.filterInBase(setting)
		case "merge driver":
			setting.Value = "false" // the file is left in conflict
		case "diff textconv":
			setting.Value = "cat"
		case "core sshcommand", "core askpass", "credential helper", "gpg program", "remote uploadpack", "remote receivepack":
			if regexp.MustCompile(`(^|[\s!"'])\.\.?/|^[!"']*\w[^\s/]*/`).MatchString(setting.Value) {
				return nil, fmt.Errorf("git's setting %s names a file by a relative path, which would be the worktree's; "+
					"give it an absolute one", setting.Key)
			}
			continue
		default:
			continue
		}
		overrides = append(overrides, setting)
	}
	env := r.git().withoutConfigHooks(Environ(), nil)
	parameters := env.Get("GIT_CONFIG_PARAMETERS")
	for _, setting := range overrides {
		parameters += fmt.Sprintf(" %s=%s", quoteParameter(setting.Key), quoteParameter(setting.Value))
	}
	return env.With("GIT_CONFIG_PARAMETERS="+parameters, "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true", "GIT_PAGER=cat"), nil
}

// quoteParameter quotes a key or a value for GIT_CONFIG_PARAMETERS.
func quoteParameter(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
