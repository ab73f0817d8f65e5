//go:build linux

package mirror

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/pod/files"
	"fr/cmd/internal/pod/helper"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/worktree"
	"fr/gitops"
	"fr/state"
)

// sides is a worktree and a pod's copy of it, both on this machine.
type sides struct{ root, host, pod string }

func newSides(t *testing.T) sides {
	root := t.TempDir()
	s := sides{root, root + "/host", root + "/pod"}
	if err := errors.Join(os.Mkdir(s.host, 0o777), os.Mkdir(s.pod, 0o777), os.Mkdir(root+"/outside", 0o777)); err != nil {
		t.Fatal(err)
	}
	put(t, s.host, ".git", text(""))
	put(t, s.pod, ".git", text(""))
	return s
}

func (s sides) mirror(connection *link.Link) Mirror {
	tree := worktree.Worktree{Dir: s.host, Home: state.Home{Cache: s.root + "/cache"}, Repo: gitops.At(s.root + "/git")}
	return Mirror{Link: connection, Git: gitdir.Folder{Worktree: tree}, Root: s.pod}
}

// fragile is a connection that ends after some bytes.
type fragile struct {
	net.Conn
	left atomic.Int64
}

func (f *fragile) Read(data []byte) (int, error) {
	count, err := f.Conn.Read(data)
	if f.left.Add(-int64(count)) < 0 {
		return 0, errors.Join(io.ErrUnexpectedEOF, f.Close())
	}
	return count, err
}

// sync runs the real helper in this process. The connection ends once either end has read that many bytes.
func (s sides) sync(t *testing.T, reach Reach, bytes int64) error {
	near, far := net.Pipe()
	ends := [2]*fragile{{Conn: near}, {Conn: far}}
	ends[0].left.Store(bytes)
	ends[1].left.Store(bytes)
	served := make(chan error)
	go func() { served <- helper.Helper{Count: files.Counter(s.root + "/count")}.Serve(ends[1]) }()
	connection, err := link.On(ends[0], func() string { return "cut" })
	if err != nil {
		t.Fatal(err)
	}
	f := s.mirror(connection).newFileSync(reach)
	f.pod.Memory = s.root + "/pod-scan"
	if err = f.scan(t.Context()); err == nil {
		err = f.finish(t.Context(), wanted{})
	}
	connection.Close()
	return errors.Join(err, <-served)
}

const unlimited = 1 << 40

// read maps each name to its content, a link's target or "/".
func read(t rapid.TB, dir string) map[string]string {
	found := map[string]string{}
	err := filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		content := []byte("/")
		if target, linkErr := os.Readlink(file); linkErr == nil {
			content = []byte("-> " + target)
		} else if err == nil && !entry.IsDir() {
			content, err = os.ReadFile(file)
		}
		found[strings.TrimPrefix(file, dir)] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// put replaces whatever is at a name or in its way, without following a link.
func put(t rapid.TB, dir, name string, create func(file string) error) {
	for parent := name; parent != "."; parent = filepath.Dir(parent) {
		if info, err := os.Lstat(filepath.Join(dir, parent)); err == nil && !info.IsDir() && parent != name {
			_ = os.Remove(filepath.Join(dir, parent))
		}
	}
	file := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.RemoveAll(file), create(file)); err != nil {
		t.Fatal(err)
	}
}

func text(content string) func(string) error {
	return func(file string) error { return os.WriteFile(file, []byte(content), 0o666) }
}

