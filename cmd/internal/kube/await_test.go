package kube

import (
	"testing"
	"time"
)

func TestOnlyABusyNodeIsWaitedFor(t *testing.T) {
	for wait, want := range map[reason]time.Duration{
		{"CreateContainerConfigError", "failed to sync secret cache: timed out waiting for the condition"}: forBusyNode,
		{"CreateContainerError", "context deadline exceeded"}:                                              forBusyNode,
		{"CreateContainerError", `failed to reserve container name "workspace"`}:                           forBusyNode,
		{"CreateContainerConfigError", `secret "fr-feat" not found`}:                                       0,
		{"ErrImagePull", "context deadline exceeded"}:                                                      0,
	} {
		var pod podState
		pod.Status.ContainerStatuses = make([]containerStatus, 1)
		pod.Status.ContainerStatuses[0].State.Waiting = &wait
		if obstacle, patience := pod.obstacle(); obstacle != wait.String() || patience != want {
			t.Errorf("%s: the obstacle is %q, for %s; want it for %s", wait, obstacle, patience, want)
		}
	}
}
