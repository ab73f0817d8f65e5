package gitdir

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
