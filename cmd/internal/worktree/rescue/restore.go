package rescue

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Restored says what Restore did.
type Restored struct {
	snapshot.Restored
	Branches []Branch
	// Deleted lists the files that had been deleted in the worktree. Restore does not delete them.
	Deleted []string
	// UnrestoredTips lists the worktree's commits that were not restored, because no repository has the history that they build on.
	UnrestoredTips []gitops.Tip
	// CopiesIn is the folder with the saved version of each conflict.
	CopiesIn string
	// LargeIn is the folder with the files that were too large to copy, or "". Restore leaves them there.
	LargeIn string
}

// Branch is a branch made for rescued commits.
type Branch struct {
	Name string
	// In is the folder of the branch's repository, relative to the destination. It is "." for the main repository.
	In  string
	Tip gitops.Tip
}

// Restore restores a rescue into an existing folder. into has no GitDir if that folder is not a checkout. The
// worktree's commits become new branches of repo, or of the folder's own repository if repo is nil.
//
// It overwrites a file only if that file is committed, unchanged, and exactly the version from which the saved file was
// edited. Running it again is harmless.
func Restore(ctx context.Context, rescue Rescue, repo *gitops.Repo, into gitops.Checkout) (Restored, error) {
	r := restorer{rescue: rescue, into: into, result: Restored{CopiesIn: filepath.Join(rescue.Dir, filesName)}}
	saved, err := state.ReadLargeDocument[contents](filepath.Join(rescue.Dir, contentsName))
	if errors.Is(err, fs.ErrNotExist) {
		return r.result, &state.CorruptError{Path: rescue.Dir, Cause: err}
	} else if err != nil {
		return r.result, err
	}
	if present, _ := safefs.Exists(filepath.Join(rescue.Dir, largeName)); present {
		r.result.LargeIn = filepath.Join(rescue.Dir, largeName)
	}
	copies, err := snapshot.Open(r.result.CopiesIn, gitops.SHA1)
	if err != nil {
		return r.result, err
	}
	defer copies.Close()
	files, bases := snapshot.Files{}, map[string]gitops.OID{}
	for _, file := range saved.Files {
		files[string(file.Path)], bases[string(file.Path)] = gitops.Entry{Mode: file.Mode, ID: file.Blob}, file.Base
	}
	if err := copies.Verify(ctx, files); err != nil {
		return r.result, &state.CorruptError{Path: rescue.Dir, Cause: err}
	}
	if r.dest, err = snapshot.Open(into.Dir, gitops.SHA1); err != nil {
		return r.result, err
	}
	defer r.dest.Close()

	for _, history := range saved.Histories {
		if err := r.restoreHistory(ctx, repo, history); err != nil {
			return r.result, err
		}
	}
	pristine, err := r.pristine(ctx, saved.Histories)
	if err != nil {
		return r.result, err
	}
	for _, name := range files.Names() {
		if r.inGitFolder(name) {
			delete(files, name)
			r.result.Conflicts = append(r.result.Conflicts, name)
		}
	}
	written, err := copies.Restore(ctx, files, r.dest, func(name string) bool {
		return bases[name] != "" && pristine[name].ID == bases[name]
	})
	written.Conflicts = append(written.Conflicts, r.result.Conflicts...)
	r.result.Restored = written
	for _, name := range saved.Deleted {
		r.result.Deleted = append(r.result.Deleted, string(name))
	}
	return r.result, err
}

// restorer is the state of one call of Restore.
type restorer struct {
	rescue Rescue
	into   gitops.Checkout
	dest   *snapshot.Folder
	result Restored
}

// inGitFolder reports whether a file would be written into an existing .git folder, where git might run it as a hook.
func (r *restorer) inGitFolder(name string) bool {
	parts := strings.Split(name, "/")
	for i, part := range parts[:len(parts)-1] {
		if strings.EqualFold(part, ".git") {
			_, err := r.dest.Lstat(path.Join(parts[:i+1]...))
			return !errors.Is(err, fs.ErrNotExist)
		}
	}
	return false
}

