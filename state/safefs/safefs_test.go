package safefs_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"fr/state/safefs"
)

// tree makes a folder from a shell script, and returns its real path.
func tree(t *testing.T, script string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	must(t, command.Run())
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLinksAreResolved(t *testing.T) {
	dir := tree(t, `mkdir -p a/b; ln -s a/b near; ln -s "$PWD/a" far; ln -s gone/x dangling; ln -s loop loop; ln -s near chain`)
	for _, c := range []struct{ path, real, destination string }{
		{"near/new/file", "a/b/new/file", "a/b/new/file"},
		{"far//b/", "a/b", "a/b"},
		{"chain", "a/b", "a/b"},
		{"dangling/y", "dangling/y", "gone/x/y"},
		{"near/../c", "c", "a/c"},
		// A tool may clean a path before it writes, so the end of a long one counts.
		{strings.Repeat("./", 5000) + "near/x", "a/b/x", "a/b/x"},
	} {
		if got := safefs.RealPath(dir + "/" + c.path); got != dir+"/"+c.real {
			t.Errorf("RealPath(%.40s) = %s, want %s", c.path, got, c.real)
		}
		if got, ends := safefs.Follow(dir, c.path); got != dir+"/"+c.destination || !ends {
			t.Errorf("Follow(%.40s) = %s, %v, want %s", c.path, got, ends, c.destination)
		}
	}
	if _, ends := safefs.Follow(dir, "loop/x"); ends {
		t.Error("a loop of links ends")
	}
	t.Chdir(dir)
	if got := safefs.RealPath("near/x"); got != "a/b/x" {
		t.Errorf("a relative path became %s", got)
	}
}

func TestWithin(t *testing.T) {
	for path, want := range map[string]bool{
		"/a/b": true, "/a/b/c": true, "/a/b/..c": true, "/a/bc": false, "/a": false, "/a/b/../c": false, "": false,
	} {
		if _, inside := safefs.Within("/a/b", path); inside != want {
			t.Errorf("%q: got %v", path, inside)
		}
	}
}

func TestReadsAreBounded(t *testing.T) {
	dir := tree(t, `mkdir in in/folder; printf out >outside; cd in; printf four >file; printf large >large; mkfifo pipe
		ln -s file link; ln -s ../outside escape`) + "/in"
	readers := []func(name string) ([]byte, error){
		func(name string) ([]byte, error) { return safefs.ReadFile(dir+"/"+name, 4) },
		func(name string) ([]byte, error) { return safefs.ReadFileNoFollow(dir+"/"+name, 4) },
		func(name string) ([]byte, error) { return safefs.ReadFileIn(dir, name, 4) },
	}
	const irregular, large, missing = "not a regular file", "larger than the limit", "no such file"
	for name, wants := range map[string][3]string{
		"file":    {"four", "four", "four"},
		"large":   {large, large, large},
		"pipe":    {irregular, irregular, irregular},
		"folder":  {irregular, irregular, irregular},
		"missing": {missing, missing, missing},
		"link":    {"four", irregular, "four"},
		"escape":  {"out", irregular, "escapes"},
	} {
		for i, read := range readers {
			if data, err := read(name); string(data) != wants[i] && (err == nil || !strings.Contains(err.Error(), wants[i])) {
				t.Errorf("reader %d, %s: got %q, %v, want %s", i, name, data, err, wants[i])
			}
		}
	}
}

func TestDecode(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "a": "a", "\ufeff": "", "\ufeffé": "é", "\ufeff\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
		"\ufeff\ufeff\ufeffa": "a", "\xff\xfea\x00\n": "a",
		"caf\xe9": "caf\xe9", "\ufeff" + strings.Repeat("é", 9000): strings.Repeat("é", 9000),
	} {
		if got := string(safefs.Decode([]byte(saved))); got != want {
			t.Errorf("%.20q became %.20q", saved, got)
		}
	}
}

func TestWriteFileReplacesALink(t *testing.T) {
	dir := tree(t, `printf old >target; ln -s target link`)
	must(t, safefs.WriteFile(dir+"/link", []byte("new"), 0o666))
	info, err := os.Lstat(dir + "/link")
	must(t, err)
	target, _ := os.ReadFile(dir + "/target")
	if written, _ := os.ReadFile(dir + "/link"); string(written) != "new" || string(target) != "old" || info.Mode() != 0o666 {
		t.Errorf("wrote %q with mode %s, and the link's target has %q", written, info.Mode(), target)
	}
}

func TestAFailedReplaceLeavesTheOldFileAlone(t *testing.T) {
	dir := tree(t, `printf old >file`)
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	err = safefs.Replace(root, "draft", "file", func() error { return errors.Join(root.WriteFile("draft", nil, 0o600), syscall.ENOSPC) })
	entries, _ := os.ReadDir(dir)
	if old, _ := root.ReadFile("file"); !errors.Is(err, syscall.ENOSPC) || string(old) != "old" || len(entries) != 1 {
		t.Errorf("got %v, with %q in the file and %d entries", err, old, len(entries))
	}
}

func TestClearUnfinishedTakesOnlyTemporaryFiles(t *testing.T) {
	dir := tree(t, `touch a.json .b.json .c.json12 .d.json00000000000000000042 .e.txt1234567890`)
	safefs.ClearUnfinished(dir)
	if left, _ := fs.Glob(os.DirFS(dir), "*"); !slices.Equal(left, []string{".b.json", ".c.json12", ".e.txt1234567890", "a.json"}) {
		t.Errorf("left %q", left)
	}
}
