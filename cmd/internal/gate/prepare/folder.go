package prepare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/evidence"
	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// evidenceFolder holds the artifact and the logs. A container can write there too, so all access goes through an os.Root.
type evidenceFolder struct {
	root *os.Root
	// dir is evidence.Dir or, if that is a link, the folder within the checkout that it points to.
	dir string
}

// findEvidenceFolder returns the evidence folder relative to the checkout, and changes nothing. It refuses a folder outside
// the checkout or in .git, and one where writing would replace a tracked file or a newer fr's artifact.
func findEvidenceFolder(checkout string, tracked map[string]bool) (string, error) {
	given := filepath.Join(checkout, evidence.Dir)
	dir, inside := safefs.Within(checkout, safefs.RealPath(given))
	info, err := os.Stat(given)
	if present, _ := safefs.Exists(given); !inside || ignored.Top(dir) == ".git" || (present && (err != nil || !info.IsDir())) {
		return "", refusal.New(refusal.PlantedLink, "%s is not a folder within the checkout, so fr can't write its evidence there", given).
			Then("move it aside or make it a real folder, then run the command again")
	}
	for _, name := range evidence.Names {
		if name = path.Join(dir, name); tracked[name] {
			return "", refusal.New(refusal.BadPath, "%s is tracked, and fr never overwrites a tracked file", name).
				Then("run `%s`, and commit that", runner.Join("git", "rm", "--", name))
		}
	}
	if _, err := ReadArtifact(checkout, evidence.ArtifactPath); errors.As(err, new(*state.NewerError)) {
		return "", err
	}
	return dir, nil
}

// clear removes the previous evidence, so that the gate can't accept it if this `fr prepare` is killed.
func (f evidenceFolder) clear() error {
	for _, name := range evidence.Names {
		if err := f.root.Remove(path.Join(f.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("remove the previous evidence: %w", err)
		}
	}
	return nil
}

// excludeFromGit keeps the evidence out of `git status` through info/exclude. If the repository's ignore rules override
// that, it adds a .gitignore to the folder. The caller holds the git lock.
func (f evidenceFolder) excludeFromGit(ctx context.Context, checkout policy.Checkout) error {
	if err := checkout.Project.Git.Exclude(gitops.LiteralPattern(f.dir) + "/" + evidence.IgnorePattern); err != nil {
		return err
	}
	var names []string
	for _, name := range evidence.Names {
		names = append(names, path.Join(f.dir, name))
	}
	ignored, err := checkout.Git.IgnoredAmong(ctx, names)
	if err != nil || len(ignored) == len(names) {
		return err
	}
	own := path.Join(f.dir, ".gitignore")
	if _, err := f.root.Lstat(own); err == nil {
		return refusal.New(refusal.BadPath, "the repository's ignore rules would leave %s in `git status`", evidence.ArtifactPath).
			Then("add the line `%s` to the end of %s", evidence.IgnorePattern, own)
	}
	return f.write(".gitignore", []byte(evidence.OwnIgnore))
}

// create replaces a file with a new, empty one. It never writes through a link that has the file's name.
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
	return safefs.File{Data: data, Temporary: evidence.ArtifactName + ".partial"}.WriteIn(f.root, path.Join(f.dir, name))
}
