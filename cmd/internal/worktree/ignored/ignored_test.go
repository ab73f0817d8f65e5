package ignored

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"fr/integration/testrepo"
)

func TestExcluded(t *testing.T) {
	for want, names := range map[bool]string{
		true: `.claude/logs .claude/cache/a/b .claude/memory.json .claude/memorygraph/x .claude/worktrees/w .claude/.credentials.json
			.codex/auth.json web/.codex/auth.json .CLAUDE/Logs verification-results-1 a/verification-verdict-x.json runtime-verdict-/b
			state.sqlite a/state.sqlite-wal .claude/worktree-prepare.json .fr-leases/run/out`,
		false: `.claude .claude/settings.json .claude/logs.md .claude/skills/cache .codex/auth.json.md my.claude/logs
			xclaude/logs cache logs
			sqlite state.sqlite.md my-runtime-verdict-1`,
	} {
		for name := range strings.FieldsSeq(names) {
			if Excluded(name) != want {
				t.Errorf("Excluded(%q) is not %v", name, want)
			}
		}
	}
}

// checkouts is a base checkout made by a script, and an empty folder beside it.
func checkouts(t *testing.T, script string) (base, worktree testrepo.Dir) {
	testrepo.Home(t)
	base = testrepo.New(t)
	base.Sh(t, `printf '%s\n' .claude .agents .codex >.gitignore; mkdir ../worktree ../outside; `+script)
	return base, testrepo.Dir(base.Path("../worktree"))
}

func TestNoRouteCopiesAnExcludedFile(t *testing.T) {
	for name, script := range map[string]string{
		"a link to it":              `mkdir .codex .agents; echo SECRET >.codex/auth.json; ln -s ../.codex/auth.json .agents/x`,
		"a link to its folder":      `mkdir .codex .agents; echo SECRET >.codex/auth.json; ln -s ../.codex .agents/x`,
		"a hard link":               `mkdir .codex .agents; echo SECRET >.codex/auth.json; ln .codex/auth.json .agents/x`,
		"the target of its link":    `mkdir .codex .agents; echo SECRET >.agents/x; ln -s ../.agents/x .codex/auth.json`,
		"its folder's other name":   `mkdir -p .agents/logs; echo SECRET >.agents/logs/1; ln -s .agents .claude`,
		"a folder in dotfiles":      `echo SECRET >../outside/.credentials.json; ln -s ../outside .claude; ln -s ../outside .agents`,
		"the operator's own login":  `mkdir ~/.codex .agents; echo SECRET >~/.codex/auth.json; ln -s ~/.codex .agents/x`,
		"a login kept in dotfiles":  `echo SECRET >../outside/auth.json; ln -s "$PWD/../outside" ~/.codex; ln -s ../outside .agents`,
		"a link to a parent":        `echo SECRET >../outside/key; mkdir .agents; ln -s ../.. .agents/up`,
		"a tracked link to outside": `echo SECRET >../outside/key; ln -s ../outside .agents; git add -f .agents`,
	} {
		t.Run(name, func(t *testing.T) {
			base, worktree := checkouts(t, script+`; echo rules >AGENTS.md; echo AGENTS.md >>.gitignore`)
			config, err := AgentConfigOf(t.Context(), base.Repo(t).Here)
			testrepo.Must(t, err)
			// Copy must not rely on the listing having screened the names.
			_, err = Copy(t.Context(), string(base), string(worktree), append(config.Names, config.Excluded...))
			testrepo.Must(t, err)
			worktree.Expect(t, `cat AGENTS.md; grep -Rl SECRET . 2>/dev/null || true`, "rules")
		})
	}
}

func TestOnlyIgnoredAgentConfigIsListed(t *testing.T) {
	base, _ := checkouts(t, `printf '%s\n' '*.local.json' .env .codex >.gitignore
		mkdir -p .claude .agents/new .codex/plugin/.git; mkfifo .codex/socket
		touch .env .claude/settings.json .claude/settings.local.json .agents/new/draft.md .agents/new/a.local.json
		touch .codex/plugin/.git/config .codex/plugin/x
		git add .claude; ln -s ../../outside .codex/dotfiles; ln -s . ../outside/again`)
	config, err := AgentConfigOf(t.Context(), base.Repo(t).Here)
	want := []string{".agents/new/a.local.json", ".claude/settings.local.json", ".codex/plugin/x"}
	if err != nil || !slices.Equal(config.Names, want) {
		t.Errorf("got %q, %v", config.Names, err)
	}
	if got := slices.Collect(maps.Keys(config.Unreadable)); !slices.Equal(got, []string{".codex/dotfiles/again"}) {
		t.Errorf("unreadable: %v", config.Unreadable)
	}
}

func TestCopyReplacesNothingAndFollowsNoLink(t *testing.T) {
	base, worktree := checkouts(t, `mkdir out in; for name in run kept linked out/x in/x; do echo base >$name; done; chmod 700 run
		cd ../worktree; echo mine >kept; mkdir real
		ln -s ../outside/file linked; ln -s ../outside out; ln -s real in; ln -s ../outside/file .fr-copy`)
	result, err := Copy(t.Context(), string(base), string(worktree), []string{"run", "kept", "linked", "out/x", "in/x"})
	if err != nil || !slices.Equal(result.Copied, []string{"run"}) || !slices.Equal(result.Present, []string{"kept", "linked"}) ||
		len(result.Failed) != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
	worktree.Expect(t, `cat run kept; find run -perm 700; find ../outside real -mindepth 1`, "base\nmine\nrun")
}

func TestUnchanged(t *testing.T) {
	base, worktree := checkouts(t, `mkdir dir other; for name in same edited gone; do echo base >$name; done
		ln -s dir link; ln -s dir moved`)
	names := []string{"same", "edited", "gone", "link", "moved"}
	_, err := Copy(t.Context(), string(base), string(worktree), names)
	testrepo.Must(t, err)
	base.Sh(t, `rm gone; echo BASE >../worktree/edited; touch -r edited ../worktree/edited; ln -sfn other ../worktree/moved`)
	got := slices.DeleteFunc(names, func(name string) bool { return !Unchanged(string(base), string(worktree), name) })
	if !slices.Equal(got, []string{"same", "link"}) {
		t.Errorf("unchanged: %q", got)
	}
}
