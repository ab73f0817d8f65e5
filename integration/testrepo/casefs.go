package testrepo

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// IgnoreCase mounts an empty disk that ignores case and Unicode normalisation at dir. Without the program that testbed/run builds
// for that, the test is skipped, or fails if CI=true. The test engine does not see the mount.
func IgnoreCase(t testing.TB, dir string) (unmount func()) {
	t.Helper()
	program := os.Getenv("FR_TEST_CASEFS")
	if program == "" && os.Getenv("CI") == "true" {
		t.Fatal("FR_TEST_CASEFS is not set; `make test` provides it")
	} else if program == "" {
		t.Skip("FR_TEST_CASEFS is not set; `make test` provides it")
	}
	Must(t, os.MkdirAll(dir, 0o755))
	server := exec.Command(program, t.TempDir(), dir)
	server.Stderr = os.Stderr
	stdin, err := server.StdinPipe()
	Must(t, err)
	stdout, err := server.StdoutPipe()
	Must(t, err)
	Must(t, server.Start())
	_, err = fmt.Fscanln(stdout, new(string))
	Must(t, err)
	return func() { Must(t, errors.Join(stdin.Close(), server.Wait())) }
}
