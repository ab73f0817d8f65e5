package recovery

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/snapshot"
)

// recreateWorktree removes what is left of the worktree, and writes a new one from the stored result.
func (r *recovery) recreateWorktree(ctx context.Context) error {
	result, err := snapshot.Load(ctx, r.Git.Store(), r.Result)
	if err != nil {
		return err
	}
	permissions, err := r.savedPermissions()
	if err != nil {
		return fmt.Errorf("read the saved file permissions of recovery %s: %w", r.ID, err)
	}
	leftOut, err := r.leftOutOfWorktree(ctx, result.Files)
	if err != nil {
		return err
	}
	if err := r.removeWorktree(ctx); err != nil {
		return err
	}
	checkout, err := r.addWorktree(ctx)
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(result.Files.Names(), func(name string) bool { return leftOut[name].Exists() })
	err = result.Files.Extract(ctx, r.Git.Store(), names, func(name string, content snapshot.Content) error {
		content.Mode = cmp.Or(permissions[snapshot.Name(name)], content.Mode)
		return r.tree.Put(name, content)
	})
	if err != nil {
		return err
	}
	if err := checkout.ResetIndex(ctx); err != nil {
		return err
	}
	if err := checkout.Skip(ctx, leftOut.Names()); err != nil {
		return err
	}
	scan, err := snapshot.NewScan(ctx, checkout, nil)
	if err != nil {
		return err
	}
	// The new index lacks the files that the run added with `git add --force`. git would ignore them, and they would
	// drop out of the result.
	seen, err := scan.Read(ctx, r.tree)
	if err != nil {
		return err
	}
	if err := checkout.IntendToAdd(ctx, slices.DeleteFunc(names, func(name string) bool { return seen[name].Exists() })); err != nil {
		return err
	}
	for _, name := range scan.Submodules { // a submodule without a folder would count as deleted
		if err := r.tree.MakeFolder(name); err != nil && !snapshot.IsAbsent(err) {
			return err
		}
	}
	source, err := r.sourceCheckout(ctx)
	if err == nil {
		err = r.addIncluded(ctx, source)
	}
	if err != nil && !refusal.Is(err, refusal.NoWorktree) { // the result is whole without them
		r.Log.Warnf("the files that %s lists were not copied: %s", ignored.IncludeFile, ui.OneLine(err))
	}
	return r.setPending(nothingPending)
}
