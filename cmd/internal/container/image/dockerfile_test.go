package image

import (
	"slices"
	"strings"
	"testing"
)

var dockerfiles = map[string]string{
	"FROM base:1 AS a\nFROM a\nCOPY --from=0 /x /x": "base:1",
	"ARG V=\"2\"\nFROM base:${V}":                   "base:2",
	"ARG GIVEN=1\nFROM base:$GIVEN":                 "base:given",
	"ARG V\nFROM base:${V:-3}":                      "base:3",
	"FROM base:$TARGETARCH":                         "base:$",
	"FROM scratch\nCOPY --from=tools:1 /x /x":       "tools:1",
}

func TestTheImagesThatABuildTakesFrom(t *testing.T) {
	for text, want := range dockerfiles {
		if bases, _ := readDockerfile(text, map[string]string{"GIVEN": "given"}); strings.Join(bases, " ") != want {
			t.Errorf("%q takes from %q, not %s", text, bases, want)
		}
	}
}

func FuzzDockerfile(f *testing.F) {
	for text := range dockerfiles {
		f.Add(text + "\nCOPY ../a b/*.txt /")
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, sources := readDockerfile(text, nil)
		for _, source := range sources {
			if slices.Contains(strings.Split(source, "/"), "..") || strings.HasPrefix(source, "/") {
				t.Errorf("%q leads out of the context", source)
			}
		}
	})
}
