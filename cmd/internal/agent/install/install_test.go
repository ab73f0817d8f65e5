package install

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/textfile"
	"fr/integration/testrepo"
	"fr/state"
	"fr/state/safefs"
)

func userScope(t *testing.T, h harness.Harness) (Scope, testrepo.Dir) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for variable := range strings.FieldsSeq("CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME HERMES_HOME XDG_CONFIG_HOME") {
		t.Setenv(variable, "")
	}
	return Scope{Harness: h, Home: state.Home{Cache: filepath.Join(safefs.RealPath(home), ".cache/fr")}}, testrepo.Dir(home)
}

func withSettings(t *testing.T, h harness.Harness, text string) Scope {
	scope, _ := userScope(t, h)
	testrepo.Dir("/").Write(t, scope.hooksFile(), text)
	return scope
}

func apply(t *testing.T, plan func() (Plan, error)) []Change {
	t.Helper()
	planned, err := plan()
	testrepo.Must(t, err)
	testrepo.Must(t, planned.Apply())
	return planned.Changes
}

// applyToSettings applies only the change to the settings file, because writing the other files takes most of the time.
func applyToSettings(t *testing.T, scope Scope, plan func() (Plan, error)) (text string) {
	t.Helper()
	planned, err := plan()
	testrepo.Must(t, err)
	for _, change := range planned.Changes {
		if change.Path == scope.hooksFile() {
			testrepo.Must(t, Plan{Changes: []Change{change}}.Apply())
		}
	}
	data, _ := os.ReadFile(scope.hooksFile())
	return string(data)
}

// commands reads installed settings as their harness would.
func commands(t *testing.T, h harness.Harness, text string) (found []string) {
	t.Helper()
	type entry struct{ Command string }
	text = strings.TrimPrefix(text, "\ufeff")
	if h.HooksFormat == harness.YAMLHooks {
		settings, err := textfile.YAML[struct{ Hooks map[string][]entry }]("settings", text, textfile.AnyKeys)
		testrepo.Must(t, err)
		for _, e := range settings.Hooks["pre_tool_call"] {
			found = append(found, e.Command)
		}
		return found
	}
	var settings struct {
		Hooks map[string][]struct{ Hooks []entry }
	}
	standard, err := hujson.Standardize([]byte(text))
	testrepo.Must(t, err)
	testrepo.Must(t, json.Unmarshal(standard, &settings))
	for _, group := range settings.Hooks["PreToolUse"] {
		found = append(found, group.Hooks[0].Command)
	}
	return found
}

func TestSettingsComeBackByteForByte(t *testing.T) {
	for name, samples := range map[harness.Name][]string{
		"claude": {
			`{"model":"opus","big":12345678901234567890,"url":"a&b\u00e9"}`,
			"\ufeff{\r\n\t\"env\": {\"A\": \"1\"},\r\n\t\"statusLine\": {\"command\": \"mine\"}\r\n}\r\n",
			"// top\n{\n    \"a\": 1, // why\n    /* end */\n}\n",
			"{\n  // nothing yet\n}\n",
			"{\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\"matcher\": \"Bash\", \"hooks\": [{\"command\": \"mine\"}]} // mine\n" +
				"    ],\n    \"PreCompact\": []\n  },\n  \"z\": 1\n}",
		},
		"codex": {`{"hooks": {"PreCompact": []}}`},
		"hermes": {
			"# mine\n\nmodel:\n    default:   'x'  # best\n\n\nlist:\n- a\n",
			"\ufeffa: 1\r\n\r\nb: |\r\n  text\r\n",
			"a: 1\n\n# hooks\nhooks:\n  pre_tool_call:\n    - command: mine # keep\n\n# next\nb:    2\n",
			"# only a comment\n",
			"---\na: 1\n...\n",
			"{a: 1}\n",
			"a: >\n  folded\n  text\nb: \"\\u00e9\"\n# the end\n",
			"hooks:\n    pre_tool_call:\n        - command: mine\n\n    # why\n    other:   [{command:  a}]\n# next\n\nb: 1\n",
			"hooks:\n  pre_tool_call:\n    - command: mine\n# the end\n",
			"base: &base\n  command: mine\nhooks:\n  pre_tool_call:\n    - *base\n",
		},
	} {
		h := harness.Named(name)
		for _, sample := range samples {
			scope := withSettings(t, h, sample)
			installed := applyToSettings(t, scope, installer(scope))
			found := commands(t, h, installed)
			want := 2 + strings.Count(strings.Join(found, " "), "mine")
			if len(found) != want || !strings.HasPrefix(found[want-1], "fr hook before-command") {
				t.Errorf("%q became\n%s", sample, installed)
			}
			if json.Valid([]byte(sample)) && !json.Valid([]byte(installed)) {
				t.Errorf("%q is no longer strict JSON:\n%s", sample, installed)
			}
			if again := applyToSettings(t, scope, installer(scope)); again != installed {
				t.Errorf("a second install of %q gave\n%s", sample, again)
			}
			if restored := applyToSettings(t, scope, scope.Uninstall); restored != sample {
				t.Errorf("%q came back as %q", sample, restored)
			}
		}
	}
}

