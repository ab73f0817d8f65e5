//go:build linux

package mirror

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"fr/cmd/internal/pod/files"
	"fr/integration/testrepo"
)

func (s sides) mustSync(t *testing.T, reaches ...Reach) {
	t.Helper()
	for _, reach := range reaches {
		if err := s.sync(t, reach, unlimited); err != nil {
			t.Fatal(err)
		}
	}
}

func (s sides) wantOnBoth(t *testing.T, name, content string) {
	t.Helper()
	if onHost, inPod := read(t, s.host)["/"+name], read(t, s.pod)["/"+name]; onHost != content || inPod != content {
		t.Errorf("%s is %q on the host and %q in the pod; want %q", name, onHost, inPod, content)
	}
}

// A removal syncs once more before the rescue.
func TestWhatEverythingBroughtStays(t *testing.T) {
	s := newSides(t)
	put(t, s.host, ".gitignore", text("node_modules\n"))
	s.mustSync(t, BetweenCommands)
	put(t, s.pod, "node_modules/b/.git/HEAD", text("x"))
	put(t, s.pod, "node_modules/b/edited", text("work"))
	s.mustSync(t, Everything, BetweenCommands)
	s.wantOnBoth(t, "node_modules/b/edited", "work")
}

func TestAWholeListingReplacesTheKnownOne(t *testing.T) {
	s := newSides(t)
	put(t, s.host, "old", text("x"))
	s.mustSync(t, BetweenCommands, BetweenCommands)
	file := s.mirror(nil).file(ledgerName)
	saved := files.Load[ledger](file)
	saved.PodVersion = ""
	if err := files.Store(file, saved); err != nil {
		t.Fatal(err)
	}
	put(t, s.pod, "old", func(string) error { return nil })
	s.mustSync(t, BetweenCommands)
	s.wantOnBoth(t, "old", "")
}

func TestAnEmptiedWorktreeDeletesNothing(t *testing.T) {
	s := newSides(t)
	put(t, s.host, "uncommitted", text("work"))
	s.mustSync(t, BetweenCommands)
	put(t, s.root, "host", func(dir string) error { return os.Mkdir(dir, 0o777) })
	if err := s.sync(t, DuringCommand, unlimited); err == nil {
		t.Error("an empty folder was taken for the worktree")
	}
	put(t, s.host, ".git", text(""))
	s.mustSync(t, DuringCommand)
	s.wantOnBoth(t, "uncommitted", "work")
}

func TestAChangeToWhatTheHostCannotReadIsReported(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads every file")
	}
	s := newSides(t)
	put(t, s.host, "closed", text("old"))
	s.mustSync(t, BetweenCommands)
	put(t, s.pod, "closed", text("work"))
	if err := os.Chmod(s.host+"/closed", 0); err != nil {
		t.Fatal(err)
	}
	if err := s.sync(t, Everything, unlimited); err == nil || !strings.Contains(err.Error(), "closed") {
		t.Errorf("the pod's change stayed there, and the sync said %v", err)
	}
}

func TestSpellingsThatTheHostTakesForOne(t *testing.T) {
	s := newSides(t)
	s.host += "-folded"
	defer testrepo.IgnoreCase(t, s.host)()
	for _, name := range []string{".git", "Readme", "Src/a", "Src/b", "twin"} {
		put(t, s.host, name, text(name))
	}
	s.mustSync(t, BetweenCommands)
	if err := errors.Join(os.Rename(s.pod+"/Readme", s.pod+"/README"), os.Rename(s.pod+"/Src", s.pod+"/src")); err != nil {
		t.Fatal(err)
	}
	s.mustSync(t, BetweenCommands, BetweenCommands)
	s.wantOnBoth(t, "README", "Readme")
	s.wantOnBoth(t, "src/a", "Src/a")

	for _, name := range []string{"TWIN", "SRC/a", "SRC/b", "new", "NEW"} {
		put(t, s.pod, name, text(name))
	}
	s.mustSync(t, BetweenCommands, BetweenCommands)
	onHost := slices.Collect(maps.Values(read(t, s.host)))
	for _, content := range []string{"twin", "TWIN", "Src/a", "SRC/a", "SRC/b", "new", "NEW"} {
		if !slices.Contains(onHost, content) {
			t.Errorf("the host lacks the content of %s: %q", content, read(t, s.host))
		}
	}
}

func TestIgnoredFilesOfOneNameBothStay(t *testing.T) {
	s := newSides(t)
	put(t, s.host, ".gitignore", text("out\n"))
	s.mustSync(t, BetweenCommands)
	for _, dir := range []string{s.host, s.pod} {
		put(t, dir, "out/same", text("same"))
		put(t, dir, "out/own", text(dir))
	}
	s.mustSync(t, Everything, BetweenCommands)
	s.wantOnBoth(t, "out/same", "same")
	s.wantOnBoth(t, "out/own", s.host)
	if onHost := read(t, s.host); !slices.Contains(slices.Collect(maps.Values(onHost)), s.pod) || len(onHost) != 7 {
		t.Errorf("the host has %q", onHost)
	}
}
