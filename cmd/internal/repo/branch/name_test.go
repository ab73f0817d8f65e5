package branch

import (
	"strings"
	"testing"

	"fr/gitops"
)

func TestCheckName(t *testing.T) {
	for name, reason := range map[string]string{
		"123": "", "ü/日本語": "", "a,b=c": "", `a$(x)"'`: "",
		"": "empty", "-x": "dash", "a..b": "'..'", "HEAD": "reserves", "@{-1}": "'@{'", "refs/heads/x": "full ref", "caf\xe9": "UTF-8",
		"a.lock": "git does not allow it", "a\nb": "git does not allow it", strings.Repeat("x", 251): "too long",
	} {
		if err := CheckName(t.Context(), name); (err == nil) != (reason == "") || (err != nil && !strings.Contains(err.Error(), reason)) {
			t.Errorf("%q: got %v, want %q", name, err, reason)
		}
	}
}

func TestCheckFree(t *testing.T) {
	known := gitops.Branches{Local: map[string]gitops.OID{"feat/x": "1"}}
	for name, free := range map[string]bool{"feat/x": true, "feat/xy": true, "fea": true, "feat": false, "feat/x/y": false} {
		if err := CheckFree(name, known, gitops.Spelling{}); (err == nil) != free {
			t.Errorf("%s: %v", name, err)
		}
	}
}
