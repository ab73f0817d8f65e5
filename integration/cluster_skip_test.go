package integration

import "github.com/rogpeppe/go-internal/testscript"

func init() {
	// cluster: begins each scenario in testdata/cluster. TestScenarios finds those too, and must leave them to TestCluster.
	commands["cluster"] = plain(0, func(ts *testscript.TestScript, _ []string) {
		if ts.Getenv("NAMESPACE") == "" {
			worldOf(ts).t.Skip("`make test-cluster` runs this scenario")
		}
	})
}
