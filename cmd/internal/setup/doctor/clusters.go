package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container"
	"fr/cmd/internal/kube"
	"fr/runner"
)

// checkClusters checks kubectl, and each cluster of the operator's settings.
func checkClusters(ctx context.Context, f facts) []Check {
	if len(f.clusters) == 0 {
		return nil
	}
	path, err := runner.Find(kube.Program)
	if err != nil {
		return []Check{fromError(kube.Program, f.containerSeverity(), err, "install kubectl, which the clusters of your settings need")}
	}
	names := slices.Sorted(maps.Keys(f.clusters))
	each := iter.Mapper[string, []Check]{MaxGoroutines: len(names)}.Map(names, func(name *string) (checks []Check) {
		for _, check := range f.checkCluster(ctx, *name) {
			checks = append(checks, check.withSubject(*name))
		}
		return checks
	})
	return append([]Check{passed(kube.Program, "%s", path)}, slices.Concat(each...)...)
}

func (f facts) checkCluster(ctx context.Context, cluster string) []Check {
	const name = "cluster"
	severity, settings := f.containerSeverity(), config.SettingsPath(f.Home)
	place, err := container.FindCluster(ctx, f.Home, cluster)
	if err != nil {
		return []Check{fromError(name, severity, err, "correct "+settings)}
	}
	client := kube.At(place)
	denied, err := client.Denied(ctx)
	if err != nil {
		return []Check{fromError(name, severity, err, "make `"+client.CommandLine("auth", "whoami")+"` work")}
	}
	if exists, err := client.HasNamespace(ctx); !exists && err == nil { // few may read that
		return []Check{{Name: name, Status: severity, Detail: "it has no namespace " + place.Namespace,
			Fix: "create that, or correct `namespace` in " + settings}}
	}
	permissions := passed("permissions", "all that fr needs")
	if len(denied) > 0 {
		var missing []string
		for _, rule := range denied {
			missing = append(missing, rule.String())
		}
		permissions.Status, permissions.Detail = severity, "you may not "+strings.Join(missing, ", ")
		permissions.Fix = fmt.Sprintf("ask for the role of fr's docs/examples/kubernetes-role.yaml in the namespace %s", place.Namespace)
	}
	return []Check{
		passed(name, "%s, namespace %s", place.Server, place.Namespace), permissions,
		f.checkStorage(ctx, client, f.clusters[cluster].StorageClass),
	}
}

// checkStorage checks the storage class that is wanted, or the default one if that is "".
func (f facts) checkStorage(ctx context.Context, client kube.Client, wanted string) Check {
	const name = "storage"
	classes, byDefault, err := client.StorageClasses(ctx)
	fix := "have the cluster's administrator add a storage class"
	if len(classes) > 0 {
		fix = fmt.Sprintf("set `storage_class` in %s to one of %s", config.SettingsPath(f.Home), strings.Join(classes, ", "))
	}
	switch {
	case kube.IsRefusal(err):
		return Check{Name: name, Status: Skipped, Detail: "unknown, since you may not list the storage classes"}
	case err != nil:
		return fromError(name, Warning, err, "run this again")
	case wanted == "" && byDefault == "": // a volume that was made by hand needs no class
		return Check{Name: name, Status: Warning, Detail: "there is no default storage class", Fix: fix}
	case wanted != "" && !slices.Contains(classes, wanted):
		return Check{Name: name, Status: f.containerSeverity(), Detail: "there is no storage class " + wanted, Fix: fix}
	}
	return passed(name, "class %s", cmp.Or(wanted, byDefault+" (the default)"))
}
