package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
)

const (
	// timeoutVariable names the variable that replaces defaultTimeout.
	timeoutVariable = "FR_SERVICE_TIMEOUT"
	// defaultTimeout limits each wait for a job, a health check or a hook.
	defaultTimeout = 5 * time.Minute
)

// condition is what one service waits for in another, as depends_on spells it.
type condition string

const (
	completed condition = "service_completed_successfully"
	healthy   condition = "service_healthy"
)

// startGroup starts containers in the order in which Compose created them, which is the order of their dependencies.
// Before it starts the next one, it waits for whatever the others need of this one. It also checks a container that is
// running already, since an earlier start may have given up on it.
func (c Container) startGroup(ctx context.Context, group Group) error {
	if _, err := serviceTimeout(); err != nil {
		return err
	}
	for _, member := range slices.Backward(group) {
		if member.State != devc.Running && member.State != devc.Paused {
			if err := c.startMember(ctx, member); err != nil {
				return err
			}
		}
		if err := c.awaitConditions(ctx, group, member); err != nil {
			return err
		}
	}
	// Nothing waits for the other services, but the start commands may well use them.
	for _, member := range group {
		awaited, _ := group.awaits(member, healthy)
		if !awaited && !group.isJob(member) && role(member.Labels[roleKey]) == sibling {
			c.warnOf(c.awaitHealth(ctx, member))
		}
	}
	return ctx.Err()
}

func (c Container) startMember(ctx context.Context, member devc.Container) error {
	if err := c.Project.Engine.Start(ctx, member.ID); err != nil {
		return err
	}
	return c.runHooks(ctx, member, "post_start", rulesOf(member).PostStart)
}

// runStopHooks runs the pre_stop commands of the running services. One that fails does not prevent the stop.
func (c Container) runStopHooks(ctx context.Context, group Group) {
	for _, member := range group {
		if member.State == devc.Running {
			c.warnOf(c.runHooks(ctx, member, "pre_stop", rulesOf(member).PreStop))
		}
	}
}

func (c Container) runHooks(ctx context.Context, member devc.Container, key string, hooks []devc.Hook) error {
	for _, hook := range hooks {
		err := c.await(ctx, member, "finish its "+key+" command", func(ctx context.Context) error {
			if err := c.Project.Engine.RunHook(ctx, member.ID, hook); err != nil {
				return refusal.New(refusal.ToolFailed, "the %s command of service %s failed", key, serviceOf(member)).Because(err).
					Then("fix the cause, and run `%s`; after a change to the command itself, run `%s`",
						c.Owner.Remedy(Restart), c.Owner.Remedy(Rebuild))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitConditions waits until member is as the services that depend on it need it. A failure is only a warning if none
// of them requires it.
func (c Container) awaitConditions(ctx context.Context, group Group, member devc.Container) error {
	wait := c.awaitJob
	awaited, required := group.awaits(member, completed)
	if !awaited {
		wait = c.awaitHealth
		awaited, required = group.awaits(member, healthy)
	}
	if !awaited {
		return nil
	}
	err := wait(ctx, member)
	if required {
		return err
	}
	c.warnOf(err)
	return nil
}

// awaits reports whether any service waits for member to meet a condition, and whether one can't start otherwise.
func (g Group) awaits(member devc.Container, wanted condition) (awaited, required bool) {
	name := serviceOf(member)
	for _, other := range g {
		if strings.Contains(","+other.Labels[devc.ComposeDependsLabel], ","+name+":"+string(wanted)) {
			awaited, required = true, required || !rulesOf(other).Optional[name]
		}
	}
	return awaited, required
}

// isJob reports whether another service waits for member to exit successfully, as it would for a database migration.
func (g Group) isJob(member devc.Container) bool {
	awaited, _ := g.awaits(member, completed)
	return awaited
}

func (c Container) awaitJob(ctx context.Context, job devc.Container) error {
	return c.await(ctx, job, "finish", func(ctx context.Context) error {
		code, err := c.Project.Engine.Wait(ctx, job.ID)
		if err == nil && code != 0 {
			return c.serviceFailure(job, fmt.Sprintf("exited with %d, and another service depends on it", code))
		}
		return err
	})
}

// awaitHealth waits for the first result of a container's health check, if it has one.
func (c Container) awaitHealth(ctx context.Context, member devc.Container) error {
	return c.await(ctx, member, "become healthy", func(ctx context.Context) error {
		for {
			details, err := c.Project.Engine.Inspect(ctx, member.ID)
			switch health := details.State.Health; {
			case err != nil || health == nil || health.Status == "":
				return err
			case !details.State.Running:
				return c.serviceFailure(member, "exited before it became healthy")
			case health.Status == devc.Unhealthy:
				return c.serviceFailure(member, "is unhealthy")
			case health.Status != devc.Starting:
				return nil
			}
			time.Sleep(200 * time.Millisecond)
		}
	})
}

// await calls wait with a deadline. goal completes the words "the service did not".
func (c Container) await(ctx context.Context, member devc.Container, goal string, wait func(context.Context) error) error {
	timeout, err := serviceTimeout()
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = wait(limited)
	if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		return refusal.New(refusal.ToolFailed, "service %s did not %s within %s", serviceOf(member), goal, timeout).
			Then("read `%s logs %.12s`; if the service only needs longer, run the command again with %s=%s",
				c.Project.Engine.Program(), member.ID, timeoutVariable, 4*timeout)
	}
	return err
}

func serviceTimeout() (time.Duration, error) {
	text := os.Getenv(timeoutVariable)
	if text == "" {
		return defaultTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, refusal.New(refusal.Usage, "%s is %q, which is not a length of time", timeoutVariable, text).
			Then("set it to a value such as 90s or 20m, or unset it")
	}
	return timeout, nil
}

func (c Container) serviceFailure(member devc.Container, what string) error {
	return refusal.New(refusal.ToolFailed, "service %s %s", serviceOf(member), what).
		Then("read `%s logs %.12s`, fix the error that the service reports, and run the command again",
			c.Project.Engine.Program(), member.ID)
}

func (c Container) warnOf(failure error) {
	if failure != nil {
		c.Project.Log.Warnf("%s", ui.OneLine(failure))
	}
}

func serviceOf(member devc.Container) string { return member.Labels[devc.ComposeServiceLabel] }