// pristine returns the committed files that are unchanged in the destination and in its nested repositories.
func (r *restorer) pristine(ctx context.Context, histories []history) (snapshot.Files, error) {
	checkouts := map[string]gitops.Checkout{}
	if r.into.GitDir != "" {
		checkouts["."] = r.into
	}
	for _, history := range histories {
		if nested, ok := r.nested(string(history.Path)); ok {
			checkouts[string(history.Path)] = nested
		}
	}
	files := snapshot.Files{}
	for at, checkout := range checkouts {
		entries, err := checkout.Pristine(ctx)
		if err != nil {
			return nil, err
		}
		for name, entry := range entries {
			files[path.Join(at, name)] = entry
		}
	}
	return files, nil
}

// nested returns the repository in a subfolder of the destination, if there is one and the destination contains its history.
func (r *restorer) nested(at string) (gitops.Checkout, bool) {
	if _, err := r.dest.Lstat(path.Join(at, ".git")); err != nil || at == "." {
		return gitops.Checkout{}, false
	}
	nested, err := r.into.Nested(at)
	return nested, err == nil && nested.IsRepository() && r.into.Encloses(nested)
}

func (r *restorer) restoreHistory(ctx context.Context, repo *gitops.Repo, h history) error {
	at := string(h.Path)
	if at == "." && repo == nil {
		return r.restoreWithoutRepository(ctx, h)
	} else if at == "." {
		return r.addBranches(ctx, repo.Store(), h)
	}
	if nested, ok := r.nested(at); ok {
		return r.addBranches(ctx, nested, h)
	}
	if _, err := r.dest.Lstat(path.Join(at, ".git")); !errors.Is(err, fs.ErrNotExist) {
		r.result.Conflicts = append(r.result.Conflicts, at+"/")
		return nil
	}
	// The nested repository was deleted with the worktree, so create it again. Its old HEAD becomes the first branch,
	// which is checked out.
	if h.Head != "" {
		others := slices.DeleteFunc(h.Tips, func(tip gitops.Tip) bool { return tip.ID == h.Head })
		h.Tips = append([]gitops.Tip{{Name: "HEAD", ID: h.Head}}, others...)
	}
	if err := r.dest.MakeFolder(at); err != nil {
		return err
	}
	fresh, err := gitops.Init(ctx, r.dest.Path(at), r.branchName(1), h.Tips[0].ID.Format(), h.Shallow)
	if err != nil {
		return err
	}
	if err := r.addBranches(ctx, fresh, h); err != nil {
		return err
	}
	return fresh.FillIn(ctx)
}

// restoreWithoutRepository handles a rescue whose repository has moved or was cloned again. It adds the branches to the
// destination's repository, but only if that repository has their history, since it may be unrelated.
func (r *restorer) restoreWithoutRepository(ctx context.Context, h history) error {
	if r.into.GitDir != "" {
		if err := r.into.AddPack(ctx, filepath.Join(r.rescue.Dir, h.Pack)); err != nil {
			return err
		}
		if _, broken := r.into.Unheld(ctx, commitsOf(h.Tips), nil, false); broken == nil {
			return r.addBranches(ctx, r.into, h)
		}
	}
	r.result.UnrestoredTips = h.Tips
	return context.Cause(ctx)
}

func (r *restorer) addBranches(ctx context.Context, to gitops.Checkout, h history) error {
	if len(h.Tips) == 0 {
		return nil
	}
	if err := to.AddPack(ctx, filepath.Join(r.rescue.Dir, h.Pack)); err != nil {
		return err
	}
	if err := copyLFS(r.rescue.Dir, h.lfsFolder(), to.GitDir, lfsObjects); err != nil {
		return err
	}
	for _, tip := range h.Tips {
		for n := 1; ; n++ {
			if made, err := to.EnsureBranch(ctx, r.branchName(n), tip.ID); err != nil {
				return err
			} else if made {
				r.result.Branches = append(r.result.Branches, Branch{Name: r.branchName(n), In: string(h.Path), Tip: tip})
				break
			}
		}
	}
	return nil
}

func (r *restorer) branchName(n int) string {
	if n == 1 {
		return "rescue/" + r.rescue.ID
	}
	return fmt.Sprintf("rescue/%s-%d", r.rescue.ID, n)
}