func TestHooksAreAddedToEmptySettings(t *testing.T) {
	for name, samples := range map[harness.Name][]string{
		"claude": {"", " \n", "// soon", `{"hooks":null}`, `{"hooks":1,"hooks":{"PreToolUse":[]}}`},
		"hermes": {"", "hooks: {} # none\nb: 1", "hooks:\n", "hooks:\n  pre_tool_call: []\n", "---\n"},
	} {
		h := harness.Named(name)
		for _, sample := range samples {
			scope := withSettings(t, h, sample)
			installed := applyToSettings(t, scope, installer(scope))
			if len(commands(t, h, strings.Replace(installed, `"hooks":1,`, "", 1))) != 2 {
				t.Errorf("%q became\n%s", sample, installed)
			}
		}
	}
}

func TestUninstallLeavesNoTrailingComma(t *testing.T) {
	scope := withSettings(t, harness.Claude, `{"a": 1 , "statusLine": {"command": "`+statusLineCommand+`"}}`)
	if text := applyToSettings(t, scope, scope.Uninstall); text != `{"a": 1 }` {
		t.Errorf("got %s", text)
	}
}

func TestAUsersNarrowerHookIsNeitherEnoughNorRemoved(t *testing.T) {
	const theirs = `{"hooks": {"PreToolUse": [{"matcher": "Write", "hooks": [{"command": "fr hook edit-gate"}]}]}}`
	scope := withSettings(t, harness.Claude, theirs)
	if text := applyToSettings(t, scope, installer(scope)); !strings.Contains(text, "NotebookEdit") {
		t.Errorf("other edits are unguarded in %s", text)
	}
	if text := applyToSettings(t, scope, scope.Uninstall); text != theirs {
		t.Errorf("uninstall left %s", text)
	}
}

func TestBrokenSettingsAreRefused(t *testing.T) {
	for name, samples := range map[harness.Name]map[string]string{
		"claude": {
			"{\n\"a\": 1\n\"b\": 2}": "line 3", "[]": "expected an object", "{\n\"hooks\": []}": `line 2: "hooks" must be an object`,
			`{"hooks": {"SessionEnd": "x"}}`: "must be a list", strings.Repeat(" ", maxFileSize+1): "larger than the limit",
			strings.Repeat("[", maxFileSize): "nested more than",
		},
		"hermes": {
			"a: 1\n\tb: 2": "line 2", "- a": "key: value", "a: 1\na: 2": "already defined",
			"a: 1\nhooks: [x]":            "line 2: expected `key: value` pairs",
			"hooks:\n  post_tool_call: x": "line 2: post_tool_call must be a list", "x: &x {hooks: {a: []}}\n<<: *x": "anchor",
			"a: 1\n---\nb: 2": "second document",
		},
	} {
		for sample, want := range samples {
			if _, err := withSettings(t, harness.Named(name), sample).Install(false); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.40q: got %v, want %q", sample, err, want)
			}
		}
	}
}

func TestUninstallLeavesNothingBehind(t *testing.T) {
	for _, h := range harness.All {
		scope, home := userScope(t, h)
		apply(t, installer(scope))
		if again := apply(t, installer(scope)); !scope.Installed() || len(again) > 0 {
			t.Errorf("%s: installed is %v, and a second install changes %v", h.Name, scope.Installed(), again)
		}
		apply(t, scope.Uninstall)
		if left := home.Contents(t); len(left) > 0 {
			t.Errorf("%s: left %v", h.Name, left)
		}
	}
}

