//go:build full

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/integration/forgebed"
)

// TestFaults runs under testbed/run.
func TestFaults(t *testing.T) { runArea(t, faultArea, forgebed.New(t)) }

// TestFull runs under testbed/on. It runs the scenarios for every engine, and those in the folder of the engine at hand.
// Where the bed has test hosts, it also runs those of a closed network.
func TestFull(t *testing.T) {
	name := os.Getenv("FR_TEST_ENGINE")
	if name == "" {
		t.Fatal("FR_TEST_ENGINE is not set; `make test-engines` provides it")
	}
	bed := forgebed.New(t)
	params := func(kind string, folders ...string) testscript.Params {
		return testscript.Params{
			Files: scenariosIn(t, "testdata/full", folders...), Cmds: withNetworkCommands(), RequireUniqueNames: true,
			Condition: func(condition string) (bool, error) { return hasTrait(name+" "+kind, condition) },
			Setup: func(env *testscript.Env) error {
				if err := setUp(env, bed); err != nil {
					return err
				}
				useTestHosts(env, kind)
				return useHeavyBed(env)
			},
		}
	}
	testscript.Run(t, params(single, "every", name))
	if os.Getenv("FR_TEST_HOSTS_LOG") == "" {
		return
	}
	for group, scenarios := range map[string]testscript.Params{
		"network":        params(single, "network"),
		"network_single": params(single, "network_both"),
		"network_stack":  params(stack, "network_both"),
	} {
		t.Run(group, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, scenarios)
		})
	}
}

func scenariosIn(t *testing.T, root string, folders ...string) (files []string) {
	for _, folder := range folders {
		found, err := filepath.Glob(filepath.Join(root, folder, "*.txtar"))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, found...)
	}
	return files
}

// useHeavyBed selects the bed's engine and devcontainer mode.
func useHeavyBed(env *testscript.Env) error {
	// The ordinary user gets a copy of this script, since it may not be able to enter the checkout.
	life, err := os.ReadFile("testdata/full/life.sh")
	if err == nil {
		err = write(filepath.Join(env.WorkDir, "life.sh"), string(life))
	}
	if err != nil {
		return err
	}
	client, registry := os.Getenv("FR_TEST_CLIENT"), os.Getenv("FR_TEST_REGISTRY")
	env.Vars = append(env.Vars, "FR_ISOLATION_TARGET=", "CLIENT="+client, "REGISTRY="+registry, "IMAGE="+registry+"/fr/base:1")
	env.Vars = append(env.Vars, strings.Split(os.Getenv("FR_TEST_ENGINE_ENV"), "\n")...)
	if client == "docker" {
		return nil
	}
	return write(filepath.Join(env.Getenv("HOME"), ".config/fr/config.yaml"), "engine: "+client+"\n")
}

// hasTrait answers a scenario's conditions [docker], [podman], [rootless], [single] and [stack].
func hasTrait(traits, trait string) (bool, error) {
	switch trait {
	case "docker", "podman", "rootless", single, stack:
		return strings.Contains(traits, trait), nil
	}
	return false, fmt.Errorf("unknown condition %q", trait)
}
