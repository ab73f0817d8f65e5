package workspace

import (
	"cmp"
	"context"
	"io"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/ports"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/state"
)

// podMode is devcontainer mode with the container on a Kubernetes cluster.
type podMode struct{ containerMode }

func (w Workspace) isOnCluster() bool { return w.Record.Cluster != nil }

// ClusterName is that of the cluster which has the workspace's container, or "".
func (w Workspace) ClusterName() string { return cmp.Or(w.Record.Cluster, &state.Cluster{}).Name }

func (w Workspace) pod() container.Pod { return w.container().OnCluster(*w.Record.Cluster) }

// checkCluster refuses a request that does not fit a pod, or an existing workspace's place. record is the zero value for a new workspace.
func (r Request) checkCluster(p *repo.Project, record state.Record) error {
	switch w := (Workspace{Project: p, Record: record}); {
	case r.CloseNetwork && (r.Cluster != "" || record.Cluster != nil):
		return refusal.New(refusal.NotOnCluster, "--inside needs a closed network, which fr can't give a pod").
			Then("leave out --inside, or use a workspace on this machine")
	case r.Cluster == "" || r.Cluster == w.ClusterName():
		return nil
	case record.Branch != "":
		is := "on this machine"
		if w.isOnCluster() {
			is = "on the cluster " + w.ClusterName()
		}
		return refusal.New(refusal.Mismatch, "the workspace of %s is %s, not on the cluster %s", record.Branch, is, r.Cluster).
			Then("leave out --cluster; to move it, finish the work, then run `%s` and `%s`",
				w.CommandLine("down"), w.CommandLine("up", "--cluster", r.Cluster))
	}
	if mode, err := ModeForNew(p); err == nil && !mode.HasContainer() {
		return refusal.New(refusal.WrongMode, "--cluster needs devcontainer mode, and this is the %s mode", mode).
			Then("leave out --cluster, or unset %s", ModeVariable)
	}
	return nil
}

func (m podMode) create(ctx context.Context, request Request) error {
	p := m.Project
	place, err := container.NewPlace(ctx, p.Home, request.Cluster, request.Branch)
	if err != nil {
		return err
	}
	m.Record.Branch, m.Record.Cluster = request.Branch, &place
	return m.createWorktree(ctx, request, state.ModeDevcontainer, func(plan branch.Plan) (string, error) {
		chosen, err := m.profileFor(ctx, request, plan)
		if err != nil {
			return "", err
		}
		return chosen.Name, container.Container{Project: p, Owner: containerOwner{*m.Workspace}}.OnCluster(place).Check(ctx, chosen)
	})
}

// editorCommand opens the worktree, since that is where the files are edited.
func (m podMode) editorCommand(ctx context.Context, editor string, start bool) ([]string, error) {
	return hostMode{m.ownedWorktree}.editorCommand(ctx, editor, start)
}

func (m podMode) inspect(ctx context.Context, status *Status, inventory *container.Inventory) {
	place := *m.Record.Cluster
	status.Engine, status.ContainerName = kube.Program, kube.PodName(place.Object)
	if m.CheckOwner() != nil {
		status.Container = ContainerForeign
		return
	}
	switch set, err := inventory.SetAt(ctx, place); {
	case err != nil:
		m.Project.Log.Tracef("%v", err)
		status.Container = ContainerUnknownToCluster
	case set == nil:
		status.Container, status.ContainerName = ContainerAbsent, ""
	case set.Spec.Replicas == 0:
		status.Container = ContainerStopped
	case set.Status.ReadyReplicas == 0:
		status.Container = ContainerPending
	default:
		status.Container = ContainerRunning
	}
}

// Forward brings the ports of the workspace's pod to this machine, until ctx ends. listening is called once they are there. Those of any
// other workspace are there already, and it then returns at once.
func (w Workspace) Forward(ctx context.Context, listening func([]ports.Lease)) error {
	leases, err := ports.Held(w.Runtime())
	if err := cmp.Or(err, w.CheckOwner()); err != nil {
		return err
	} else if len(leases) == 0 {
		return refusal.New(refusal.BadProfile, "the workspace of %s has no port to forward", w.Record.Branch).
			Then("add it to forwardPorts in the profile, and run `%s`", w.CommandLine("rebuild"))
	} else if !w.isOnCluster() {
		listening(leases)
		return nil
	}
	if _, err := w.ExecTo(ctx, Command{Args: []string{"true"}, Dir: "/"}, io.Discard, nil); err != nil { // which starts a stopped pod
		return err
	}
	return w.pod().Forward(ctx, leases, func() { listening(leases) })
}
