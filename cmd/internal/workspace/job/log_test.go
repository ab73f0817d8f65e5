package job

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestASecretIsMaskedHoweverTheOutputIsSplit(t *testing.T) {
	const text, want = "a abab-long b abab c aba", "a ******** b ******** c aba"
	for size := 1; size <= len(text); size++ {
		var out bytes.Buffer
		masked := newMasker(&out, []string{"abab-long", "abab"})
		for piece := range slices.Chunk([]byte(text), size) {
			if _, err := masked.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if got := out.String(); got != strings.TrimSuffix(want, "aba") {
			t.Errorf("in pieces of %d, before the end: %q", size, got)
		}
		masked.flush()
		if out.String() != want {
			t.Errorf("in pieces of %d: %q", size, out.String())
		}
	}
}

func TestAFollowerMissesNothingUnlessItFallsBehind(t *testing.T) {
	files := folder(t.TempDir())
	log, err := files.begin(Record{ID: "run"})
	if err != nil {
		t.Fatal(err)
	}
	defer log.close()
	reader := logReader{folder: files, id: "run"}
	for _, piece := range []string{"short\n", strings.Repeat("no line end ", partSize/5), strings.Repeat("a line\n", partSize/5)} {
		for range 3 {
			_, _ = log.Write([]byte(piece))
			text, skipped, err := reader.read()
			if err != nil || skipped || string(text) != piece {
				t.Fatalf("read %d of %d bytes, skipped %t: %v", len(text), len(piece), skipped, err)
			}
		}
	}
	_, _ = log.Write([]byte(strings.Repeat("a line\n", partSize) + "last\n"))
	text, skipped, err := reader.read()
	if err != nil || !skipped || len(text) > keptParts*partSize || !bytes.HasSuffix(text, []byte("a line\nlast\n")) {
		t.Errorf("read %d bytes, skipped %t: %v", len(text), skipped, err)
	}
}

func TestADefaultNameIsAlwaysValid(t *testing.T) {
	long := strings.Repeat("x", maxName)
	for program, want := range map[string]string{"npm": "npm", "./bin/dev server": "dev-server", "..": "job", "": "job", long + "y": long} {
		got, err := Name(nil, program)
		if err != nil || got != want {
			t.Errorf("%q is named %q: %v", program, got, err)
		}
	}
}
