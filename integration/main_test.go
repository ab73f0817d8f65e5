// Package integration tests the built binary as a user would. Each file under
// testdata is a scenario; commands_test.go has the commands that they add to
// testscript's own.
package integration

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/integration/forgebed"
)

// binDir holds the built fr.
var binDir string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	// Under nohup or in the background, these would stay ignored in each command that a scenario signals.
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	var err error
	if binDir, err = os.MkdirTemp("", "fr-bin-"); err == nil {
		defer func() { _ = os.RemoveAll(binDir) }()
		err = os.Chmod(binDir, 0o755) // some scenarios run it as another user
	}
	if err == nil {
		build := exec.Command("../cmd/build.sh", filepath.Join(binDir, "fr"), "dev")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build fr:", err)
		return 1
	}
	return m.Run()
}

// faultArea has the scenarios that break a command at each of its steps. They take minutes, so TestFaults runs them.
const faultArea = "testdata/faults"

// clusterArea has those that need a cluster, which TestCluster runs.
const clusterArea = "testdata/cluster"

func TestScenarios(t *testing.T) {
	bed := forgebed.New(t)
	files, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no scenarios: %v", err)
	}
	taken := map[string]bool{faultArea: true, clusterArea: true}
	for _, file := range files {
		if area := filepath.Dir(file); !taken[area] {
			taken[area] = true
			t.Run(filepath.Base(area), func(t *testing.T) {
				t.Parallel()
				runArea(t, area, bed)
			})
		}
	}
}

// runArea runs the scenarios in one folder.
func runArea(t *testing.T, area string, bed *forgebed.Bed) {
	testscript.Run(t, testscript.Params{
		Dir: area, Cmds: commands, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error { return setUp(env, bed) },
	})
}
