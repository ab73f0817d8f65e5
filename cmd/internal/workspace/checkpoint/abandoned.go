package checkpoint

import (
	"context"
	"fmt"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/rescue"
	"fr/state"
	"fr/state/safefs"
)

// AnyIn reports whether a runtime folder may have checkpoints.
func AnyIn(runtime state.Runtime) bool {
	ids, err := folderIn(runtime).IDs()
	return len(ids) > 0 || err != nil
}

// RemoveAbandoned rescues and deletes, as `down` does, the checkpoints of a workspace that has neither a record nor a worktree.
func RemoveAbandoned(ctx context.Context, operator repo.Operator, runtime state.Runtime, owner state.Locator) error {
	p := operator.ProjectAt(owner.GitCommonDir)
	s := Store{folder: folderIn(runtime), id: runtime.ID(), w: workspace.Workspace{Project: p, Record: state.Record{Branch: owner.Branch}}}
	for _, needed := range []string{string(s.folder), owner.GitCommonDir} { // no checkpoint can be opened without its repository
		if exists, err := safefs.Exists(needed); !exists {
			return err
		}
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if _, err := s.records(); err != nil { // ForRescue would only warn
		return err
	}
	root, err := p.Root(ctx)
	if err != nil {
		return err
	}
	from := rescue.Source{RepoRoot: root, Worktree: owner.Worktree, Branch: owner.Branch, Checkpoint: s.ForRescue(ctx)}
	saved, err := rescue.Save(ctx, p.Home, p.Git, from, rescue.Loss{})
	if err != nil {
		return fmt.Errorf("keep the work of %s, whose workspace is gone: %w", owner.Branch, err)
	} else if saved.ID != "" {
		p.Log.Noticef("rescued the last checkpoint of %s, whose workspace is gone", owner.Branch)
		p.Log.Detailf("bring it back with `fr isolation rescue restore %s`", saved.ID)
	}
	return s.removeAll(ctx)
}
