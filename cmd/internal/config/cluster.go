package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/state"
)

// Cluster is a Kubernetes cluster on which workspaces may be made.
type Cluster struct {
	// Context is kubectl's name for it. Namespace is "" for the context's own.
	Context   string `yaml:"context"`
	Namespace string `yaml:"namespace"`
	// Registry starts the names under which built images are pushed.
	Registry     string    `yaml:"registry"`
	StorageClass string    `yaml:"storage_class"`
	Resources    Resources `yaml:"resources"`
}

// Resources is what each workspace gets, in Kubernetes' quantities. CPU and Memory are short for requests.
type Resources struct {
	CPU      string            `yaml:"cpu"`
	Memory   string            `yaml:"memory"`
	Storage  string            `yaml:"storage"`
	Requests map[string]string `yaml:"requests"`
	Limits   map[string]string `yaml:"limits"`
}

// Cluster returns the settings of the cluster with that name.
func (s Settings) Cluster(home state.Home, name string) (Cluster, error) {
	cluster, known := s.Clusters[name]
	switch {
	case !known && len(s.Clusters) > 0:
		return cluster, refusal.New(refusal.NoCluster, "%s has no cluster %s", SettingsPath(home), name).
			Then("add it there, or choose one of %s", strings.Join(slices.Sorted(maps.Keys(s.Clusters)), ", "))
	case !known:
		return cluster, refusal.New(refusal.NoCluster, "%s has no cluster %s", SettingsPath(home), name).
			Then("add `clusters: {%s: {context: CONTEXT}}` there, with a name from `kubectl config get-contexts`", name)
	case cluster.Context == "":
		return cluster, refusal.New(refusal.NoCluster, "the cluster %s in %s has no context", name, SettingsPath(home)).
			Then("add `context:`, with a name from `kubectl config get-contexts`")
	}
	if wrong := cluster.Resources.unreadable(); len(wrong) > 0 {
		return cluster, refusal.New(refusal.NoCluster, "the cluster %s in %s has resources that are not Kubernetes quantities:",
			name, SettingsPath(home)).Listing(wrong...).Then("write them like 2 or 500m for a CPU, and like 512Mi or 4Gi for a size")
	}
	return cluster, nil
}

// unreadable returns the values that the cluster would refuse without naming them.
func (r Resources) unreadable() (wrong []string) {
	quantity := regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$`)
	for _, group := range []map[string]string{{"cpu": r.CPU, "memory": r.Memory, "storage": r.Storage}, r.Requests, r.Limits} {
		for _, key := range slices.Sorted(maps.Keys(group)) {
			if group[key] != "" && !quantity.MatchString(group[key]) {
				wrong = append(wrong, key+": "+group[key])
			}
		}
	}
	return wrong
}
