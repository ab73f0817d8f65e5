package container

import (
	"context"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/refusal"
	"fr/devc"
)

// healthPatience bounds the wait for a sibling's first health verdict.
const healthPatience = 2 * time.Minute

// start goes in the order in which Compose made the containers, which is that of
// their dependencies. It lets each job end, and each health check come to a verdict.
func start(ctx context.Context, engine devc.Engine, group Group) error {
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

// isJob reports whether another service waits for this one to end, as for a migration.
func (g Group) isJob(member devc.Container) bool {
	awaited := "," + member.Labels[devc.ComposeServiceLabel] + ":service_completed_successfully"
	return slices.ContainsFunc(g, func(other devc.Container) bool {
		return strings.Contains(","+other.Labels[devc.ComposeDependsLabel], awaited)
	})
}

func awaitJob(ctx context.Context, engine devc.Engine, job devc.Container) error {
	code, err := engine.Wait(ctx, job.ID)
	if err == nil && code != 0 {
		return refusal.New(refusal.ToolFailed, "service %s exited with %d, and another depends on it", job.Labels[devc.ComposeServiceLabel], code).
			Then("see `docker logs %.12s`, mend the cause, and run the command again", job.ID)
	}
	return err
}

func awaitHealth(ctx context.Context, engine devc.Engine, member devc.Container) error {
	for deadline := time.Now().Add(healthPatience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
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