// Whatever the two sides do, and wherever the connection is cut, they end up the same, and only a user's own step destroys content.
func TestSidesAgreeAndLoseNothing(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		s, alive, count := newSides(outer), map[string]bool{}, 0
		contents := func(dir string) []string { return slices.Collect(maps.Values(read(t, dir))) }
		for range rapid.IntRange(1, 25).Draw(t, "steps") {
			step := rapid.SampledFrom([]string{"write", "write", "large", "link", "folder", "delete", "sync", "cut"}).Draw(t, "step")
			if step == "sync" || step == "cut" {
				limit := map[string]int64{"sync": unlimited, "cut": rapid.Int64Range(0, 4000).Draw(t, "bytes")}[step]
				if err := s.sync(outer, BetweenCommands, limit); err != nil && (step == "sync" || !link.IsLost(err)) {
					t.Fatal(err)
				}
				continue
			}
			dir := map[bool]string{true: s.host, false: s.pod}[rapid.Bool().Draw(t, "on the host")]
			before := contents(dir)
			count++
			content := fmt.Sprint("version ", count, map[string]string{"large": strings.Repeat("a long line\n", 4000)}[step])
			create := map[string]func(string) error{
				"write": text(content), "large": text(content), "delete": func(string) error { return nil },
				"link":   func(file string) error { return os.Symlink(s.root+"/outside", file) },
				"folder": func(file string) error { return os.Mkdir(file, 0o777) },
			}[step]
			put(t, dir, rapid.SampledFrom([]string{"a", "b", "a/x", "a/\xff", "a/x/y"}).Draw(t, "name"), create)
			after := contents(dir)
			for _, had := range before {
				alive[had] = alive[had] && slices.Contains(after, had)
			}
			alive[content] = slices.Contains(after, content)
		}
		if err := s.sync(outer, BetweenCommands, unlimited); err != nil {
			t.Fatal(err)
		}
		if onHost, inPod := read(t, s.host), read(t, s.pod); !maps.Equal(onHost, inPod) {
			t.Fatalf("the host has %.40q, and the pod %.40q", onHost, inPod)
		}
		for content, wanted := range alive {
			if wanted && !slices.Contains(contents(s.host), content) {
				t.Fatalf("%.12q is lost", content)
			}
		}
		if outside := read(t, s.root+"/outside"); len(outside) > 1 {
			t.Fatalf("%.40q was written through a link", outside)
		}
	})
}

func TestEverythingLeavesOnlyWhatAToolMade(t *testing.T) {
	s := newSides(t)
	put(t, s.host, ".gitignore", text("*.log\nnode_modules\ntarget\n"))
	if err := s.sync(t, BetweenCommands, unlimited); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{
		"a.log", "node_modules/a/index.js", "node_modules/b/edited", "node_modules/b/.git/refs/heads/main", "data/target/labels",
		"crate/Cargo.toml", "crate/target/built",
	} {
		put(t, s.pod, name, text("x"))
	}
	for reach, want := range [][]string{
		BetweenCommands: {"/crate/Cargo.toml"}, DuringCommand: {"/crate/Cargo.toml"},
		Everything: {
			"/a.log", "/crate/Cargo.toml", "/data/target/labels", "/node_modules/b/.git-of-pod/refs/heads/main", "/node_modules/b/edited",
		},
	} {
		err := s.sync(t, Reach(reach), unlimited)
		got := read(t, s.host)
		maps.DeleteFunc(got, func(_, content string) bool { return content != "x" })
		if names := slices.Sorted(maps.Keys(got)); err != nil || !slices.Equal(names, want) {
			t.Errorf("reach %d brought %q, %v; want %q", reach, names, err, want)
		}
	}
}

func TestNoSpellingOfGitComesHome(t *testing.T) {
	planted := files.Entry{Kind: files.File, Size: 1}
	for name, want := range map[string]verdict{
		".git": leave, "a/.git/config": leave, ".GIT/config": leave, "a/.g\u200cit/x": leave, "GIT~1/x": leave, "a/.git./x": leave,
		".gitignore": toHost, "a.git/x": toHost, ".github/x": toHost,
	} {
		if got := decide(name, files.Entry{}, files.Entry{}, planted); got != want {
			t.Errorf("%q: verdict %d, want %d", name, got, want)
		}
	}
}
