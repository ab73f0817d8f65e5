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
		build := exec.Command("go", "build", "-o", filepath.Join(binDir, "fr"), "fr/cmd/fr")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build fr:", err)
		return 1
	}
	return m.Run()
}

func TestScenarios(t *testing.T) {
	bed := forgebed.New(t)
	files, err := filepath.Glob("testdata/*/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no scenarios: %v", err)
	}
	areas := map[string]bool{}
	for _, file := range files {
		if dir := filepath.Dir(file); !areas[dir] {
			areas[dir] = true
			t.Run(filepath.Base(dir), func(t *testing.T) {
				t.Parallel()
				testscript.Run(t, testscript.Params{
					Dir: dir, Cmds: commands, RequireUniqueNames: true,
					Setup: func(env *testscript.Env) error { return setUp(env, bed) },
				})
			})
		}
	}
}
