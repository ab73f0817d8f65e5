package gitops

import (
	"os"
	"os/exec"
	"reflect"
	"testing"
)

func TestSummaryAgreesWithItsParts(t *testing.T) {
	const commit = "echo a >a; echo b >'b c'; git add .; git commit -qm first;"
	for name, script := range map[string]string{
		"no commits":                "touch new",
		"changes":                   commit + "rm a; git mv 'b c' 'd e'; touch '? x' '# y'",
		"detached":                  commit + "git switch -q --detach",
		"a branch named (detached)": commit + "git switch -qc '(detached)'",
		"a conflict": commit + "git switch -qc x; echo x >a; git commit -qam x;" +
			"git switch -q main; echo y >a; git commit -qam y; ! git merge x",
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
			setUp := exec.Command("sh", "-ec", "git init -qb main; git config user.name Ada; git config user.email ada@example.com;"+script)
			setUp.Dir, setUp.Env = t.TempDir(), Environ()
			if out, err := setUp.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			checkout := Checkout{Dir: setUp.Dir, GitDir: setUp.Dir + "/.git"}
			var want Summary
			want.Branch, _ = checkout.Branch(t.Context())
			want.Head, _ = checkout.Head(t.Context())
			want.Changes, _ = checkout.Changes(t.Context())
			if got, err := checkout.Summary(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		})
	}
}
