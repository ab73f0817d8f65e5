package gitops

import "testing"

func TestWithoutCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"https://token@example.com/a.git":           "https://example.com/a.git",
		"https://example.com/a.git?private_token=1": "https://example.com/a.git",
		"https://ada:p%w@d@example.com/a":           "https://example.com/a",
		"ssh://git@example.com/a":                   "ssh://git@example.com/a",
		"ssh://git:secret@example.com/a":            "ssh://example.com/a",
		"git@example.com:a":                         "git@example.com:a",
		"tool --to http://t@example.com?x=1 %f":     "tool --to http://example.com %f",
	} {
		if got := WithoutCredentials(text); got != want {
			t.Errorf("%s became %s, not %s", text, got, want)
		}
	}
}
