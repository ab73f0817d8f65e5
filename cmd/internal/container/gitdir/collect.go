package gitdir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state/safefs"
)

// Collect syncs, and returns what would be lost with the folder. All of its commits are in the repository by then.
//
// If some work can't be carried, Collect fails with ErrNotCarried. With setAside it keeps the folder's content in the fr home instead.
func (f Folder) Collect(ctx context.Context, setAside bool) (work rescue.Private, err error) {
	if !f.isActive() {
		return f.collectShared()
	}
	syncErr := f.Sync(ctx)
	if syncErr != nil && (!setAside || ctx.Err() != nil) {
		return work, syncErr
	}
	err = f.withRun(ctx, func(r *run) error {
		work.Named, work.Incidental = privateTips(r.ledger.Inside, r.ledger.Stash), r.ledger.Dropped
		if syncErr != nil {
			r.notify("%s", ui.OneLine(syncErr))
			return r.setAside()
		} else if r.host == nil {
			return nil
		}
		if dir := filepath.Join(f.Dir(), r.own("")); safefs.RealPath(dir) == filepath.Join(safefs.RealPath(f.Dir()), r.own("")) {
			work.GitDir = safefs.RealPath(dir)
		}
		left, err := r.importLeftBehind(ctx)
		work.Incidental = append(work.Incidental, left...)
		return err
	})
	return work, err
}

// importLeftBehind imports the commits that were made on a detached HEAD, and that only the container's reflog remembers.
func (r *run) importLeftBehind(ctx context.Context) ([]gitops.Tip, error) {
	log, err := readFile(r.inside, r.own("logs/HEAD"))
	head, headErr := readFile(r.inside, r.own("HEAD"))
	tips := gitops.DetachedTips(strings.Split(log.Data, "\n"), gitops.ParseRefValue(head.Data).ID() != "")
	if err := errors.Join(err, headErr); err != nil || len(tips) == 0 {
		return nil, err
	}
	var w wanted
	for _, tip := range tips {
		w.optional = append(w.optional, tip.ID)
	}
	if err := r.readHost(ctx); err != nil {
		return nil, err
	}
	err = r.admit(ctx, w)
	return slices.DeleteFunc(tips, func(tip gitops.Tip) bool { return !r.objects.isCommit(tip.ID) }), err
}

// collectShared is Collect for a container that shares the real objects and branches. Only its other refs are private, and they are loose.
func (f Folder) collectShared() (work rescue.Private, err error) {
	inside, err := openLocal(f.Dir(), true)
	if errors.Is(err, os.ErrNotExist) {
		return work, nil
	} else if err != nil {
		return work, err
	}
	defer func() { _ = inside.Close() }()
	found, err := readPrivateRefs(inside, "")
	for name := range found.values {
		if isShared(name) {
			delete(found.values, name)
		}
	}
	work.Named = privateTips(found.values, found.stash)
	return work, err
}
