package scaffold

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/profile"
	"fr/integration/testrepo"
)

func TestEveryToolMakesAProfile(t *testing.T) {
	for _, name := range ToolNames() {
		text, err := renderConfig(Request{Profile: "dev", Tools: []string{name + "@1.2"}})
		testrepo.Must(t, err)
		config, err := profile.ParseConfig(name, text)
		if err != nil || len(config.Features) != 1 || !strings.Contains(text, `: "1.2"`) || !pinned(config.Image) {
			t.Errorf("%s: %v\n%s", name, err, text)
		}
	}
}

func TestFeaturesFor(t *testing.T) {
	for tools, want := range map[string]string{
		"maven@3.9 Java@21": "java:1:map[installMaven:true mavenVersion:3.9 version:21]]",
		"go@1.26 go":        "go:1:map[version:1.26]]",
		"go@1.25 go@1.26":   "two versions",
		"go@":               "not a version",
		"go@$(id)":          "not a version",
		"golang":            `no tool "golang"`,
	} {
		if got := fmt.Sprint(featuresFor(strings.Fields(tools), nil)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", tools, got, want)
		}
	}
}

func TestPinned(t *testing.T) {
	for image, want := range map[string]bool{
		"a:1": true, "a@sha256:00": true, "r:5000/a:1": true, "a": false, "a:latest": false, "r:5000/a": false,
	} {
		if pinned(image) != want {
			t.Errorf("pinned(%q) is not %v", image, want)
		}
	}
}

func TestProposeTools(t *testing.T) {
	dir := testrepo.Dir(t.TempDir())
	var names []string
	for name, text := range map[string]string{
		"a/go.mod": "go 1.20\n", "go.mod": "module x\r\n\r\ngo 1.24.3\r\n", ".nvmrc": "lts/iron\n",
		".python-version": "3.12.1\n", "uv.lock": "",
		"pom.xml": "<java.version>1.8</java.version>", "infra/prod/main.tf": "", "a/b/c/Cargo.toml": "", "compose.yaml": "",
	} {
		dir.Write(t, name, text)
		names = append(names, name)
	}
	want := "[{go@1.24 go.mod} {node .nvmrc} {python@3.12.1 .python-version} {uv uv.lock} " +
		"{java@8 pom.xml} {maven pom.xml} {terraform infra/prod/main.tf}]"
	if got := fmt.Sprint(proposeTools(string(dir), names)); got != want {
		t.Errorf("got %s", got)
	}
}

// FuzzAddToSettings checks that no profiles file loses a comment line or a declared secret.
func FuzzAddToSettings(f *testing.F) {
	for _, text := range []string{
		"", "# notes\n",
		"# top\ndefault: ci # why\n\nprofiles:\n  # about\n  ci: {secrets: [C]}\n  dev:\n    # one\n    secrets: A\n# end\n",
		"profiles:\n  ci: &ci {secrets: [C]}\n  dev:\n    <<: *ci\nbackend: gitea\n",
	} {
		f.Add(text, "a: purpose # with marks")
	}
	f.Fuzz(func(t *testing.T, text, purpose string) {
		request := Request{Profile: "dev", Purpose: purpose, Secrets: []string{"NEW"}, Default: true, Backend: "gitlab"}
		before, _ := profile.ParseSettings("f", text)
		edited, err := addToSettings("f", text, request)
		if err != nil || request.check() != nil {
			return
		}
		after, err := profile.ParseSettings("f", edited)
		if err != nil || after.Default != "dev" || after.Forge.Kind != "gitlab" || !slices.Contains(after.Secrets["dev"], "NEW") {
			t.Fatalf("%q became %q: %v", text, edited, err)
		}
		for name, declared := range before.Secrets {
			if len(union(after.Secrets[name], declared)) != len(union(after.Secrets[name], nil)) {
				t.Errorf("%s lost a secret: %q became %q", name, text, edited)
			}
		}
		for line := range strings.Lines(text) {
			if comment := strings.TrimSpace(line); strings.HasPrefix(comment, "# ") && !strings.Contains(edited, comment) {
				t.Errorf("%q is lost: %q became %q", comment, text, edited)
			}
		}
	})
}