func TestOnlyUneditedFilesAreReplacedOrRemoved(t *testing.T) {
	scope, home := userScope(t, harness.Codex)
	skill := func(name string) string { return filepath.Join(".agents/skills", name, "SKILL.md") }
	older := managedFile{comment: "<!-- %s -->"}.withDigest("from an earlier release\n")
	home.Write(t, skill("fr-init"), "my own\n")
	home.Write(t, skill("fr-gate"), "edited "+older)
	theirs := home.Contents(t)
	home.Write(t, skill("fr-isolation"), strings.ReplaceAll(older, "\n", "\r\n"))

	apply(t, installer(scope))
	if text := home.Contents(t)[skill("fr-isolation")]; !strings.Contains(text, "name: fr-isolation") {
		t.Errorf("the earlier release's skill is now %q", text)
	}
	apply(t, scope.Uninstall)
	if left := home.Contents(t); !maps.Equal(left, theirs) {
		t.Errorf("left %v, want %v", left, theirs)
	}
}

func TestRoutingComesAndGoes(t *testing.T) {
	for _, h := range []harness.Harness{harness.Claude, harness.Codex, harness.OpenCode} {
		scope, home := userScope(t, h)
		route := func() (Plan, error) { return scope.Install(true) }
		home.Write(t, ".claude/settings.json", `{"env": {"A": "1"}, "permissions": {"deny": ["Bash"]}, "sandbox": {"enabled": false}}`)
		before := home.Contents(t)
		apply(t, installer(scope))
		if scope.Routes() {
			t.Errorf("%s: a plain install routes", h.Name)
		}
		apply(t, route)
		if again := apply(t, installer(scope)); !scope.Routes() || len(again) > 0 {
			t.Errorf("%s: routes is %v, and a later plain install changes %v", h.Name, scope.Routes(), again)
		}
		apply(t, scope.Uninstall)
		if left := home.Contents(t); !maps.Equal(left, before) {
			t.Errorf("%s: left %v", h.Name, left)
		}
	}
}

func TestEntriesOfTheFirstReleaseAreReplacedOrRemoved(t *testing.T) {
	for name, file := range map[harness.Name]string{"claude": "claude.json", "codex": "codex.json", "hermes": "hermes.yaml"} {
		h := harness.Named(name)
		released, err := os.ReadFile(filepath.Join("testdata", file))
		testrepo.Must(t, err)
		hooksAfterInstall := func(text string) []string {
			scope := withSettings(t, h, text)
			found := regexp.MustCompile(`fr hook [^"\n]*`).FindAllString(applyToSettings(t, scope, installer(scope)), -1)
			return slices.Sorted(slices.Values(found))
		}
		if got, want := hooksAfterInstall(string(released)), hooksAfterInstall(""); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		scope := withSettings(t, h, string(released))
		if left := applyToSettings(t, scope, scope.Uninstall); left != "" {
			t.Errorf("%s: left %s", name, left)
		}
	}
}

func TestCodexMayWriteTheWorktrees(t *testing.T) {
	const file, roots = ".codex/config.toml", `writable_roots = ["~/.cache/fr/worktrees"] # fr agent install`
	for sample, want := range map[string]string{
		"a = 1":                     "a = 1\n" + ownHeader + roots,
		"# writable_roots = []\n":   "# writable_roots = []\n" + ownHeader + roots + "\n",
		"[sandbox_workspace_write]": "[sandbox_workspace_write]\n" + roots,
		" [ sandbox_workspace_write ] # mine\r\n[b]\r\n": " [ sandbox_workspace_write ] # mine\r\n" + roots + "\r\n[b]\r\n",
		// fr leaves these alone.
		"sandbox_workspace_write.network_access = true\n":   "",
		ownHeader + `writable_roots = ["/mine"]` + tomlMark: "",
	} {
		scope, home := userScope(t, harness.Codex)
		home.Write(t, file, sample)
		read := func() string {
			data, err := os.ReadFile(filepath.Join(string(home), file))
			testrepo.Must(t, err)
			return string(data)
		}
		plan, err := scope.Install(false)
		testrepo.Must(t, err)
		testrepo.Must(t, plan.Apply())
		if got := read(); got != cmp.Or(want, sample) || plan.LacksWorktrees != (want == "") {
			t.Errorf("%q became %q, and LacksWorktrees is %v", sample, got, plan.LacksWorktrees)
		}
		apply(t, scope.Uninstall)
		if got := read(); got != sample {
			t.Errorf("%q came back as %q", sample, got)
		}
	}
}

func installer(scope Scope) func() (Plan, error) {
	return func() (Plan, error) { return scope.Install(false) }
}
