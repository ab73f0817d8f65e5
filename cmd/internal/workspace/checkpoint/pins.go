package checkpoint

import (
	"context"
	"errors"
	"strings"

	"fr/gitops"
	"fr/state/safefs"
)

// pinPrefix is that of the refs that keep the checkpoints' commits, with their history, from `git gc`. Each is named after its commit.
func (s Store) pinPrefix() string { return "refs/fr/checkpoints/" + s.id + "/" }

func (s Store) pin(ctx context.Context, commits []gitops.OID) error {
	pins := map[string]gitops.OID{}
	for _, id := range commits {
		pins[s.pinPrefix()+string(id)] = id
	}
	return s.w.Project.Git.SetRefs(ctx, pins)
}

// unpinAllBut removes the pins of the commits that are not wanted.
func (s Store) unpinAllBut(ctx context.Context, wanted map[gitops.OID]bool) error {
	list, err := s.w.Project.Git.ListRefs(ctx, s.pinPrefix())
	pins := map[string]gitops.OID{}
	for name := range list.Values {
		if !wanted[gitops.OID(strings.TrimPrefix(name, s.pinPrefix()))] {
			pins[name] = ""
		}
	}
	if err != nil || len(pins) == 0 {
		return err
	}
	return s.w.Project.Store.WithGitLock(ctx, func() error { return s.w.Project.Git.SetRefs(ctx, pins) })
}

// RemoveWithWorkspace removes the workspace, and deletes its checkpoints and their pins once the checkout is gone. No checkpoint can be
// taken meanwhile.
func (s Store) RemoveWithWorkspace(ctx context.Context) error {
	if exists, err := safefs.Exists(string(s.folder)); err != nil {
		return err
	} else if !exists {
		return s.w.Remove(ctx)
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	return s.w.RemoveWith(ctx, func() error { return s.removeAll(ctx) })
}

// removeAll deletes the checkpoints, and then their pins. The caller holds the store's lock.
func (s Store) removeAll(ctx context.Context) error {
	ids, err := s.IDs()
	for _, id := range ids {
		err = errors.Join(err, safefs.RemoveFile(s.recordFile(id)))
	}
	if err := errors.Join(err, safefs.RemoveFile(s.journalFile())); err != nil {
		return err
	}
	return s.unpinAllBut(ctx, nil)
}
