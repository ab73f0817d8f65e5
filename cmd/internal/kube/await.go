package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// This file waits for the cluster, and finds out why it does not get on.

const (
	// startTimeout leaves time for a new node and a large image.
	startTimeout = 10 * time.Minute
	// An obstacle is given this long to go away by itself.
	toBeMade, toBeScheduled = 5 * time.Second, 30 * time.Second
	forBusyNode             = 2 * time.Minute
	goneTimeout             = 3 * time.Minute
)

// StuckError says, in the cluster's words, why a pod has not started, or an object has not gone.
type StuckError struct{ Reasons []string }

func (e *StuckError) Error() string { return strings.Join(e.Reasons, "\n") }

// poll calls look, ever less often, until that is done or fails.
func poll(ctx context.Context, look func(waited time.Duration) (done bool, _ error)) error {
	for began := time.Now(); ; {
		if done, err := look(time.Since(began)); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(200*time.Millisecond+time.Since(began)/8, 3*time.Second)):
		}
	}
}

// AwaitGone returns once the workspace has no object of those kinds.
func (c Client) AwaitGone(ctx context.Context, name string, kinds ...Kind) error {
	return poll(ctx, func(waited time.Duration) (bool, error) {
		left, err := c.Existing(ctx, name, kinds...)
		if err == nil && len(left) > 0 && waited > goneTimeout {
			err = &StuckError{[]string{fmt.Sprintf("the %s of %s is still there after %s", left[0], name, goneTimeout)}}
		}
		return len(left) == 0, err
	})
}

type reason struct{ Reason, Message string }

func (r reason) String() string { return strings.TrimSuffix(r.Reason+": "+r.Message, ": ") }

type containerStatus struct {
	State, LastState struct {
		Running, Waiting *reason
		Terminated       *ending
	}
}

type ending struct {
	reason
	ExitCode              int
	StartedAt, FinishedAt time.Time
}

// wasAtOnce tells a container that can't run from one that was killed, and that the cluster will start again.
func (e *ending) wasAtOnce() bool {
	return e != nil && (e.StartedAt.Unix() <= 0 || e.FinishedAt.Sub(e.StartedAt) < 3*time.Second)
}

func (e *ending) String() string {
	lines := strings.Split(strings.TrimSpace(e.Message), "\n")
	return fmt.Sprintf("its container ends at once, with exit code %d: %s", e.ExitCode, reason{e.Reason, lines[len(lines)-1]})
}

