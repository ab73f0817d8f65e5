package gitdir

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/gitops"
)

const lfsObjects = "lfs/objects"

// UsesLFS reports whether the repository keeps files in Git LFS.
func UsesLFS(repo *gitops.Repo, checkout gitops.Checkout) bool {
	if stored, _ := os.ReadDir(filepath.Join(repo.CommonDir, lfsObjects)); len(stored) > 0 {
		return true
	}
	path := filepath.Join(checkout.Dir, ".gitattributes")
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	attributes, _ := os.ReadFile(path)
	return strings.Contains(string(attributes), "filter=lfs")
}

// supplyLFS gives a remote container the host's Git LFS objects that those blobs point to. Git there could not restore such a file without.
func (r *run) supplyLFS(ctx context.Context, blobs []gitops.OID) error {
	if len(blobs) == 0 || !exists(r.realPath(lfsObjects)) || !UsesLFS(r.repo, r.checkout) {
		return nil
	}
	const largestPointer = 1024
	pointer, store := regexp.MustCompile(`\Aversion https://git-lfs\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n`), r.repo.Store()
	missing, err := store.Missing(ctx, blobs)
	if err != nil {
		return err
	}
	blobs = slices.DeleteFunc(slices.Clone(blobs), func(id gitops.OID) bool { return missing[id] })
	return store.ReadBlobs(ctx, blobs, func(_ int, _ int64, content io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(content, largestPointer))
		id := pointer.FindSubmatch(text)
		if err != nil || id == nil {
			return err
		}
		name := path.Join(lfsObjects, string(id[1][:2]), string(id[1][2:4]), string(id[1]))
		copied := filepath.Join(r.Dir(), name)
		if exists(copied) || !exists(r.realPath(name)) {
			return nil
		}
		// With a second name in the host's copy of the folder, it takes no room there, and is not pulled back.
		if err := r.inside.MakeFolder(path.Dir(name)); err != nil { // which follows no link
			return err
		} else if os.Link(r.realPath(name), copied) != nil {
			if err := copyOut(os.DirFS(r.repo.CommonDir), name, copied, io.Discard); err != nil {
				return err
			}
		}
		return r.Remote.Push(ctx, name)
	})
}

// copyLFS gives the host the container's Git LFS objects that it lacks. It skips a file whose content does not match its name.
func (r *run) copyLFS() error {
	return walkFiles(r.inside, lfsObjects, func(name string, _ fs.DirEntry) error {
		id := path.Base(name)
		if len(id) != 2*sha256.Size || name != path.Join(lfsObjects, id[:2], id[2:4], id) || exists(r.realPath(name)) {
			return nil
		}
		temporary, sum := r.realPath("lfs/tmp/fr-"+r.Worktree.ID()), sha256.New()
		defer func() { _ = os.Remove(temporary) }()
		if err := copyOut(r.inside, name, temporary, sum); err != nil {
			return fmt.Errorf("copy the LFS object %s: %w", id, err)
		} else if hex.EncodeToString(sum.Sum(nil)) != id {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(r.realPath(name)), 0o777); err != nil {
			return err
		}
		return os.Rename(temporary, r.realPath(name))
	})
}
