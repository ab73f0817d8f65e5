package prepare

import (
	"reflect"
	"strings"
	"testing"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/workspace"
	"fr/integration/testrepo"
	"fr/state"
)

func TestDetectBaseline(t *testing.T) {
	const tested = `{"scripts": {"test": "jest"}}`
	for _, row := range []struct {
		files map[string]string
		want  string
	}{
		{nil, ""},
		{map[string]string{"Makefile": "build test: deps\n\tgo test\n", "go.mod": ""}, "make test"},
		{map[string]string{"Makefile": "\xef\xbb\xbf# caf\xe9\r\ncheck::\r\n"}, "make check"},
		{map[string]string{"Makefile": ".PHONY: test\ntest := 1\n# test: x\nall:\n\techo test: x\nX = test: y\n", "go.mod": ""},
			"go test ./..."},
		{map[string]string{"package.json": "\xef\xbb\xbf" + tested}, "npm test"},
		{map[string]string{"package.json": tested, "pnpm-lock.yaml": ""}, "pnpm test"},
		{map[string]string{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		{map[string]string{"package.json": "{", "Cargo.toml": ""}, "cargo test"},
		{map[string]string{"pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": ""}, "uv run pytest"},
		{map[string]string{"pyproject.toml": "[tool.black]"}, ""},
		{map[string]string{"pom.xml": "", "mvnw": ""}, "./mvnw -B test"},
		{map[string]string{"build.gradle.kts": ""}, "gradle test"},
	} {
		dir := testrepo.Dir(t.TempDir())
		for name, content := range row.files {
			dir.Write(t, name, content)
		}
		// A command without its file would run without trust.
		if got := detectBaseline(string(dir)); got.text != row.want || (got.file == "") != (row.want == "") {
			t.Errorf("%q: got %+v, want %q", row.files, got, row.want)
		}
	}
}

func TestWhichProfileGivesTheCommands(t *testing.T) {
	one := map[string]profile.Commands{"dev": {Setup: "dev"}}
	two := map[string]profile.Commands{"dev": {Setup: "dev"}, "ci": {Setup: "ci"}}
	for _, row := range []struct {
		settings      profile.Settings
		profile, want string
	}{
		{profile.Settings{Commands: two, Default: "dev"}, "ci", "ci"},
		{profile.Settings{Commands: two, Default: "dev"}, state.ProfileHost, "dev"},
		{profile.Settings{Commands: two}, state.ProfileHost, ""},
		{profile.Settings{Commands: one}, state.ProfileExternal, "dev"},
		{profile.Settings{Commands: one}, "ci", ""},
	} {
		checkout := policy.Checkout{Workspace: &workspace.Workspace{Record: state.Record{Profile: row.profile}}}
		if got := commandsFor(row.settings, checkout).Setup; got != row.want {
			t.Errorf("%+v: got %q", row, got)
		}
	}
}

var badArtifacts = map[string]string{
	``:                                 "unexpected end",
	`[]`:                               "can't be a JSON array",
	`{"baselineExitCode": "0"}`:        "baselineExitCode can't be a JSON string",
	`{"hydrationStatus": "fine"}`:      "not a hydration status",
	`{"sandboxPolicyStatus": "fine"}`:  "not a sandbox policy status",
	`{"commit": "--output=file"}`:      "not the full name of a commit",
	`{"version": 2, "branch": ["x"] }`: "format version 2",
}

func TestADamagedArtifactIsNoEvidence(t *testing.T) {
	for text, want := range badArtifacts {
		if _, err := parseArtifact("artifact", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzArtifact(f *testing.F) {
	for text := range badArtifacts {
		f.Add([]byte(text))
	}
	f.Add([]byte("\xef\xbb\xbf" + `{"branch": "x", "hydratedPaths": ["a"], "baselineExitCode": null, "setupExitCode": 0}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		artifact, err := parseArtifact("artifact", data)
		if err != nil {
			return
		}
		encoded, err := artifact.encode()
		testrepo.Must(t, err)
		if again, err := parseArtifact("artifact", encoded); err != nil || !reflect.DeepEqual(again, artifact) {
			t.Fatalf("%+v reads back as %+v, %v", artifact, again, err)
		}
	})
}

func FuzzMakeTargets(f *testing.F) {
	f.Add("a b: c\n\td: e\nf := g\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, target := range makeTargets(text) {
			if !strings.Contains(text, target) || strings.ContainsAny(target, " \t\n:=#") {
				t.Fatalf("%q is no target of %q", target, text)
			}
		}
	})
}
