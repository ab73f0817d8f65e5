package recovery

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state/safefs"
)

// addWorktree registers an empty worktree at r.Head, and opens its folder.
func (r *recovery) addWorktree(ctx context.Context) (checkout gitops.Checkout, err error) {
	if r.Head == "" && r.Placeholder == "" {
		nothing := func(gitops.Importer) (map[string]gitops.Entry, error) { return nil, nil }
		if r.Placeholder, err = r.Git.Store().Import(ctx, r.ref(placeholderRef), "", nothing); err != nil {
			return checkout, err
		}
	}
	at := cmp.Or(r.Head, r.Placeholder)
	if err := r.ownWorktree().AddDetached(ctx, at, "fr recovery "+r.ID); err != nil {
		return checkout, err
	}
	if r.tree, err = snapshot.Open(r.Worktree, at.Format()); err != nil {
		r.tree = nil
		return checkout, err
	}
	return r.ownWorktree().Checkout()
}

func (r *recovery) ownWorktree() worktree.Worktree {
	return worktree.Worktree{Home: r.Home, Repo: r.Git, Dir: r.Worktree, Reserved: true}
}

// checkout returns the worktree's checkout, guarded if a container can write it.
func (r *recovery) checkout(ctx context.Context) (gitops.Checkout, error) {
	checkout, err := r.ownWorktree().Checkout()
	if err != nil || checkout.GitDir == "" || r.Profile == "" {
		return checkout, err
	}
	return r.Git.Harden(ctx, checkout)
}

func (r *recovery) hasWorktree() (bool, error) {
	info, err := os.Lstat(r.Worktree)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.IsDir(), err
}

// openWorktree returns the worktree of an open recovery, writing it anew if it is gone.
func (r *recovery) openWorktree(ctx context.Context) (gitops.Checkout, error) {
	if err := r.requireRepository(); err != nil {
		return gitops.Checkout{}, err
	}
	present, err := r.hasWorktree()
	if err == nil && !present && r.Chore != reviving {
		r.Log.Warnf("the worktree of recovery %s is gone, and is written again from the last result", r.ID)
		err = r.note(reviving)
	}
	if err == nil && r.Chore == reviving {
		err = r.revive(ctx)
	}
	if err != nil {
		return gitops.Checkout{}, err
	}
	checkout, err := r.checkout(ctx)
	if err != nil {
		return checkout, err
	}
	if checkout.GitDir == "" {
		return checkout, refusal.New(refusal.NoWorktree, "git no longer knows the worktree of recovery %s", r.ID).
			Then("take what you need from %s, then run `fr recovery discard %s`", r.Worktree, r.ID)
	}
	return checkout, r.openTree()
}

func (r *recovery) requireRepository() error {
	present, err := safefs.Exists(r.GitCommonDir)
	if present || err != nil {
		return err
	}
	return refusal.New(refusal.NoRepository, "%s, the repository of recovery %s, is gone", r.GitCommonDir, r.ID).
		Then("move it back; or take what you need from %s, then run `fr recovery discard %s`", r.Worktree, r.ID)
}

// openTree keeps the folder that is open, which knows the files that it need
// not read again, unless the command has put another in its place.
func (r *recovery) openTree() error {
	if r.tree != nil {
		opened, openedErr := r.tree.Lstat(".")
		if now, err := os.Lstat(r.Worktree); err == nil && openedErr == nil && os.SameFile(opened, now) {
			return nil
		}
		r.closeTree()
	}
	tree, err := snapshot.Open(r.Worktree, r.Baseline.Format())
	if err == nil {
		r.tree = tree
	}
	return err
}

func (r *recovery) closeTree() {
	if r.tree != nil {
		r.tree.Close()
		r.tree = nil
	}
}

// revive writes the worktree from the stored result.
func (r *recovery) revive(ctx context.Context) error {
	result, err := snapshot.Load(ctx, r.Git.Store(), r.Result)
	if err != nil {
		return err
	}
	permissions, err := r.savedPermissions()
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
	names := result.Files.Names()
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
	scan, err := snapshot.NewScan(ctx, checkout, nil)
	if err != nil {
		return err
	}
	// What the run added by force would now be ignored, and drop out of the result.
	seen, err := scan.Read(ctx, r.tree)
	if err != nil {
		return err
	}
	if err := checkout.IntendToAdd(ctx, slices.DeleteFunc(names, func(name string) bool { return seen[name].Exists() })); err != nil {
		return err
	}
	for _, name := range scan.Submodules { // without its folder, one would count as deleted
		if err := r.tree.MakeFolder(name); err != nil && !snapshot.Absent(err) {
			return err
		}
	}
	return r.note(noChore)
}

// savePermissions notes those of the changed files, which a commit can't hold.
func (r *recovery) savePermissions(changed []string) error {
	permissions := map[snapshot.Name]fs.FileMode{}
	for _, name := range changed {
		if info, err := r.tree.Lstat(name); err == nil && info.Mode().IsRegular() {
			permissions[snapshot.Name(name)] = info.Mode().Perm()
		}
	}
	data, err := json.Marshal(permissions)
	return errors.Join(err, safefs.WriteFile(r.files.permissions(), data, 0o600))
}

func (r *recovery) savedPermissions() (permissions map[snapshot.Name]fs.FileMode, err error) {
	data, err := os.ReadFile(r.files.permissions())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(data, &permissions)
	}
	return permissions, err
}

// removeWorktree saves nothing. It may be run again if it is cut short.
func (r *recovery) removeWorktree(ctx context.Context) error {
	r.closeTree()
	if err := r.removeContainer(ctx); err != nil {
		return err
	}
	return r.ownWorktree().Remove(ctx)
}
