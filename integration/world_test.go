package integration

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/integration/forgebed"
)

// world is what one scenario's commands share.
type world struct {
	t    testing.TB
	bed  *forgebed.Bed
	site *forgebed.Site
	repo *forgebed.Repo
}

// noEngine is an address at which nothing can listen.
const noEngine = "unix:///dev/null/no-engine"

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

const gitConfig = `[user]
name = Ada
email = ada@example.com
[init]
defaultBranch = main
[advice]
detachedHead = false
[core]
fsync = none
[protocol "file"]
allow = always
`

// setUp gives a scenario a private home, host mode, and a Docker address at which nothing listens.
func setUp(env *testscript.Env, bed *forgebed.Bed) error {
	t, ok := env.T().(testing.TB)
	if !ok {
		return errors.New("testscript does not hand out the test")
	}
	env.Values[worldKey{}] = &world{t: t, bed: bed}
	testbed, err := filepath.Abs("testbed")
	if err != nil {
		return err
	}
	home := filepath.Join(env.WorkDir, "home")
	env.Vars = append(env.Vars, forgebed.Env(home)...)
	env.Vars = append(env.Vars,
		"HOME="+home, "WORKTREES="+filepath.Join(home, ".cache/fr/worktrees"),
		"PATH="+strings.Join([]string{filepath.Join(env.WorkDir, "shims"), binDir, os.Getenv("PATH")}, ":"),
		"GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C", "FR_NO_AUTO_GC=1", "FR_ISOLATION_TARGET=worktree",
		"DOCKER_HOST="+noEngine, "IMAGE="+baseImage, "TESTBED="+testbed,
	)
	me, err := user.Current()
	if err != nil {
		return err
	}
	return errors.Join(
		write(filepath.Join(home, ".gitconfig"), gitConfig),
		quietDevcontainer(env.Getenv("TMPDIR"), me.Username),
	)
}

// quietDevcontainer keeps the CLI from looking up its control manifest online: one dated ahead stays fresh.
func quietDevcontainer(tmp, username string) error {
	path, ahead := filepath.Join(tmp, "devcontainercli-"+username, "control-manifest.json"), time.Now().AddDate(1, 0, 0)
	return errors.Join(write(path, `{"disallowedFeatures":[],"featureAdvisories":[]}`), os.Chtimes(path, ahead, ahead))
}

func write(path, content string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}
