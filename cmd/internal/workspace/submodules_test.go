package workspace

import (
	"strings"
	"testing"
)

func FuzzResolveURL(f *testing.F) {
	for _, c := range [][3]string{
		{"https://git.example.com/team/app.git", "../lib.git", "https://git.example.com/team/lib.git"},
		{"https://git.example.com/team/app/", "../../other/lib", "https://git.example.com/other/lib"},
		{"git@example.com:app.git", "../lib.git", "git@example.com:lib.git"},
		{"/srv/app", "./lib", "/srv/app/lib"},
		{"/srv/app", "git@example.com:lib", "git@example.com:lib"},
	} {
		if got := resolveURL(c[0], c[1]); got != c[2] {
			f.Errorf("%s from %s is %s, want %s", c[1], c[0], got, c[2])
		}
		f.Add(c[0], c[1])
	}
	f.Fuzz(func(t *testing.T, super, relative string) {
		if got := resolveURL(super, relative); !strings.HasSuffix(got, relative[strings.LastIndexByte(relative, '/')+1:]) {
			t.Errorf("%q from %q is %q, which has lost its name", relative, super, got)
		}
	})
}
