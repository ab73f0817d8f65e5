package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/runner"
)

// faultShim numbers the calls that fr itself makes, and does $FAULT at call $FAULT_AT. A script whose rounds are slow sets $ONLY_WRITES,
// which leaves out the calls that only ask Docker or the cluster something.
const faultShim = `[ "$PPID" = "$VICTIM" ] || exec %[1]s "$@"
[ -z "$ONLY_WRITES" ] || case "${0##*/} $* " in
	docker*" inspect "* | docker*" ps "* | docker*" ls "* | docker*" info "* | docker*" version "*) exec %[1]s "$@" ;;
	"kubectl get "* | "kubectl config "*) exec %[1]s "$@" ;;
esac
n=1; until mkdir "$CALLS/$n" 2>/dev/null; do n=$((n + 1)); done
echo $$ >"$CALLS/$n/pid"
[ $n = "$FAULT_AT" ] && echo "$0 $*" >"$CALLS/fired" && case $FAULT in
	fail) echo injected fault >&2; exit 97 ;;
	kill-before) kill -9 $VICTIM; exit 1 ;;
	kill-after) %[1]s "$@" >/dev/null 2>&1; kill -9 $VICTIM; exit 1 ;;
esac
exec %[1]s "$@"`

// runWithFault returns once every child of the killed fr has ended too.
const runWithFault = `export FAULT=$1 FAULT_AT=$2 CALLS=$WORK/calls; rm -rf "$CALLS"; mkdir "$CALLS"
status=0; PATH=$WORK/faulty:$PATH sh -c 'export VICTIM=$$; exec fr '"$3" || status=$?
for pid in $(cat "$CALLS"/*/pid 2>/dev/null); do
	while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.02; done
done
cat "$CALLS/fired" 2>/dev/null || test $status = 0
case $status in 0 | 2 | 137) ;; *) exit $status ;; esac`

// eachFault breaks each call that fr makes to some programs, in each way, in turn:
//
//	each-fault PROGRAMS FAULTS SETUP 'FR ARGUMENTS' CHECK [MEANWHILE]
//
// After SETUP and the broken run, the same command must succeed, and then CHECK.
// MEANWHILE must succeed right after the broken run.
// The scripts get a name that is new in each round as $ROUND.
func eachFault(ts *testscript.TestScript, args []string) {
	programs, faults, setUp, command, check := strings.Fields(args[0]), strings.Fields(args[1]), args[2], args[3], args[4]
	dir := filepath.Join(ts.Getenv("WORK"), "faulty")
	ts.Check(os.RemoveAll(dir))
	for _, name := range programs {
		program, err := exec.LookPath(name)
		ts.Check(err)
		writeProgram(ts, filepath.Join(dir, name), fmt.Sprintf(faultShim, runner.Quote(program)))
	}
	for _, fault := range faults {
		for call, fired := 1, true; fired; call++ {
			ts.Setenv("ROUND", fmt.Sprint(fault, "-", call))
			ts.Logf("== %s at call %d", fault, call)
			ts.Check(sh(ts, setUp))
			ts.Check(sh(ts, runWithFault, fault, fmt.Sprint(call), command))
			if strings.Contains(ts.ReadFile("stderr"), "\ngoroutine ") {
				ts.Fatalf("fr crashed")
			}
			if len(args) > 5 {
				ts.Check(sh(ts, args[5]))
			}
			_, err := os.Stat(filepath.Join(ts.Getenv("WORK"), "calls", "fired"))
			if fired = err == nil; fired {
				ts.Check(sh(ts, "fr "+command))
			} else if call == 1 {
				ts.Fatalf("fr never called %s", args[0])
			}
			ts.Check(sh(ts, check))
		}
	}
}
