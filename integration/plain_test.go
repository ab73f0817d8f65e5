package integration

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// observeScript prints a command's user, folder and variables. It leaves out those that differ between any two containers or
// shells, and fr's own settings for git.
const observeScript = `id; pwd; env | grep -v -E '^(HOSTNAME|SHLVL|_|OLDPWD|PWD|FR_[A-Z_0-9]*|GIT_CONFIG_[A-Z_0-9]*)=' | sort; echo ---
`

// removePlainScript removes what the devcontainer CLI made for the folder $1, with the Compose project $2.
const removePlainScript = `
for label in "devcontainer.local_folder=$1" "com.docker.compose.project=$2"; do
	docker ps -aq --filter "label=$label" | xargs -r docker rm -fv
done
docker network ls -q --filter "label=com.docker.compose.project=$2" | xargs -r docker network rm`

// plainBuilds lets one plain CLI build at a time. Without BuildKit, two would pass their features through the same image.
var plainBuilds sync.Mutex

// sameAsPlain starts the current repository's profile with the devcontainer CLI alone, and then in the workspaces a and b at
// once. A script must print the same in all three, apart from the checkout's path on the host, which is shown as CHECKOUT.
// Afterwards stdout is what it printed. A second argument names the folder of the checkout that is the profile's workspaceFolder.
func sameAsPlain(ts *testscript.TestScript, args []string) {
	base, script := ts.MkAbs("."), observeScript+args[0]
	project := fmt.Sprintf("plain-%.6x", sha256.Sum256([]byte(base)))
	plain := func(verb string, args ...string) {
		command := []string{"COMPOSE_PROJECT_NAME=" + project, "devcontainer", verb, "--workspace-folder=."}
		expectExit(ts, 0, "env", append(command, args...)...)
	}
	ts.Defer(func() {
		if err := sh(ts, removePlainScript, base, project); err != nil {
			worldOf(ts).t.Errorf("remove the plain CLI's containers: %v", err)
		}
	})
	func() {
		plainBuilds.Lock()
		defer plainBuilds.Unlock()
		plain("up")
	}()
	plain("exec", "sh", "-ec", script)
	want := strings.ReplaceAll(ts.ReadFile("stdout"), base, "CHECKOUT")

	ts.Check(sh(ts, `fr isolation up --branch a & status=0; fr isolation up --branch b || status=$?; wait $!; exit $status`))
	for _, branch := range []string{"a", "b"} {
		worktree := filepath.Join(ts.Getenv("WORKTREES"), filepath.Base(base), branch)
		ts.Check(sh(ts, `cd "$1" && fr isolation exec -- sh -ec "$2"`, filepath.Join(append([]string{worktree}, args[1:]...)...), script))
		got := strings.ReplaceAll(ts.ReadFile("stdout"), worktree, "CHECKOUT")
		if got != want {
			ts.Fatalf("workspace %s differs from the plain CLI, which printed:\n%s", branch, want)
		}
	}
	ts.Check(sh(ts, `printf %s "$1"`, want))
}
