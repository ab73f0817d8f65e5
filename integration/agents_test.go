//go:build full

package integration

import (
	"fmt"
	"maps"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/integration/forgebed"
	"fr/integration/modelbed"
	"fr/runner"
)

// agentCommands are those that the scenarios in testdata/harnesses and testdata/cluster have besides the others.
var agentCommands = map[string]command{
	// harness NAME: start the scripted model, and set that harness up for it. $HEADLESS and $RESUME are its arguments before a prompt.
	"harness": plain(1, useHarness),
	// deny-rule PROGRAM: add the user's own rule against running that program.
	"deny-rule": plain(1, denyRule),
	// trust-hooks: trust the hooks that Codex finds in the current folder, as its user would.
	"trust-hooks": plain(0, trustHooks),
	// step SCRIPT N: print what the harness sent back for that step, counted from 1.
	"step": plain(2, stepResult),
	// model-saw SCRIPT: print all text in the last request of that script.
	"model-saw": plain(1, modelSaw),
	// model-keys: print the API key of each request so far. $MODEL_KEY is the one that the harness was given.
	"model-keys": plain(0, func(ts *testscript.TestScript, _ []string) { printText(ts, strings.Join(modelOf(ts).Keys(), "\n")) }),
}

// TestHarnesses runs under testbed/run-harnesses. Each harness runs the scenarios for every harness, those in its own folder, and
// those for `fr run --inside` if it can.
func TestHarnesses(t *testing.T) {
	requireLoopbackOnly(t)
	bed := forgebed.New(t)
	all := maps.Clone(commands)
	maps.Copy(all, agentCommands)
	for _, harness := range modelbed.Harnesses {
		t.Run(harness.Name, func(t *testing.T) {
			t.Parallel()
			folders := []string{"every", harness.Name}
			if slices.Contains([]string{"claude", "codex", "opencode"}, harness.Name) {
				folders = append(folders, "inside")
			}
			testscript.Run(t, testscript.Params{
				Files: scenariosIn(t, "testdata/harnesses", folders...), Cmds: all, RequireUniqueNames: true,
				Condition: func(name string) (bool, error) {
					named, err := harnessNamed(name)
					return named == harness, err
				},
				Setup: func(env *testscript.Env) error {
					env.Setenv("HARNESS", harness.Name)
					env.Values[agentKey{}] = &agent{}
					return setUp(env, bed)
				},
			})
		})
	}
}

// requireLoopbackOnly keeps a harness from reaching its maker's servers.
func requireLoopbackOnly(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range interfaces {
		if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
			t.Fatalf("%s may be a route out; `make test-harnesses` provides a network with only loopback", device.Name)
		}
	}
}

// agent is what one scenario's agent commands share.
type agent struct{ model *modelbed.Server }

type agentKey struct{}

func agentOf(ts *testscript.TestScript) *agent { return ts.Value(agentKey{}).(*agent) }

func modelOf(ts *testscript.TestScript) *modelbed.Server {
	if agentOf(ts).model == nil {
		ts.Fatalf("begin with `harness $HARNESS`")
	}
	return agentOf(ts).model
}

func harnessNamed(name string) (*modelbed.Harness, error) {
	i := slices.IndexFunc(modelbed.Harnesses, func(harness *modelbed.Harness) bool { return harness.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("unknown harness %q", name)
	}
	return modelbed.Harnesses[i], nil
}

func useHarness(ts *testscript.TestScript, args []string) {
	harness, err := harnessNamed(args[0])
	ts.Check(err)
	t := worldOf(ts).t
	installed := provided(t, "FR_TEST_"+strings.ToUpper(harness.Name))
	model := modelbed.Start(harness, ts.Getenv("WORK"), ts.Getenv)
	agentOf(ts).model = model
	ts.Defer(func() {
		if err := model.Close(); err != nil {
			t.Errorf("the scripted model: %v", err)
		}
	})
	settings, err := model.Configure(ts.Getenv("HOME"))
	ts.Check(err)
	for name, value := range settings.Env {
		ts.Setenv(name, value)
	}
	// Behind the shims, and ahead of any copy that the machine has.
	ts.Setenv("PATH", strings.Replace(ts.Getenv("PATH"), binDir, binDir+string(filepath.ListSeparator)+installed, 1))
	// Codex runs each command in a login shell, for which /etc/profile may replace PATH.
	ts.Check(write(filepath.Join(ts.Getenv("HOME"), ".profile"), "PATH="+runner.Quote(ts.Getenv("PATH"))+":$PATH\n"))
	ts.Setenv("SHELL", "/bin/bash")
	// Some take an empty one of these for the current folder.
	for name, folder := range map[string]string{"CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"} {
		ts.Setenv("XDG_"+name+"_HOME", filepath.Join(ts.Getenv("HOME"), folder))
	}
	ts.Setenv("HARNESS", harness.Name)
	ts.Setenv("HEADLESS", settings.Headless)
	ts.Setenv("RESUME", settings.Resume)
	ts.Setenv("MODEL_KEY", modelbed.Key)
}

func denyRule(ts *testscript.TestScript, args []string) {
	arguments, err := modelOf(ts).Deny(ts.Getenv("HOME"), args[0])
	ts.Check(err)
	for _, name := range []string{"HEADLESS", "RESUME"} {
		ts.Setenv(name, strings.TrimSpace(arguments+" "+ts.Getenv(name)))
	}
}

func trustHooks(ts *testscript.TestScript, _ []string) {
	ts.Check(ts.Exec("env", "-0"))
	server := exec.Command("sh", "-c", "exec codex app-server") // the shell finds it on the scenario's PATH
	server.Dir, server.Env = ts.MkAbs("."), strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	ts.Check(modelbed.TrustCodexHooks(server))
}

func stepResult(ts *testscript.TestScript, args []string) {
	number, err := strconv.Atoi(args[1])
	ts.Check(err)
	result, err := modelOf(ts).Result(args[0], number)
	ts.Check(err)
	printText(ts, result)
}

func modelSaw(ts *testscript.TestScript, args []string) {
	text, err := modelOf(ts).Saw(args[0])
	ts.Check(err)
	printText(ts, text)
}

func printText(ts *testscript.TestScript, text string) {
	_, err := fmt.Fprintln(ts.Stdout(), strings.TrimSuffix(text, "\n"))
	ts.Check(err)
}
