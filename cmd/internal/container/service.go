package container

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/devc"
)

// execInService runs a command in a Compose service, with that service's own user, folder and variables. It gets none of the secrets.
func (c Container) execInService(ctx context.Context, command Command, lock func() (release func(), err error)) (int, error) {
	member, group, err := c.service(ctx, command.Service)
	if err != nil {
		return 0, err
	}
	main, _ := group.Primary()
	if member.ID == main.ID {
		command.Service, command.Dir = "", cmp.Or(command.Dir, ".")
		return c.Exec(ctx, command, lock)
	}
	if main.State != devc.Running {
		if member, err = c.resumeFor(ctx, command.Service, lock); err != nil {
			return 0, err
		}
	}
	if member.State != devc.Running {
		return 0, c.serviceNotRunning(command.Service)
	}
	exec := devc.Exec{
		Login: c.loginTo(member.ID, ""), Dir: command.Dir, FromOwnDir: true, Args: command.Args,
		Env:   append(c.ownEnv(), command.Env...),
		Stdin: command.Stdin, Stdout: command.Stdout, Stderr: command.Stderr, Supervised: command.Supervised,
	}
	hasShell, err := exec.HasShell(ctx)
	if err != nil {
		return 0, err
	} else if !hasShell {
		return execWithoutShell(ctx, exec, command.Service)
	}
	exec.Dir = cmp.Or(exec.Dir, ".")
	code, err := c.runNoted(ctx, exec, nil)
	if errors.Is(err, devc.ErrNotRunning) {
		return 0, c.serviceNotRunning(command.Service)
	}
	return code, err
}

func execWithoutShell(ctx context.Context, exec devc.Exec, service string) (int, error) {
	if exec.Args[0] == "/bin/sh" {
		return 0, refusal.New(refusal.ToolMissing, "the image of service %s has no shell", service).
			Then("run one of its programs with `fr exec --service %s -- PROGRAM`", service)
	}
	if exec.Dir != "" && !path.IsAbs(exec.Dir) {
		return 0, refusal.New(refusal.Usage, "the image of service %s has no shell to enter %s with", service, exec.Dir).
			Then("give --workdir an absolute path")
	}
	return exec.RunWithoutShell(ctx)
}

// resumeFor resumes the containers, and returns that of a service as it is afterwards.
func (c Container) resumeFor(ctx context.Context, service string, lock func() (release func(), err error)) (devc.Container, error) {
	release, err := lock()
	if err != nil {
		return devc.Container{}, err
	}
	defer release()
	if _, err := c.ensureRunning(ctx, false); err != nil {
		return devc.Container{}, err
	}
	member, _, err := c.service(ctx, service)
	return member, err
}

func (c Container) serviceNotRunning(service string) error {
	return refusal.New(refusal.NoService, "service %s of %s is not running", service, c.Owner.Name()).
		Then("`fr logs --service %s` may say why, and `%s` starts it", service, c.Owner.Remedy(Restart))
}

// ServiceLogs prints the output of a Compose service. It starts nothing, so it also works for a service that has exited.
func (c Container) ServiceLogs(ctx context.Context, service string, options devc.LogOptions, stdout, stderr io.Writer) error {
	member, _, err := c.service(ctx, service)
	if err != nil {
		return err
	}
	return c.Project.Engine.Logs(ctx, member.ID, options, stdout, stderr)
}

// service returns the container of a Compose service, and the whole group. Of several replicas it prefers the oldest that runs.
func (c Container) service(ctx context.Context, name string) (devc.Container, Group, error) {
	group, err := c.Group(ctx)
	if err != nil {
		return devc.Container{}, nil, err
	} else if len(group) == 0 {
		return devc.Container{}, nil, c.noContainer()
	}
	var found devc.Container
	for _, member := range group {
		if serviceOf(member) == name && (found.State != devc.Running || member.State == devc.Running) {
			found = member
		}
	}
	switch {
	case found.ID != "":
		return found, group, nil
	case len(group.Services()) == 0:
		return found, nil, refusal.New(refusal.WrongMode, "the profile of %s does not use Compose, so it has no services", c.Owner.Name()).
			Then("leave out --service")
	}
	return found, nil, refusal.New(refusal.NoService, "%s has no service %s", c.Owner.Name(), name).
		Then("name one of these: %s", strings.Join(group.Services(), ", "))
}

// Services returns the names of the group's Compose services, in order.
func (g Group) Services() (names []string) {
	for _, member := range g {
		if name := serviceOf(member); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
