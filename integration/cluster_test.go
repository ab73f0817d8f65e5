//go:build full

package integration

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"fr/integration/clusterbed"
	"fr/integration/forgebed"
)

// clusterCommands are those that the scenarios in testdata/cluster have besides the others.
var clusterCommands = map[string]command{
	// account NAME: add a service account that has no role yet, and a context of that name with its token.
	"account": plain(1, func(ts *testscript.TestScript, args []string) { ts.Check(clusterOf(ts).space.AddAccount(args[0])) }),
	// settings [FIELD...]: give fr the cluster far, with the context bed and those fields, such as `context: other`.
	"settings": plain(0, clusterSettings),
	// pod SCRIPT: run a script in the worktree of the one pod, behind fr's back.
	"pod": plain(1, func(ts *testscript.TestScript, args []string) {
		ts.Check(sh(ts, `pod=$(kubectl --context bed get pod -o name)
			kubectl --context bed exec -c workspace "$pod" -- sh -ec "cd /workspaces/app; $1"`, args[0]))
	}),
	// relay start CONTEXT: add a context that goes through a new relay. The other forms are about the latest relay.
	// relay cut: drop its connections, and refuse new ones.
	// relay cut-after BYTES: cut once that many more bytes have passed, in both directions together.
	// relay mend: undo either.
	// relay delay DURATION: add that time to each round trip.
	// relay traffic: print the bytes sent, the bytes received and the connections made since this was last asked.
	"relay": plain(1, relayCommand),
}

// cluster is one scenario's part of the cluster.
type cluster struct {
	space *clusterbed.Space
	relay *clusterbed.Relay
}

type clusterKey struct{}

func clusterOf(ts *testscript.TestScript) *cluster { return ts.Value(clusterKey{}).(*cluster) }

// TestCluster runs under testbed/run-cluster.
func TestCluster(t *testing.T) {
	t.Parallel()
	bed := forgebed.New(t)
	all := maps.Clone(commands)
	maps.Copy(all, clusterCommands)
	maps.Copy(all, agentCommands)
	testscript.Run(t, testscript.Params{
		Dir: clusterArea, Cmds: all, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			if err := setUp(env, bed); err != nil {
				return err
			}
			return useCluster(env)
		},
	})
}

// TestClusterSoak is TestSoak with one branch on the host, and one in a pod.
func TestClusterSoak(t *testing.T) {
	t.Parallel()
	s := newSoak(t)
	space, err := clusterbed.NewSpace(filepath.Join(s.root, "kube"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = space.Close() })
	s.branches, s.cluster, s.env = []string{"a", "boxed"}, "far", append(s.env, "KUBECONFIG="+space.Kubeconfig)
	s.sh(`mkdir -p ~/.config/fr; echo 'clusters: {far: {context: bed}}' >~/.config/fr/config.yaml
		echo '{"image": "` + baseImage + `"}' >.devcontainer.json; git commit -qm pod .devcontainer.json; git push -q origin main`)
	s.run(fromEnv(t, "FR_SOAK_OPERATIONS", 120))
	if left := s.sh(`kubectl get statefulset,pod,pvc,secret -o name`); left != "" {
		t.Errorf("left on the cluster:\n%s", left)
	}
}

// useCluster selects devcontainer mode, and gives the scenario a namespace. It has no engine until it says `engine`.
func useCluster(env *testscript.Env) error {
	space, err := clusterbed.NewSpace(filepath.Join(env.Getenv("HOME"), ".kube"))
	if err != nil {
		return err
	}
	env.Defer(func() {
		if err := space.Close(); err != nil {
			env.T().(testing.TB).Error(err)
		}
	})
	env.Values[clusterKey{}], env.Values[agentKey{}] = &cluster{space: space}, &agent{}
	env.Vars = append(env.Vars, "FR_ISOLATION_TARGET=", "KUBECONFIG="+space.Kubeconfig, "NAMESPACE="+space.Namespace,
		"REGISTRY="+os.Getenv("FR_TEST_CLUSTER_REGISTRY"), "HOST_ADDRESS="+os.Getenv("FR_TEST_CLUSTER_HOST"))
	return nil
}

func clusterSettings(ts *testscript.TestScript, fields []string) {
	if !slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(field, "context:") }) {
		fields = append(fields, "context: bed")
	}
	file := filepath.Join(ts.Getenv("HOME"), ".config/fr/config.yaml")
	ts.Check(os.MkdirAll(filepath.Dir(file), 0o700))
	ts.Check(os.WriteFile(file, []byte("clusters: {far: {"+strings.Join(fields, ", ")+"}}\n"), 0o600))
}

func relayCommand(ts *testscript.TestScript, args []string) {
	c := clusterOf(ts)
	is := func(form string, count int) bool { return args[0] == form && len(args) == 1+count }
	switch {
	case is("start", 1):
		relay, err := c.space.AddRelay(args[1])
		ts.Check(err)
		c.relay = relay
	case c.relay == nil:
		ts.Fatalf("`relay start CONTEXT` must come first")
	case is("cut", 0):
		c.relay.Cut()
	case is("cut-after", 1):
		bytes, err := strconv.ParseUint(args[1], 10, 31)
		ts.Check(err)
		c.relay.CutAfter(int(bytes))
	case is("mend", 0):
		ts.Check(c.relay.Mend())
	case is("delay", 1):
		roundTrip, err := time.ParseDuration(args[1])
		ts.Check(err)
		c.relay.Delay(roundTrip)
	case is("traffic", 0):
		traffic := c.relay.TakeTraffic()
		_, err := fmt.Fprintln(ts.Stdout(), traffic.Sent, traffic.Received, traffic.Connections)
		ts.Check(err)
	default:
		ts.Fatalf("relay has no such form; see cluster_test.go")
	}
}
