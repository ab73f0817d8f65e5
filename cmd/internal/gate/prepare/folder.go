package prepare

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

const (
	evidenceDir  = ".claude"
	artifactName = "worktree-prepare.json"
	setupLog     = "worktree-prepare-setup.log"
	baselineLog  = "worktree-prepare-baseline.log"
	// evidencePattern also covers the artifact while it is being written.
	evidencePattern = "worktree-prepare[-.]*"
	// ownIgnore is for a repository whose rules, such as "!*.json", override info/exclude.
	ownIgnore = "# Written by fr prepare.\n/.gitignore\n/" + evidencePattern + "\n"
)

var evidenceNames = []string{artifactName, setupLog, baselineLog}

// evidenceFolder is where the artifact and the logs go. A container may write there too.
type evidenceFolder struct {
	root *os.Root
	// dir is evidenceDir, or the folder of the checkout that it is a link to.
	dir string
}

// findEvidenceFolder refuses a place where the evidence can't go, and changes nothing.
func findEvidenceFolder(checkout string, tracked map[string]bool) (string, error) {
	given := filepath.Join(checkout, evidenceDir)
	dir, inside := safefs.Within(checkout, safefs.RealPath(given))
	info, err := os.Stat(given)
	if present, _ := safefs.Exists(given); !inside || ignored.Top(dir) == ".git" || (present && (err != nil || !info.IsDir())) {
		return "", refusal.New(refusal.Tampered, "%s is not a folder within the checkout, and fr writes its evidence nowhere else", given).
			Then("move it aside or make it a real folder, then run the command again")
	}
	for _, name := range evidenceNames {
		if name = path.Join(dir, name); tracked[name] {
			return "", refusal.New(refusal.BadPath, "%s is tracked, and fr never overwrites a tracked file", name).
				Then("run `%s`, and commit that", runner.Join("git", "rm", "--", name))
		}
	}
	if _, err := ReadArtifact(checkout, ArtifactPath); errors.As(err, new(*state.NewerError)) {
		return "", err
	}
	return dir, nil
}

// clear removes the last evidence, which must not outlive a preparation that is killed.
func (f evidenceFolder) clear() error {
	for _, name := range evidenceNames {
		if err := f.root.Remove(path.Join(f.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// hide keeps the evidence out of `git status`.
func (f evidenceFolder) hide(ctx context.Context, site policy.Site) error {
	lock, err := site.Project.Store.LockGit(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := site.Project.Git.Exclude(gitops.LiteralPattern(f.dir) + "/" + evidencePattern); err != nil {
		return err
	}
	var names []string
	for _, name := range evidenceNames {
		names = append(names, path.Join(f.dir, name))
	}
	ignored, err := site.Checkout.IgnoredAmong(ctx, names)
	if err != nil || len(ignored) == len(names) {
		return err
	}
	own := path.Join(f.dir, ".gitignore")
	if _, err := f.root.Lstat(own); err == nil {
		return refusal.New(refusal.BadPath, "the repository's ignore rules would leave %s in `git status`", ArtifactPath).
			Then("add the line `%s` to the end of %s", evidencePattern, own)
	}
	return f.write(".gitignore", []byte(ownIgnore))
}

// create makes a new file, so that no link in its place is written through.
func (f evidenceFolder) create(name string) (*os.File, error) {
	if err := f.root.MkdirAll(f.dir, 0o777); err != nil {
		return nil, err
	}
	name = path.Join(f.dir, name)
	_ = f.root.Remove(name) // if that fails, so does the open
	return f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// write replaces a file atomically.
func (f evidenceFolder) write(name string, data []byte) error {
	if err := f.root.MkdirAll(f.dir, 0o777); err != nil {
		return err
	}
	return safefs.File{Data: data, Temporary: artifactName + ".partial"}.WriteIn(f.root, path.Join(f.dir, name))
}

// Disposable returns a test for the ignored files that fr itself put in a site,
// and that nobody would miss.
func Disposable(site policy.Site) func(name string) bool {
	checkout := site.Checkout.Dir
	dir, _ := safefs.Within(checkout, safefs.RealPath(filepath.Join(checkout, evidenceDir)))
	artifact, _ := ReadArtifact(checkout, ArtifactPath) // without one, nothing was hydrated
	source := artifact.AgentConfigSource
	if _, goesToo := safefs.Within(checkout, safefs.RealPath(source)); goesToo || !filepath.IsAbs(source) {
		source = ""
	}
	return func(name string) bool {
		if name == path.Join(dir, ".gitignore") {
			if text, _ := safefs.ReadFileIn(checkout, name, len(ownIgnore)); string(text) == ownIgnore {
				return true
			}
		}
		return (path.Dir(name) == dir && slices.Contains(evidenceNames, path.Base(name))) || site.Leased(name) ||
			(slices.Contains(ignored.AgentPaths, ignored.Top(name)) && ignored.Unchanged(source, checkout, name))
	}
}
