package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/integration/forgebed"
)

// baseImage is the one that testbed/run builds.
const baseImage = "fr-test-base:1"

// sweepScript removes the containers of the fr home $1, and their networks. Images go with the engine.
const sweepScript = `
for id in $(docker ps -aq --filter "label=fr.home=$1"); do
	projects="$projects $(docker inspect -f '{{index .Config.Labels "com.docker.compose.project"}}' "$id")"
	docker rm -fv "$id"
done
for project in $projects; do docker network ls -q --filter "label=com.docker.compose.project=$project" | xargs -r docker network rm; done
exit 0`

// provided returns a variable that testbed/run sets. Without it the scenario is skipped, or fails if CI=true.
func provided(t testing.TB, name string) string {
	value := os.Getenv(name)
	if value == "" && os.Getenv("CI") == "true" {
		t.Fatalf("%s is not set; `make test` provides it", name)
	} else if value == "" {
		t.Skipf("%s is not set; `make test` provides it", name)
	}
	return value
}

func currentGit(ts *testscript.TestScript, _ []string) {
	shims := filepath.Join(ts.Getenv("WORK"), "shims")
	ts.Check(os.MkdirAll(shims, 0o755))
	ts.Check(os.Symlink(filepath.Join(provided(worldOf(ts).t, "FR_TEST_CURRENT_GIT"), "git"), filepath.Join(shims, "git")))
	ts.Setenv("IMAGE", "fr-test-current:1")
}

func image(ts *testscript.TestScript, args []string) {
	ts.Setenv("IMAGE", provided(worldOf(ts).t, "FR_TEST_"+strings.ToUpper(args[0])+"_IMAGE"))
}

// backgroundScript runs the script $2 where the worktree $1 is mounted in its container.
const backgroundScript = `
id=$(docker ps -q --filter "label=fr.worktree=$1")
dir=$(docker inspect -f "{{range .Mounts}}{{if eq .Source \"$1\"}}{{println .Destination}}{{end}}{{end}}" "$id" | head -n 1)
exec docker exec -w "$dir" "$id" sh -ec "$2"`

func background(ts *testscript.TestScript, args []string) {
	ts.Check(sh(ts, backgroundScript, args...))
}

func engine(ts *testscript.TestScript, _ []string) {
	t, host := worldOf(ts).t, provided(worldOf(ts).t, "FR_TEST_DOCKER_HOST")
	forgebed.Need(t, "docker", "devcontainer")
	ts.Setenv("DOCKER_HOST", host)
	ts.Setenv("FR_ISOLATION_TARGET", "")
	cache := filepath.Join(ts.Getenv("HOME"), ".cache", "fr")
	ts.Defer(func() {
		sweep := exec.Command("sh", "-c", sweepScript, "sh", cache)
		sweep.Env = append(os.Environ(), "DOCKER_HOST="+host)
		if out, err := sweep.CombinedOutput(); err != nil {
			t.Errorf("remove the scenario's containers: %v\n%s", err, out)
		}
	})
}
