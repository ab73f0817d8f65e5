package gitops

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// WritePack writes a new pack file with every object that is reachable from tips and not from exclude. It then
// verifies the pack by having git index it.
func (c Checkout) WritePack(ctx context.Context, path string, tips, exclude []OID) error {
	g, done, err := c.withoutFiles().open(ctx)
	if err != nil {
		return err
	}
	defer done()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// A partial clone lacks objects that its remote has.
	err = g.stream(ctx, strings.NewReader(oidLines("", tips)+oidLines("^", exclude)), file,
		"pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset", "--missing=allow-any")
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return g.lowMemory().do(ctx, "index-pack", "-o", path+".idx", path)
}

// AddPack adds the objects in a file from WritePack to the repository.
func (c Checkout) AddPack(ctx context.Context, path string) error {
	g, done, err := c.withoutFiles().open(ctx)
	if err != nil {
		return err
	}
	defer done()
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return g.stream(ctx, file, io.Discard, "index-pack", "--stdin")
}

// EnsureBranch creates a branch at a commit, unless the branch exists. It returns false if the branch exists at
// another commit, and fails if part of the commit's history is missing.
func (c Checkout) EnsureBranch(ctx context.Context, branch string, at OID) (bool, error) {
	g, done, err := c.withoutFiles().open(ctx)
	if err != nil {
		return false, err
	}
	defer done()
	if err := c.checkSpelling(ctx, g, branch); err != nil {
		return false, err
	}
	if existing, err := g.resolve(ctx, LocalRef(branch)); err != nil || existing != "" {
		return existing == at, err
	}
	if err := g.do(ctx, "rev-list", "--quiet", string(at), "--not", "--branches", "--remotes"); err != nil {
		return false, err
	}
	return true, g.with("-c", "core.logAllRefUpdates=false").finishing().do(ctx, "update-ref", LocalRef(branch), string(at), "")
}

// ShallowRoots returns the commits whose parents a shallow clone lacks.
func (c Checkout) ShallowRoots() ([]OID, error) { return c.commitsInFile("shallow") }

// Init makes a repository in an existing folder, with HEAD on a branch that
// does not exist yet. It keeps refs in files even if git's default is a reftable,
// which an older git in a container could not read.
func Init(ctx context.Context, dir, branch string, format ObjectFormat, shallowRoots []OID) (Checkout, error) {
	c := Checkout{Dir: dir, GitDir: filepath.Join(dir, ".git")}
	// Git before 2.45 has no --ref-format, and ignores this variable.
	g := git{dir: dir}.withEnv("GIT_DEFAULT_REF_FORMAT=files")
	err := g.do(ctx, "init", "--quiet", "--template=", "--object-format="+string(format), "--initial-branch="+branch)
	if err == nil && len(shallowRoots) > 0 {
		err = os.WriteFile(filepath.Join(c.GitDir, "shallow"), []byte(oidLines("", shallowRoots)), 0o666)
	}
	return c, err
}

// FillIn builds the index of a new repository from HEAD, and writes the tracked files that are missing. It runs no filter.
func (c Checkout) FillIn(ctx context.Context) error {
	g := c.git().withEnv("GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	if err := g.do(ctx, "read-tree", "HEAD"); err != nil {
		return err
	}
	return g.checkOutMissing(ctx)
}
