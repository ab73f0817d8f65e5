package container

import (
	"context"
	"errors"
	"strings"
	"syscall"

	"fr/cmd/internal/config"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/running"
	"fr/devc"
)

// This file runs commands in a pod.

// Exec is that of a Container. It tries again only if the sync before the command found no pod, so no command runs twice.
func (p Pod) Exec(ctx context.Context, command Command, lock func() (release func(), err error)) (int, error) {
	c := p.container
	saved, err := p.usableState()
	if err == nil && saved.Phase == ready && !command.RefreshEnv {
		c.warnOfLostSecrets(saved)
		if code, err := p.run(ctx, saved, command); !link.IsLost(err) {
			return code, err
		}
	}
	release, err := lock()
	if err != nil {
		return 0, err
	}
	saved, err = p.ensureRunning(ctx, command.RefreshEnv)
	release()
	if err != nil {
		return 0, p.explain(err)
	}
	code, err := p.run(ctx, saved, command)
	return code, p.explain(err)
}

func (p Pod) ensureRunning(ctx context.Context, refreshEnv bool) (containerState, error) {
	c := p.container
	saved, err := p.usableState()
	if err == nil && saved.Phase == stopped {
		err = c.checkStillOpen(ctx, saved, config.Network{})
	}
	if err == nil {
		err = p.start(ctx, &saved, ui.Quiet)
	}
	if err == nil && refreshEnv {
		err = p.briefly(ctx, saved, func(s *session) error {
			return errors.Join(s.probe(ctx, &saved, saved.ContainerID), c.saveState(&saved, saved.Phase))
		})
	}
	if err == nil {
		c.warnIfUnfinished(saved)
	}
	return saved, err
}

// run returns a link.LostError only if none of the command has run.
func (p Pod) run(ctx context.Context, saved containerState, command Command) (int, error) {
	s, err := p.connect(ctx, saved, saved.Pod.Volume, saved.ContainerID)
	if err != nil {
		return 0, err
	}
	defer s.Link.Close()
	exec, err := s.execOf(saved, command)
	if err != nil {
		return 0, err
	}
	before := s.sync(ctx)
	if lost, ok := errors.AsType[*link.LostError](before); ok {
		return 0, lost
	} else if command.Job == nil { // nobody may read a job's log, so what a sync has to say waits for the next command
		s.Git.Report()
	}
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	s.Git.Warn(before)
	stop := s.Watch(ctx)
	code, err := s.runNoted(ctx, exec, command.Job)
	stop()
	if lost, ok := errors.AsType[*link.LostError](err); ok {
		return 0, refusal.New(refusal.ClusterUnreachable, "the connection to the pod of %s ended while the command ran", s.Owner.Name()).
			Listing(strings.Split(kube.WithoutLog(lost.Output), "\n")...).
			Then("look at what it did before you run it again; `fr status` says whether it still runs")
	} else if command.Job == nil { // a job's keeper syncs once all of the job's processes have ended
		after := s.sync(context.WithoutCancel(ctx))
		if s.Git.Report(); before == nil {
			s.Git.Warn(after)
		}
	}
	return code, err
}

// Script is that of a Container.
func (p Pod) Script(ctx context.Context, script string, args ...string) (out string, err error) {
	saved, err := p.usableState()
	if err != nil {
		return "", err
	}
	err = p.briefly(ctx, saved, func(s *session) (err error) {
		out, err = s.Script(ctx, script, args...)
		return err
	})
	return out, err
}

// inContainerOf asks something of the container in which a command was started. The answer is false if that container has ended.
func (p Pod) inContainerOf(ctx context.Context, note running.Note, ask func(devc.Login) (bool, error)) (bool, error) {
	saved, err := p.container.loadState()
	if err != nil || !saved.hasWork() || saved.Phase == stopped || note.Container != saved.ContainerID {
		return false, err
	}
	s, err := p.connect(ctx, saved, "", note.Container)
	if err != nil {
		return false, err
	}
	defer s.Link.Close()
	answer, err := ask(s.login(saved))
	if lost, ok := errors.AsType[*link.LostError](err); ok && strings.Contains(lost.Output, link.Replaced) {
		return false, nil
	} else if ok {
		if runs, err := p.client().IsRunning(ctx, p.place.Object); !runs {
			return false, p.explain(err)
		}
	}
	return answer, p.explain(err)
}

// Commands is that of a Container.
func (p Pod) Commands(ctx context.Context) ([]running.Command, error) {
	return p.container.notes().List(func(note running.Note) (bool, error) {
		if note.Name != "" {
			return p.JobTree(note, running.WholeTree)(ctx, 0)
		}
		return p.inContainerOf(ctx, note, func(login devc.Login) (bool, error) { return login.IsRunning(ctx, note.Token, note.PID) })
	})
}

// JobTree is that of a Container.
func (p Pod) JobTree(note running.Note, reach running.Reach) running.Tree {
	tree := processesOf(note, reach)
	return func(ctx context.Context, sig syscall.Signal) (bool, error) {
		return p.inContainerOf(ctx, note, func(login devc.Login) (bool, error) { return tree.Signal(ctx, login, sig) })
	}
}
