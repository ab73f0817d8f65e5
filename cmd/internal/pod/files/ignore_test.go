package files

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestScanIgnoresWhatGitDoes(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-C", dir}, args...)...)
		command.Env = append(os.Environ(), "HOME="+t.TempDir(), "XDG_CONFIG_HOME=", "GIT_CONFIG_NOSYSTEM=1")
		out, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	write := func(name, content string) {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	git("init", "-q")
	for _, folder := range []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/c/", "b/x.o/"} {
		for _, file := range []string{"f", "y.o", "1", "#n", "!n", "s ", "[z]", "-"} {
			write(folder+file, "")
		}
	}
	part := rapid.SampledFrom([]string{
		"a", "b", "c", "f", "*", "**", "*.o", "?", "[a-b]", "[!a]", "[[:digit:]]", `\#n`, "#n", `\!n`, `s\ `, "s ", `\[z]`, "[f-]",
	})
	rule := rapid.Custom(func(t *rapid.T) string {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "affix") }
		return pick("", "", "!", "/", "!/") + strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), "/") + pick("", "", "/", "\r")
	})
	rapid.Check(t, func(check *rapid.T) {
		for _, name := range []string{".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"} {
			write(name, strings.Join(rapid.SliceOfN(rule, 0, 3).Draw(check, name), "\n")+"\n")
		}
		tree := Tree{Dir: dir, Memory: filepath.Join(t.TempDir(), "scan"), Skip: []string{".git"}, Excludes: dir + "/.git/info/exclude"}
		scanned, err := tree.Scan(Scope{})
		if err != nil {
			check.Fatal(err)
		}
		var listed []string
		for name, entry := range scanned.Listing {
			if entry.Kind == File {
				listed = append(listed, name+"\x00")
			}
		}
		slices.Sort(listed)
		if got, want := strings.Join(listed, ""), git("ls-files", "-z", "--others", "--exclude-standard"); got != want {
			check.Fatalf("listed %q, and git %q", got, want)
		}
	})
}
