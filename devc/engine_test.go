package devc_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fr/devc"
	"fr/integration/testrepo"
	"fr/runner"
)

// recorder logs its name and its first two arguments. For `exec` it also prints the launcher's start line.
const recorder = `#!/bin/sh
echo "${0##*/} $1 $2" >>"$FR_TEST_CALLS"
case $1 in
compose) [ -z "$FR_TEST_NO_PLUGIN" ] ;;
exec) printf '%s\n' "$*" | sed -n 's/.*echo \(fr-exec-[A-Z0-9]*\) .*/\1 1/p' >&2 ;;
esac
`

// fakeCLI calls the programs that it is given for docker and Compose, as the devcontainer CLI does.
const fakeCLI = `#!/bin/sh
set -e
[ "$4 $6" = "--docker-path --docker-compose-path" ]
"$5" ps --all
"$5" compose version
"$7" version --short
echo '{"containerId": "id"}'
`

// installRecorders puts recording scripts ahead of any real tool in PATH, and returns their folder and a function that reads their log.
func installRecorders(t *testing.T) (dir string, calls func() []string) {
	t.Helper()
	dir = t.TempDir()
	for _, name := range []string{"docker", "docker-compose", "other", "other-compose"} {
		testrepo.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(recorder), 0o700))
	}
	testrepo.Must(t, os.WriteFile(filepath.Join(dir, "devcontainer"), []byte(fakeCLI), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("FR_TEST_CALLS", filepath.Join(dir, "calls"))
	return dir, func() []string {
		log, err := os.ReadFile(filepath.Join(dir, "calls"))
		testrepo.Must(t, err)
		return strings.Split(strings.TrimSpace(string(log)), "\n")
	}
}

// engineUses holds each way to reach an engine, and the calls that it must make, without the client's name.
var engineUses = map[string]struct {
	use   func(t *testing.T, engine devc.Engine) error
	calls []string
}{
	"queries": {func(t *testing.T, engine devc.Engine) error {
		_, versionErr := engine.Version(t.Context())
		_, listErr := engine.Containers(t.Context(), devc.Label{Key: "a", Value: "b"})
		return errors.Join(versionErr, listErr)
	}, []string{" version --format", " ps --all"}},

	"changes": {func(t *testing.T, engine devc.Engine) error {
		return errors.Join(engine.Stop(t.Context(), "id"), engine.Pull(t.Context(), "image", io.Discard))
	}, []string{" stop id", " pull --"}},

	"Login.Script": {func(t *testing.T, engine devc.Engine) error {
		_, err := devc.Login{Engine: engine, Container: "id", User: "root"}.Script(t.Context(), "true")
		return err
	}, []string{" exec --interactive"}},

	"Exec": {func(t *testing.T, engine devc.Engine) error {
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		testrepo.Must(t, err)
		defer null.Close()
		login := devc.Login{Engine: engine, Container: "id", User: "root"}
		exec := devc.Exec{Login: login, Dir: "/", Args: []string{"true"}, Stdin: null, Stdout: null, Stderr: null}
		_, runErr := exec.Run(t.Context())
		_, captureErr := exec.Capture(t.Context())
		return errors.Join(runErr, captureErr)
	}, []string{" exec --user", " exec --user"}},

	"the Compose plugin": {buildWithCompose, []string{" compose version", " compose --file"}},

	"standalone Compose": {func(t *testing.T, engine devc.Engine) error {
		t.Setenv("FR_TEST_NO_PLUGIN", "1")
		return buildWithCompose(t, engine)
	}, []string{" compose version", "-compose version --short", "-compose --file compose.json"}},

	"the devcontainer CLI": {func(t *testing.T, engine devc.Engine) error {
		cli := devc.CLI{Engine: engine, Scratch: t.TempDir(), Env: runner.Inherited(), Log: io.Discard}
		_, err := devc.Lifecycle{CLI: cli, WorkspaceFolder: t.TempDir()}.Create(t.Context())
		return err
	}, []string{" ps --all", " compose version", "-compose version --short"}},
}

func buildWithCompose(t *testing.T, engine devc.Engine) error {
	compose, err := engine.FindCompose(t.Context())
	if err != nil {
		return err
	}
	return compose.Build(t.Context(), "compose.json", "project", "app", false, io.Discard)
}

func TestEveryCallGoesToTheEnginesClient(t *testing.T) {
	for _, client := range []struct{ name, client, program string }{
		{"the zero Engine", "", "docker"},
		{"a name", "other", "other"},
		{"a path", "DIR/other", "other"},
	} {
		for name, c := range engineUses {
			t.Run(client.name+"/"+name, func(t *testing.T) {
				dir, calls := installRecorders(t)
				testrepo.Must(t, c.use(t, devc.Engine{Client: strings.Replace(client.client, "DIR", dir, 1)}))
				var want []string
				for _, call := range c.calls {
					want = append(want, client.program+call)
				}
				if got := calls(); !slices.Equal(got, want) {
					t.Errorf("the calls were %q, want %q", got, want)
				}
			})
		}
	}
}
