package container

import (
	"context"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/refusal"
	"fr/devc"
)

// healthTimeout limits the wait for the first result of a container's health check.
const healthTimeout = 2 * time.Minute

// startGroup starts containers in the order in which Compose created them, which is the order of their dependencies.
// Before it starts the next one, it waits for a job to exit, or for the first result of a health check.
func startGroup(ctx context.Context, engine devc.Engine, group Group) error {
	for i, member := range slices.Backward(group) {
		if member.State == devc.Running || member.State == devc.Paused {
			continue
		}
		err := engine.Start(ctx, member.ID)
		if err == nil && group.isJob(member) {
			err = awaitJob(ctx, engine, member)
		} else if err == nil && i > 0 {
			err = awaitHealth(ctx, engine, member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isJob reports whether another service waits for member to exit successfully, as it would for a database migration.
func (g Group) isJob(member devc.Container) bool {
	awaited := "," + member.Labels[devc.ComposeServiceLabel] + ":service_completed_successfully"
	return slices.ContainsFunc(g, func(other devc.Container) bool {
		return strings.Contains(","+other.Labels[devc.ComposeDependsLabel], awaited)
	})
}

func awaitJob(ctx context.Context, engine devc.Engine, job devc.Container) error {
	code, err := engine.Wait(ctx, job.ID)
	if err == nil && code != 0 {
		return refusal.New(refusal.ToolFailed, "service %s exited with %d, and another service depends on it",
			job.Labels[devc.ComposeServiceLabel], code).
			Then("read `%s logs %.12s`, fix the error that the service reports, and run the command again", engine.Program(), job.ID)
	}
	return err
}

func awaitHealth(ctx context.Context, engine devc.Engine, member devc.Container) error {
	for deadline := time.Now().Add(healthTimeout); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		details, err := engine.Inspect(ctx, member.ID)
		if err != nil {
			return err
		}
		if health := details.State.Health; health == nil || health.Status != devc.Starting || !details.State.Running {
			break
		}
	}
	return nil
}
