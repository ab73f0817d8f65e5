package secrets

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"fr/integration/testrepo"
)

func TestEnsureMakesAPrivateFile(t *testing.T) {
	dir := testrepo.Dir(t.TempDir())
	path := dir.Path("app/dev.env")
	testrepo.Must(t, Ensure(path, []string{"A", "B", "A"}))
	dir.Expect(t, "sed 1d app/dev.env", "# A=\n# B=")
	if exposed := Exposed(path); len(exposed) > 0 {
		t.Errorf("others can read %v", exposed)
	}
	testrepo.Must(t, os.Chmod(path, 0o640))
	if exposed := Exposed(path); !slices.Equal(exposed, []string{path}) {
		t.Errorf("exposed: %v", exposed)
	}
}

func TestEnsureOnlyAppends(t *testing.T) {
	const utf16 = "\xff\xfeA\x00=\x001\x00"
	for before, after := range map[string]string{
		"A=1":                    "A=1\n# B=\n",
		"export A=1\r\n#B =\r\n": "export A=1\r\n#B =\r\n",
		"AB=1\n":                 "AB=1\n# A=\n# B=\n",
		utf16:                    utf16,
	} {
		dir := testrepo.Dir(t.TempDir())
		dir.Write(t, "f", before)
		testrepo.Must(t, Ensure(dir.Path("f"), []string{"A", "B"}))
		if got, err := os.ReadFile(dir.Path("f")); err != nil || string(got) != after {
			t.Errorf("%q became %q, %v; want %q", before, got, err, after)
		}
	}
}

func TestLoad(t *testing.T) {
	dir := testrepo.Dir(t.TempDir())
	dir.Write(t, "first", "\ufeffA=1\r\nB=first\r\nC=\r\n")
	dir.Write(t, "second", "B='second'  \n")
	values, err := Load(dir.Path("first"), dir.Path("missing"), dir.Path("second"))
	if err != nil || !maps.Equal(values, Values{"A": "1", "B": "second", "C": ""}) {
		t.Fatalf("got %q, %v", values, err)
	}
	if unset := values.Unset([]string{"A", "C", "D"}); !slices.Equal(unset, []string{"C", "D"}) {
		t.Errorf("unset: %v", unset)
	}
	dir.Write(t, "huge", "A="+strings.Repeat("x", maxFile))
	if _, err := Load(dir.Path("huge")); err == nil || !strings.Contains(err.Error(), "100 KiB") {
		t.Errorf("a huge file: %v", err)
	}
}

func TestMasksAreLinesLongestFirst(t *testing.T) {
	got := Values{"A": "on", "B": "abcd", "C": "abcdefgh\n  abcdef\n"}.Masks()
	if want := []string{"abcdefgh", "abcdef", "abcd"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
