package container

import (
	"context"
	"errors"

	"fr/cmd/internal/kube"
	"fr/cmd/internal/pod/link"
	"fr/cmd/internal/pod/mirror"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/rescue"
	"fr/runner"
	"fr/state/safefs"
)

// This file brings a pod's work home, and removes its objects.

// abandonedFile is in the runtime folder if the operator has said that the cluster is gone for good.
const abandonedFile = "cluster-is-gone"

func (p Pod) isAbandoned() bool {
	abandoned, _ := safefs.Exists(p.container.Worktree.Runtime().File(abandonedFile))
	return abandoned
}

// Freeze kills the pod's processes, and brings home all its work, with the ignored files. It starts a stopped pod for that. With discard,
// nothing is to be saved, and so it only checks that the cluster answers.
func (p Pod) Freeze(ctx context.Context, discard bool) error {
	c := p.container
	saved, err := c.loadState()
	if err != nil || p.isAbandoned() {
		return err
	}
	present, err := p.existing(ctx, kube.Claim)
	switch {
	case err != nil:
		return p.explainKept(err)
	case len(present) == 0 || discard || (saved.Pod != nil && !saved.hasWork()):
		return nil
	case saved.Pod == nil || !c.hasWorktree():
		return refusal.New(refusal.NotCarried, "the volume of %s may have work that the host lacks, and fr's files for it are gone",
			c.Owner.Name()).Then("run `%s`, which brings that home; or give it up with --force --no-preserve", c.Owner.Remedy(Up))
	}
	s, _, err := p.attach(ctx, &saved)
	if err == nil {
		defer s.Link.Close()
		defer s.Git.Report()
		err = s.Link.EndAll(ctx)
	}
	if err != nil {
		return p.explainKept(err)
	}
	ofFiles, ofGit := s.Sync(ctx, mirror.Everything)
	if link.IsLost(ofGit) || errors.Is(ofGit, mirror.ErrNotCopied) { // any other failure is for CollectWork to judge, on the host's copy
		return s.explainSync(ofFiles, ofGit)
	}
	return s.explainSync(ofFiles, nil)
}

// explainKept is explain for a removal, with the ways out.
func (p Pod) explainKept(err error) error {
	refused, ok := errors.AsType[*refusal.Error](p.explain(err))
	if ok && refused.Code == refusal.ClusterUnreachable {
		return refused.Then("%s; nothing was deleted. If the cluster is gone for good, run `%s` first", refused.Next,
			runner.Join("touch", p.container.Worktree.Runtime().File(abandonedFile)))
	} else if ok {
		return refused.Then("%s. --force --no-preserve gives up what is only on the volume", refused.Next)
	}
	return err
}

// Remove deletes the objects, and checks that they are gone.
func (p Pod) Remove(ctx context.Context) error {
	c := p.container
	saved, err := c.loadState()
	if err == nil && saved.Pod != nil {
		saved.Pod.Collected = true
		err = c.saveState(&saved, missing)
	}
	if err == nil && !p.isAbandoned() {
		if err = p.client().Delete(ctx, p.place.Object, kube.Set, kube.Claim, kube.Secret); err == nil {
			err = p.client().AwaitGone(ctx, p.place.Object, kube.Set, kube.Pod, kube.Claim, kube.Secret)
		}
	}
	if err != nil {
		return p.explain(err)
	}
	return p.note().Forget(c.Project.Home)
}

// Collect is that of gitdir.Folder.
func (p Pod) Collect(ctx context.Context, setAside bool) (rescue.Private, error) {
	folder := p.container.GitDir()
	saved, err := p.container.loadState()
	if err != nil {
		return rescue.Private{}, err
	} else if !saved.hasWork() || p.isAbandoned() { // the copy on the host is all that there is
		folder.Remote = nil
		return folder.Collect(ctx, setAside)
	}
	if err := p.Sync(ctx); err != nil {
		return rescue.Private{}, err
	}
	return folder.Collect(ctx, false)
}

// disconnected is the gitdir.Remote of a pod to which there is no connection.
type disconnected struct{}

var errDisconnected = errors.New("there is no connection to the pod")

func (disconnected) Pull(context.Context) error                   { return errDisconnected }
func (disconnected) Push(context.Context, string) error           { return errDisconnected }
func (disconnected) Lock(context.Context, string) (func(), error) { return nil, errDisconnected }
func (disconnected) AddObjects(context.Context, string) error     { return errDisconnected }
