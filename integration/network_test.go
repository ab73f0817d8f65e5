//go:build full

package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// These are the kinds of profile with which each scenario of testdata/full/network_both runs.
const (
	single = "single"
	stack  = "stack"
)

// hostsImage is the one that testbed/hosts.sh imports. Its command is an echo on port 9000.
const hostsImage = "fr-test-network:1"

const stackFile = `services:
  app:
    image: ` + hostsImage + `
    volumes: ["../..:/workspaces/app"]
    # ports: ["9000:9000/udp"]
    depends_on: [db]
  db:
    image: ` + hostsImage + `
    command: netbed echo db 9000
    # ports: ["9000"]
`

func useTestHosts(env *testscript.Env, kind string) {
	env.Vars = append(env.Vars, "KIND="+kind,
		"HEARD="+os.Getenv("FR_TEST_HOSTS_LOG"), "NETBED="+os.Getenv("FR_TEST_NETBED"), "NODE="+os.Getenv("FR_TEST_NODE"),
		"PYTHON="+os.Getenv("FR_TEST_FLASK"))
}

func withNetworkCommands() map[string]command {
	all := maps.Clone(commands)
	maps.Copy(all, map[string]command{
		// profile [-ports] NAME [MEMBER...]: before `unprivileged`, write a profile of the scenario's kind in $WORK/app, with these further
		// members of devcontainer.json. A stack also has the service db, with another echo. -ports publishes the echoes.
		"profile": plain(1, writeProfile),
		// answers BRANCH TAG FILE: try the target that begins each line of $WORK/FILE from that workspace. The rest is its answer.
		"answers": plain(3, answers),
		// misses BRANCH TAG FILE: none of those targets answers.
		"misses": plain(3, func(ts *testscript.TestScript, args []string) { tryTargets(ts, "miss", args) }),
		// refused CODE ARG...: run fr, which must refuse with that code. Its message is in stderr.
		"refused": plain(2, refused),
		// containers [FILTER...]: print the sorted roles of the scenario's containers that match `docker ps` filters, on one line.
		"containers": plain(0, func(ts *testscript.TestScript, args []string) { ts.Check(sh(ts, containersScript, args...)) }),
	})
	return all
}

const containersScript = `
for filter; do filters="$filters --filter $filter"; done
roles=$($CLIENT ps -a --filter "label=fr.home=$HOME/.cache/fr" $filters --format '{{.Label "fr.role"}}')
printf %s "$roles" | sort | xargs -r`

func writeProfile(ts *testscript.TestScript, args []string) {
	own, services, ports := `"image": "`+hostsImage+`", "overrideCommand": false`, stackFile, `, "appPort": ["9000:9000/udp"]`
	if ts.Getenv("KIND") == stack {
		own, ports = `"dockerComposeFile": "compose.yaml", "service": "app", "workspaceFolder": "/workspaces/app"`, ""
	}
	if args[0] == "-ports" {
		own, services, args = own+ports+`, "forwardPorts": [9000]`, strings.ReplaceAll(services, "# ports", "ports"), args[1:]
	}
	folder := filepath.Join(ts.Getenv("WORK"), "app/.devcontainer", args[0])
	ts.Check(write(filepath.Join(folder, "devcontainer.json"), "{"+strings.Join(append([]string{own}, args[1:]...), ", ")+"}\n"))
	if ts.Getenv("KIND") == stack {
		ts.Check(write(filepath.Join(folder, "compose.yaml"), services))
	}
}

// tryTargets returns the lines of the file, without its comments.
func tryTargets(ts *testscript.TestScript, task string, args []string) (lines string) {
	call := []string{"exec", "--branch", args[0], "--", "netbed", task, args[1]}
	for line := range strings.Lines(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), args[2]))) {
		if fields := strings.Fields(os.Expand(line, ts.Getenv)); len(fields) > 0 && fields[0] != "#" {
			call, lines = append(call, fields[0]), lines+fmt.Sprintln(strings.Join(fields, " "))
		}
	}
	expectExit(ts, 0, "fr", call...)
	return lines
}

func answers(ts *testscript.TestScript, args []string) {
	if want := tryTargets(ts, "reach", args); ts.ReadFile("stdout") != want {
		ts.Fatalf("the answers should have been:\n%s", want)
	}
}

func refused(ts *testscript.TestScript, args []string) {
	expectExit(ts, 2, "fr", append(args[1:], "--format", "json")...)
	var refusal struct{ Code string }
	if ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &refusal)); refusal.Code != args[0] {
		ts.Fatalf("the code is %q, want %q", refusal.Code, args[0])
	}
}
