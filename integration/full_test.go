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
func TestFull(t *testing.T) {
	name := os.Getenv("FR_TEST_ENGINE")
	if name == "" {
		t.Fatal("FR_TEST_ENGINE is not set; `make test-engines` provides it")
	}
	bed := forgebed.New(t)
	testscript.Run(t, testscript.Params{
		Files: scenariosIn(t, "testdata/full", "every", name), Cmds: commands, RequireUniqueNames: true,
		Condition: func(condition string) (bool, error) { return hasTrait(name, condition) },
		Setup: func(env *testscript.Env) error {
			if err := setUp(env, bed); err != nil {
				return err
			}
			return useHeavyBed(env)
		},
	})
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

// hasTrait answers a scenario's conditions [docker], [podman] and [rootless].
func hasTrait(engine, trait string) (bool, error) {
	switch trait {
	case "docker", "podman", "rootless":
		return strings.Contains(engine, trait), nil
	}
	return false, fmt.Errorf("unknown condition %q", trait)
}
