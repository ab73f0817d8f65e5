package profile_test

import (
	"fmt"
	"strings"
	"testing"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/profile/secrets"
)

var settingsFiles = map[string]string{
	"": " map[] { }",
	"default: 123\nother: kept\nprofiles:\n  123:\n  ci: {secrets: A}\n": "123 map[123:[] ci:[A]] { }",
	"profiles:\n  a: &a {secrets: [A, B]}\n  b: *a\n":                    " map[a:[A B] b:[A B]] { }",
	"backend: Forgejo\nhost: old.example.com\n":                          " map[] {gitea old.example.com}",
	"backend: gitea\nforge: {type: gitlab, host: new.example.com}\n":     " map[] {gitlab new.example.com}",
}

func TestParseSettings(t *testing.T) {
	for text, want := range settingsFiles {
		s, err := profile.ParseSettings("f", text)
		if got := fmt.Sprintf("%s %v %v", s.Default, s.Secrets, s.Forge); err != nil || got != want {
			t.Errorf("%q: %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseSettingsShowsNoPastedValue(t *testing.T) {
	for text, want := range map[string]string{
		"profiles:\n  a:\n    secrets: [A=hunter2]":       "line 3: secrets must list only names",
		"profiles:\n  a:\n    secrets:\n      A: hunter2": "line 4: secrets must list only names",
		"profiles: {a: {warm: {key: [lock, [hunter2]]}}}": "line 1: warm needs the files",
		"forge: {type: hunter2}":                          "line 1: the forge type must be",
		"profiles: hunter2":                               "line 1: expected `key: value` pairs",
	} {
		_, err := profile.ParseSettings("f", text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParseSettings(f *testing.F) {
	for text := range settingsFiles {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, _ := profile.ParseSettings("f", text)
		for _, names := range s.Secrets {
			for _, name := range names {
				if !secrets.ValidName(name) {
					t.Errorf("accepted the secret %q", name)
				}
			}
		}
	})
}
