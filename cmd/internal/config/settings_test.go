package config_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/config"
	"fr/integration/testrepo"
	"fr/state"
)

const full = "\ufeffautonomy: Yolo\r\nallow_forwards: [SSH-Agent]\r\nrepositories:\r\n" +
	"  ~/link/: {git_mount: plain, allow_forwards: [forge-login]}\r\n  relative: {git_mount: plain}\r\n"

func load(t *testing.T, text string) (config.Settings, error) {
	home := state.Home{Config: t.TempDir()}
	testrepo.Must(t, os.WriteFile(config.SettingsPath(home), []byte(text), 0o600))
	return config.LoadSettings(home)
}

func TestARepositoryAddsToTheDefaults(t *testing.T) {
	missing, err := config.LoadSettings(testrepo.Home(t))
	if got := fmt.Sprint(missing.For("/any")); err != nil || got != "{ [] {false []}}" {
		t.Errorf("without a file: %s, %v", got, err)
	}
	home := testrepo.Dir(os.Getenv("HOME"))
	home.Sh(t, "mkdir api; ln -s api link")
	all, err := load(t, full)
	if err != nil || all.Autonomy != "yolo" {
		t.Fatalf("got %+v, %v", all, err)
	}
	for root, want := range map[string]string{
		home.Path("api"): "{plain [ssh-agent forge-login] {false []}}", home.Path("api/sub"): "{ [ssh-agent] {false []}}",
		"relative": "{ [ssh-agent] {false []}}",
	} {
		if got := fmt.Sprint(all.For(root)); got != want {
			t.Errorf("%s: got %s, want %s", root, got, want)
		}
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"gitmount: plain":                       "line 1: there is no setting named gitmount",
		"repositories:\n  /a:\n    autonomy: x": "line 3: there is no setting named autonomy",
		"git_mount: open":                       "line 1: expected one of: private, plain",
		"allow_forwards:\n  - everything":       "line 2: expected one of: ssh-agent",
		"allow_forwards: ssh-agent":             "line 1: expected a list",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "config.yaml: "+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(full)
	f.Add("git_mount: &a plain\nallow_forwards: [*a, ~]")
	f.Fuzz(func(t *testing.T, text string) {
		all, err := load(t, text)
		if err != nil && !strings.Contains(err.Error(), "config.yaml: ") {
			t.Errorf("the error names no file: %v", err)
		}
		mount := all.For("/").GitMount
		if err == nil && !slices.Contains([]config.GitMount{"", config.PrivateMount, config.PlainMount}, mount) {
			t.Errorf("accepted the mount %q", mount)
		}
	})
}
