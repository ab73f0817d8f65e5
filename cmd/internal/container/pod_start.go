package container

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/runner"
)

// This file starts and stops a pod, and sets up each new container of it.

//go:embed scripts/volume.sh
var volumeScript string

// volumeIsAnothers is an exit code of volumeScript.
const volumeIsAnothers = 77

// Ensure leaves the workspace with a pod that is ready. It makes one anew if the last creation did not finish.
func (p Pod) Ensure(ctx context.Context, options Options) error {
	c := p.container
	saved, err := c.loadState()
	if err != nil {
		return err
	} else if saved.Pod == nil || saved.Phase == missing || saved.Phase == creating {
		return p.explain(p.create(ctx, options))
	}
	current, unread := c.resolveProfile(ctx)
	if err := c.checkStillOpen(ctx, saved, current.Network); err != nil {
		return err
	} else if unread != nil || digestOf(current) != saved.Digest {
		c.Project.Log.Noticef("profile %s has changed since the pod was made; `%s` applies it", c.Profile, c.Owner.Remedy(Rebuild))
	}
	if saved.Phase == starting { // its lifecycle commands run again only in a new container
		return p.Restart(ctx, false)
	}
	return p.explain(p.start(ctx, &saved, ui.EveryLine))
}

// Rebuild replaces the pod with one from the profile as it is now. It keeps the volume.
func (p Pod) Rebuild(ctx context.Context, options Options) error {
	options.refresh = true
	return p.explain(p.create(ctx, options))
}

// Restart replaces the pod with a new one of the same description. Its processes are killed, with force or without.
func (p Pod) Restart(ctx context.Context, _ bool) error {
	saved, err := p.usableState()
	if err == nil {
		err = p.release(ctx, &saved)
	}
	if err == nil {
		err = p.start(ctx, &saved, ui.EveryLine)
	}
	return p.explain(err)
}

// Stop frees the pod and keeps the volume. It reports whether the workspace was not stopped.
func (p Pod) Stop(ctx context.Context) (bool, error) {
	saved, err := p.container.loadState()
	if err != nil || saved.Pod == nil {
		return false, err
	}
	wasRunning := saved.Phase != stopped
	return wasRunning, p.explain(p.release(ctx, &saved))
}

func (p Pod) usableState() (containerState, error) {
	saved, err := p.container.loadState()
	if err == nil && (saved.Pod == nil || saved.Phase == missing) {
		err = p.container.noContainer()
	} else if err == nil && saved.Repo != p.container.Project.Git.CommonDir {
		err = refusal.New(refusal.Mismatch, "the repository has moved from %s since the pod of %s was made, so git can't work in it",
			saved.Repo, p.container.Owner.Name()).Then("run `%s`, which keeps the volume", p.container.Owner.Remedy(Rebuild))
	}
	return saved, err
}

// release ends the pod's processes, carries what they did, and waits until the pod is gone.
func (p Pod) release(ctx context.Context, saved *containerState) error {
	c, name := p.container, p.place.Object
	present, err := p.existing(ctx, kube.Set, kube.Pod)
	if err != nil {
		return err
	}
	if slices.Contains(present, kube.Pod) && saved.hasWork() && c.hasWorktree() && saved.Repo == c.Project.Git.CommonDir {
		err := p.briefly(ctx, *saved, func(s *session) error {
			_ = s.Link.EndAll(ctx) // the sync reports a lost connection
			return s.sync(ctx)
		})
		c.GitDir().Report()
		c.GitDir().Warn(err) // the rest stays on the volume
	}
	if slices.Contains(present, kube.Set) {
		if err := p.client().Stop(ctx, name); err != nil {
			return err
		}
	}
	if saved.Phase == ready || saved.Phase == starting {
		if err := c.saveState(saved, stopped); err != nil {
			return err
		}
	}
	if len(present) == 0 {
		return nil
	}
	return p.client().AwaitGone(ctx, name, kube.Pod)
}

// existing is that of kube.Client. It fails if something is missing only because the context leads to another cluster.
func (p Pod) existing(ctx context.Context, kinds ...kube.Kind) ([]kube.Kind, error) {
	present, err := p.client().Existing(ctx, p.place.Object, kinds...)
	if err == nil && len(present) == 0 {
		err = p.checkSameCluster(ctx)
	}
	return present, err
}

// start leaves the pod running and set up. more are objects to apply with its stateful set.
func (p Pod) start(ctx context.Context, saved *containerState, verbosity ui.Verbosity, more ...json.RawMessage) error {
	s, instance, err := p.attach(ctx, saved, more...)
	if err != nil {
		return err
	}
	defer s.Link.Close()
	defer s.Git.Report()
	if instance == saved.ContainerID {
		s.Git.Warn(s.sync(ctx))
		if saved.Phase == stopped { // fr was killed while it stopped
			return s.saveState(saved, ready)
		}
		return nil
	}
	if saved.Phase == ready {
		s.Project.Log.Noticef("the pod of %s has been replaced; setting it up again", s.Owner.Name())
	}
	if err := s.setUp(ctx, saved, instance); err != nil {
		return err
	}
	failure := s.runLifecycleSteps(ctx, *saved, verbosity)
	if len(saved.Pod.Commands) > 0 && ctx.Err() == nil {
		s.Git.Warn(s.sync(ctx))
		failure = cmp.Or(failure, s.probe(ctx, saved, instance))
	}
	if failure != nil {
		return errors.Join(failure, s.saveState(saved, saved.Phase))
	}
	return s.saveState(saved, ready)
}