type podState struct {
	Metadata struct{ DeletionTimestamp string }
	Status   struct {
		Conditions                               []reason
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

// hopeless are the reasons for a container's wait that need someone to act.
var hopeless = []string{
	"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CreateContainerError",
	"RunContainerError",
}

// isBusyNode reports whether the node only ran out of time as it made the container. It then tries again.
func (r reason) isBusyNode() bool {
	return strings.HasPrefix(r.Reason, "CreateContainer") && slices.ContainsFunc(
		[]string{"timed out waiting", "deadline exceeded", "failed to reserve container name"},
		func(part string) bool { return strings.Contains(r.Message, part) })
}

// AwaitRunning returns once the workspace's container runs. waiting is told each new reason for the wait.
func (c Client) AwaitRunning(ctx context.Context, name string, waiting func(reason string)) error {
	var last string
	var lastPatience, since time.Duration
	return poll(ctx, func(waited time.Duration) (bool, error) {
		pods, err := get[podState](ctx, c, string(Pod), PodName(name))
		if err != nil {
			return false, err
		}
		obstacle, patience := "the pod is not made", toBeMade
		if len(pods) > 0 {
			if obstacle, patience = pods[0].obstacle(); obstacle == "" {
				return true, nil
			}
		}
		if obstacle != last {
			last = obstacle
			waiting(obstacle)
		}
		if patience != lastPatience { // on a busy cluster, the scheduler's words for one obstacle keep changing
			lastPatience, since = patience, waited
		}
		if waited-since < patience && waited < startTimeout {
			return false, nil
		}
		warnings, growing := c.warnings(ctx, name, len(pods) > 0)
		// A controller or a provisioner that has not complained may only be slow.
		unexplained := (len(pods) == 0 || strings.Contains(obstacle, "unbound immediate")) &&
			!slices.ContainsFunc(warnings, func(warning string) bool { return !strings.HasPrefix(warning, "FailedScheduling") })
		if waited < startTimeout && patience > 0 && (growing || (unexplained && waited < 4*toBeScheduled)) {
			return false, nil
		}
		warnings = slices.DeleteFunc(warnings, func(warning string) bool {
			_, message, _ := strings.Cut(warning, ": ")
			return strings.Contains(obstacle, message)
		})
		return false, &StuckError{append([]string{obstacle}, warnings...)}
	})
}

// WhyEnded returns a StuckError if the container that was just seen to run has ended at once. The cluster takes a moment to notice that.
func (c Client) WhyEnded(ctx context.Context, name string) (stuck error) {
	_ = poll(ctx, func(waited time.Duration) (bool, error) { // the caller has a failure of its own to report
		pods, err := get[podState](ctx, c, string(Pod), PodName(name))
		if len(pods) == 0 || len(pods[0].Status.ContainerStatuses) == 0 {
			return true, err
		}
		status := pods[0].Status.ContainerStatuses[0]
		if ended := cmp.Or(status.State.Terminated, status.LastState.Terminated); ended.wasAtOnce() {
			stuck = &StuckError{[]string{ended.String()}}
		}
		return stuck != nil || waited > toBeMade, err
	})
	return stuck
}

// IsRunning reports whether the workspace's container runs now.
func (c Client) IsRunning(ctx context.Context, name string) (bool, error) {
	pods, err := get[podState](ctx, c, string(Pod), PodName(name))
	if len(pods) == 0 {
		return false, err
	}
	obstacle, _ := pods[0].obstacle()
	return obstacle == "", nil
}

// obstacle returns "" if the pod's container runs. Otherwise it says what it waits for, and how long that may take.
func (p podState) obstacle() (string, time.Duration) {
	if p.Metadata.DeletionTimestamp != "" {
		return "the last pod is ending", startTimeout
	}
	for _, condition := range p.Status.Conditions {
		if condition.Reason == "Unschedulable" {
			return condition.String(), toBeScheduled
		}
	}
	for i, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		wait, ended := status.State.Waiting, cmp.Or(status.State.Terminated, status.LastState.Terminated)
		switch {
		case wait != nil && wait.isBusyNode():
			return wait.String(), forBusyNode
		case wait != nil && slices.Contains(hopeless, wait.Reason):
			return wait.String(), 0
		case status.State.Running != nil || ended == nil || (i < len(p.Status.InitContainerStatuses) && ended.ExitCode == 0):
		case ended.wasAtOnce() && (wait != nil || status.LastState.Terminated != nil): // it has had its second try
			return ended.String(), 0
		case wait != nil && wait.Reason == "CrashLoopBackOff":
			return wait.String(), startTimeout
		}
	}
	if all := p.Status.ContainerStatuses; len(all) > 0 && all[0].State.Running != nil {
		return "", 0
	}
	return "the pod is starting", startTimeout
}

// warnings returns the last warning of each kind about the workspace's objects, and whether the cluster is adding a node for it.
func (c Client) warnings(ctx context.Context, name string, hasPod bool) (found []string, growing bool) {
	type event struct {
		reason
		Type string
	}
	subjects, latest := []string{name}, map[string]string{}
	if hasPod {
		subjects = append(subjects, PodName(name))
	}
	for _, subject := range subjects {
		events, err := get[event](ctx, c, "events", "--field-selector=involvedObject.name="+subject, "--sort-by=.lastTimestamp")
		if err != nil && !errors.Is(err, context.Canceled) {
			return []string{"its events can't be read: " + err.Error()}, false
		}
		for _, e := range events {
			growing = growing || e.Reason == "TriggeredScaleUp" || e.Reason == "Nominated"
			if e.Type == "Warning" && (e.Reason != "FailedCreate" || !hasPod) {
				latest[e.Reason] = e.String()
			}
		}
	}
	return slices.Sorted(maps.Values(latest)), growing
}
