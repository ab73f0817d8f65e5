package gitops_test

import (
	"strings"
	"testing"

	"fr/gitops"
)

func TestIsFull(t *testing.T) {
	dir := newRepo(t)
	sha1 := string(revParse(t, dir, "HEAD"))
	sha256 := dir.Sh(t, `git init -q --object-format=sha256 other; git -C other hash-object --stdin <a`)
	for id, want := range map[string]bool{
		sha1:                        true,
		sha256:                      true,
		"":                          false,
		"HEAD":                      false,
		sha1[:39]:                   false,
		sha1 + "0":                  false,
		sha256 + "0":                false,
		sha1[:39] + "\n":            false,
		"-" + sha1[1:]:              false,
		sha1[:20] + "g" + sha1[21:]: false,
		strings.Repeat("A", 40):     false,
	} {
		if got := gitops.OID(id).IsFull(); got != want {
			t.Errorf("IsFull(%q) = %v, want %v", id, got, want)
		}
	}
}