// attach has the pod run, and connects to it. If its volume is new, that gets a git folder, and the next sync gives it all files.
func (p Pod) attach(ctx context.Context, saved *containerState, more ...json.RawMessage) (_ *session, instance string, _ error) {
	c, client := p.container, p.client()
	present, err := p.existing(ctx, kube.Claim)
	if err != nil {
		return nil, "", err
	} else if len(present) == 0 { // one that exists can't be changed
		more = append(more, saved.Pod.Claim)
	}
	if err := client.Apply(ctx, append(more, saved.Pod.Set)...); err != nil {
		return nil, "", err
	}
	var progress *ui.Progress
	err = client.AwaitRunning(ctx, p.place.Object, func(reason string) {
		if progress == nil {
			progress = c.Project.Log.Progress("starting the pod of "+c.Owner.Name()+" on the cluster "+p.place.Name, ui.Quiet, nil)
		}
		_, _ = fmt.Fprintln(progress, reason)
	})
	if progress != nil {
		progress.Finish(nil)
	}
	if err == nil {
		if err = p.install(ctx); err != nil {
			err = cmp.Or(client.WhyEnded(ctx, p.place.Object), err)
		}
	}
	if err != nil {
		return nil, "", err
	}
	s, err := p.connect(ctx, *saved, "", "")
	if err != nil {
		return nil, "", err
	}
	if instance, saved.User, err = s.Link.Greet(ctx); err == nil && instance != saved.ContainerID {
		err = s.claimVolume(ctx, saved)
	}
	if err != nil {
		s.Link.Close()
		return nil, "", err
	}
	return s, instance, nil
}

func (s *session) claimVolume(ctx context.Context, saved *containerState) error {
	checkout, err := s.Worktree.Checkout()
	if err != nil {
		return err
	}
	folders := []string{saved.Root, saved.Repo, s.Git.ObjectsInside()}
	out, err := devc.Login{Remote: s.Link}.Script(ctx, volumeScript,
		slices.Concat([]string{link.VolumeFile, rand.Text(), saved.User, "gitdir: " + checkout.GitDir}, folders, saved.Pod.Mounted)...)
	if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.ExitCode == volumeIsAnothers {
		return refusal.New(refusal.BadProfile, "the volume of %s has another user's files, which user %s can't write",
			s.Owner.Name(), saved.User).
			Then("put the earlier user back in the profile, or give the new one by name, and run `%s`", s.Owner.Remedy(Rebuild))
	} else if ok {
		return refusal.New(refusal.BadMounts, "the volume of %s can't be set up", s.Owner.Name()).Because(failure).
			Then("use an image with a POSIX shell and its tools, and a storage class that the pod's user can write")
	} else if err != nil {
		return err
	}
	if volume := strings.TrimSpace(out); volume != saved.Pod.Volume {
		forget := s.StartOver
		if saved.Pod.Volume == "" || saved.Pod.Volume == unknownVolume {
			forget = s.Mirror.Forget
		} else if saved.hasWork() {
			s.Project.Log.Warnf("the volume of %s is gone, with its ignored files; the new one gets what the host has", s.Owner.Name())
		}
		if err := forget(ctx); err != nil {
			return err
		}
		saved.Pod.Volume = volume
	}
	saved.Pod.Collected = false
	return s.saveState(saved, saved.Phase)
}

// setUp makes a new container ready for the lifecycle commands.
func (s *session) setUp(ctx context.Context, saved *containerState, instance string) error {
	s.notes().ContainerStarts()
	settings, err := config.LoadSettings(s.Project.Home)
	if err != nil {
		return err
	}
	root, err := s.Project.Root(ctx)
	if err != nil {
		return err
	}
	access := gitdir.Access{Root: saved.Root, CryptKey: slices.Contains(settings.For(root).AllowForwards, config.GitCryptKey)}
	if err := s.WithGit(ctx, func(folder gitdir.Folder) error { return folder.Prepare(ctx, access) }); err != nil {
		return err
	}
	if err := s.sync(ctx); link.IsLost(err) || ctx.Err() != nil || (err != nil && saved.Phase == creating) {
		return cmp.Or(context.Cause(ctx), err)
	}
	names := slices.Concat([]string{saved.Root}, s.otherNames(*saved), []string{"--"})
	if out, err := (devc.Login{Remote: s.Link}).Script(ctx, linksScript, names...); err != nil {
		return err
	} else if out != "" && saved.Phase == creating {
		s.Project.Log.Warnf("the worktree is at %s in the pod, but no link to it could be made at its path on the host", saved.Root)
	}
	if err := s.probe(ctx, saved, instance); err != nil {
		return err
	} else if saved.Phase == creating {
		return s.saveState(saved, creating)
	}
	return s.saveState(saved, starting)
}

// probe is probeEnv for a pod.
func (s *session) probe(ctx context.Context, saved *containerState, instance string) error {
	saved.ContainerID = instance
	own, err := s.ownVariables(ctx, *saved)
	if err != nil {
		return err
	}
	return s.probeWith(ctx, saved, saved.Remote, own)
}

func (s *session) ownVariables(ctx context.Context, saved containerState) (runner.Environ, error) {
	out, err := s.login(saved).Script(ctx, "exec cat /proc/self/environ")
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), err
}
