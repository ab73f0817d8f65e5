package config

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"fr/cmd/internal/textfile"
)

func TestNetworkPolicyAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"":                                      "false []",
		"network: {}":                           "true []",
		"network:\n  allow:\n  # - example.com": "true []",
		"network: {allow: Example.com}":         "true [example.com]",
		`network: {allow: [a.test:8443, "*.b.test", 10.0.0.5]}`: "true [*.b.test 10.0.0.5 a.test:8443]",

		"network: {allow: &hosts [a.test]}\nrepositories: {/r: {network: {allow: *hosts}}}": "true [a.test]",

		"network:\n  allow:\n    - *.b.test":       "line 3: a value that starts with * needs quotes",
		"network:\n  allow:\n    - https://a.test": "line 3: \"https://a.test\" is not a host; leave out the scheme",
		"network:\n  allow:\n    - a.test: 8443":   "line 3: expected a host here",
		"network: {allowed: [a.test]}":             "line 1: network takes only a list of hosts",
		"network: [a.test]":                        "line 1: network takes only a list of hosts",
		"network:\n  # allow: [a.test]":            "line 1: network has no value",
		"network: closed":                          "line 1: network takes only a list of hosts",
	} {
		settings, err := textfile.YAML[Settings]("config.yaml", text, textfile.KnownKeys)
		err = cmp.Or(err, CheckNetworkKeys("config.yaml", text))
		policy := settings.For("/r").Network
		got := fmt.Sprint(policy.Closed, policy.Allow.Strings())
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
