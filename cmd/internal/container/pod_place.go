package container

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/runner"
	"fr/state"
)

// This file chooses where a pod is, and checks that it is still there.

// checkSameCluster fails if the context now leads elsewhere. What is missing there proves nothing.
func (p Pod) checkSameCluster(ctx context.Context) error {
	now, err := p.client().Place(ctx)
	if err == nil && now.Server != p.place.Server {
		return refusal.New(refusal.ClusterUnreachable, "the context %s leads to %s, but the pod of %s was made at %s",
			p.place.Context, now.Server, p.container.Owner.Name(), p.place.Server).
			Then("point that context there again; if the cluster itself has moved, correct the address in %s", p.recordFile())
	}
	return err
}

func (p Pod) recordFile() string {
	record, _ := p.container.Project.Store.Find(p.container.Branch) // its caller has just read it
	return p.container.Project.Store.Path(record.Slug)
}

// homeLabel is the value by which the objects of an fr home are listed.
func homeLabel(home state.Home) string { return state.Digest(home.Cache)[:12] }

// NewPlace returns the place for a new workspace on a cluster of the operator's settings. Its objects get a name that no other has, even
// that of another machine.
func NewPlace(ctx context.Context, home state.Home, name, branch string) (state.Cluster, error) {
	place, err := FindCluster(ctx, home, name)
	place.Object = fmt.Sprintf("%s-%s", nameAfter(branch), strings.ToLower(rand.Text()[:8]))
	return place, err
}

// FindCluster returns where a cluster of the operator's settings is now. It does not contact it.
func FindCluster(ctx context.Context, home state.Home, name string) (state.Cluster, error) {
	_, cluster, err := clusterNamed(home, name)
	if err != nil {
		return state.Cluster{}, err
	}
	place, err := kube.Resolve(ctx, cluster.Context, cluster.Namespace)
	if _, failed := errors.AsType[*runner.Failure](err); failed {
		return place, refusal.New(refusal.NoCluster, "kubectl can't use the context %s of the cluster %s", cluster.Context, name).
			Because(err).
			Then("correct %s; `kubectl config get-contexts` lists the contexts", config.SettingsPath(home))
	}
	place.Name = name
	return place, err
}

// prepareObjects comes before a new pod's objects are applied, and after the old pod has gone.
func (p Pod) prepareObjects(ctx context.Context, old containerState) error {
	if err := p.note().Keep(p.container.Project.Home); err != nil || old.Pod == nil || old.Pod.Volume != "" {
		return err
	}
	return p.client().DeleteUnboundClaim(ctx, p.place.Object)
}

func clusterNamed(home state.Home, name string) (settings config.Settings, cluster config.Cluster, err error) {
	if settings, err = config.LoadSettings(home); err == nil {
		cluster, err = settings.Cluster(home, name)
	}
	return settings, cluster, err
}

// Check refuses, before anything is made, a profile that can't be a pod, or a cluster that does not answer.
func (p Pod) Check(ctx context.Context, chosen profile.Profile) error {
	project := p.container.Project
	settings, cluster, err := clusterNamed(project.Home, p.place.Name)
	if err != nil {
		return err
	}
	root, err := project.Root(ctx)
	if err == nil {
		err = checkForCluster(chosen, p.place.Name, cluster, settings.For(root))
	}
	if err == nil && needsBuild(chosen) {
		err = Available(ctx, project.Operator)
	}
	if err == nil {
		_, err = p.client().Existing(ctx, p.place.Object, kube.Set, kube.Claim, kube.Secret, kube.Pod)
	}
	return p.explain(err)
}
