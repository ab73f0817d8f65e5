package image

import (
	"slices"
	"strings"
	"testing"
)

var dockerfiles = []struct {
	text, images, sources string
	incomplete            bool
}{
	{text: "FROM base:1 AS A\nFROM a\nCOPY --from=0 /x /x", images: "base:1"},
	{text: "FROM --platform=$BUILDPLATFORM base:1 as a\nRUN --mount=from=a,target=/a true", images: "base:1"},
	{text: "ARG V=\"2\"\nFROM base:${V}", images: "base:2"},
	{text: "ARG GIVEN=1\nFROM base:$GIVEN", images: "base:given"},
	{text: "ARG V\nFROM base:${V:-3}", images: "base:3"},
	{text: "ARG V=1\nARG NAME=base:$V${GIVEN:+-undeclared}\nFROM $NAME", images: "base:1"},
	{text: "ARG V=1\nFROM scratch\nARG V=2\nFROM base:$V", images: "base:1"},
	{text: "ARG TARGETARCH\nARG V=$TARGETARCH\nFROM base:$V", incomplete: true},
	{text: "FROM scratch\nCOPY --from=tools:1 /x /x", images: "tools:1"},
	{text: "FROM scratch\nRUN --mount=type=bind,from=tools:1,target=/t --mount=type=cache,from=seed,target=/c x", images: "tools:1 seed"},
	{text: "FROM scratch\nRUN --mount=type=cache,target=/c --mount=type=tmpfs,target=/t echo --mount=from=text"},
	{text: "FROM scratch\nRUN --mount=source=go.mod,target=/m --mount=type=bind,src=/go.sum,target=/s x", sources: "go.mod go.sum"},
	{text: "FROM scratch\nRUN --mount=target=/src x", sources: "."},
	{text: "FROM scratch\nRUN <<END\nfrom os import path\ncopy a b\nEND\nCOPY c /", sources: "c"},
	{text: "FROM scratch\nCOPY <<END a /x/\nFROM text\nEND", sources: "a"},
	{text: "FROM scratch\nCOPY --chown=1 a \\\n# why\n\n  lo\\\nng /x/", sources: "a long"},
	{text: "# escape=`\nFROM scratch\nCOPY a `\n b /x/", sources: "a b"},
	{text: "FROM scratch\nCOPY [\"my file\", \"../*.txt\", \"/x/\"]", sources: "my file *.txt"},
	{text: "FROM scratch\nCOPY $NAME /x", sources: "."},
	{text: "FROM scratch AS a\nONBUILD COPY b /\nFROM a", sources: "b"},
	{text: "FROM scratch\nADD a.tar /\nADD --checksum=sha256:00 http://localhost/a /", sources: "a.tar"},
	{text: "FROM scratch\nADD http://localhost/a /", incomplete: true},
	{text: "# syntax=docker/dockerfile:1\nFROM base:1", images: "base:1"},
	{text: "# syntax=another/language\nFROM scratch", incomplete: true},
	{text: "FROM base:1\nRUN <<END\nnever closed", incomplete: true},
}

func TestWhatADockerfileTakes(t *testing.T) {
	for _, want := range dockerfiles {
		got := readDockerfile([]byte(want.text), map[string]string{"GIVEN": "given"})
		images, sources := strings.Join(got.images, " "), strings.Join(got.sources, " ")
		if images != want.images || sources != want.sources || got.incomplete != want.incomplete {
			t.Errorf("got the images %q, the sources %q and incomplete:%v for %#v", got.images, got.sources, got.incomplete, want)
		}
	}
}

func FuzzDockerfile(f *testing.F) {
	for _, example := range dockerfiles {
		f.Add(example.text + "\nCOPY ../a b/*.txt /")
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, source := range readDockerfile([]byte(text), nil).sources {
			if slices.Contains(strings.Split(source, "/"), "..") || strings.HasPrefix(source, "/") {
				t.Errorf("%q leads out of the context", source)
			}
		}
	})
}
