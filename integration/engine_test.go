package integration

import (
	"os"
	"os/exec"
	"path/filepath"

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

func engine(ts *testscript.TestScript, _ []string) {
	t, host := worldOf(ts).t, os.Getenv("FR_TEST_DOCKER_HOST")
	if host == "" && os.Getenv("CI") == "true" {
		t.Fatal("there is no test engine; `make test` starts one")
	} else if host == "" {
		t.Skip("there is no test engine; `make test` starts one")
	}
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
