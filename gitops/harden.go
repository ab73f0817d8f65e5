package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"fr/runner"
)

// hardening holds what is needed to keep git from running a program that a container wrote into a checkout.
type hardening struct {
	// commonDir is the common git folder. Its settings are trusted unless nested is set.
	commonDir string
	// nested is set for a submodule or other repository inside another checkout.
	nested bool
	// filters holds the options and variables that make filters start outside the checkout.
	filters git
}

// Harden marks a linked worktree as one that a container can write. Calls on the result read no setting from the
// worktree's own git folder. They start filters in the base checkout, so that a filter command with a relative
// path runs the operator's copy of the script.
func (r *Repo) Harden(ctx context.Context, c Checkout) (Checkout, error) {
	filters, err := r.relocatedFilters(ctx)
	c.hardening = &hardening{commonDir: r.CommonDir, filters: filters}
	return c, err
}

// lfsFilter matches Git LFS's standard filter commands. They run no code from the checkout, and must start in it.
var lfsFilter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^git[- ]lfs (filter-process|clean|smudge)( --skip)?( -- %f)?$`)
})

// relocatedFilters returns options that override each configured filter with one that first changes to the base checkout.
func (r *Repo) relocatedFilters(ctx context.Context) (git, error) {
	settings, err := r.Settings(ctx)
	var filters git
	for i, setting := range settings {
		if !strings.HasPrefix(setting.Key, "filter.") || strings.HasSuffix(setting.Key, ".required") {
			continue
		}
		// This uses --config-env because -c would split a filter's name at its first "=".
		variable := fmt.Sprintf("FR_FILTER_%d", i)
		filters = filters.with("--config-env=" + setting.Key + "=" + variable).withEnv(variable + "=" + r.filterInBase(setting))
	}
	return filters, err
}

// filterInBase returns a filter's command, changed to start in the base checkout.
func (r *Repo) filterInBase(filter Setting) string {
	enterBase := "unset " + strings.Join(locationVariables, " ") + "; cd " + runner.Quote(r.git().dir) + " || exit; "
	switch {
	case filter.Value == "" || lfsFilter().MatchString(filter.Value):
		return filter.Value
	case strings.HasSuffix(filter.Key, ".process"):
		return enterBase + filter.Value
	}
	return strings.ReplaceAll(enterBase, "%", "%%") + filter.Value // git expands % in clean and smudge commands
}

// Nested returns the submodule or other repository at a path in the checkout, or fs.ErrNotExist if there is
// none. The result is hardened: of its own settings, only a few that name no program are used.
func (c Checkout) Nested(path string) (Checkout, error) {
	dir := filepath.Join(c.Dir, path)
	gitDir := filepath.Join(dir, ".git")
	info, err := os.Stat(gitDir)
	if err != nil {
		return Checkout{}, err
	}
	if !info.IsDir() {
		if gitDir, err = readPathFile(gitDir, "gitdir: ", dir); err != nil {
			return Checkout{}, err
		}
	}
	nested := hardening{nested: true}
	if c.hardening != nil {
		nested.filters = c.hardening.filters
	}
	nested.commonDir, err = readPathFile(filepath.Join(gitDir, "commondir"), "", gitDir)
	if errors.Is(err, fs.ErrNotExist) {
		nested.commonDir, err = gitDir, nil
	}
	return Checkout{Dir: dir, GitDir: gitDir, hardening: &nested}, err
}

// open prepares to run commands that read the checkout's files. Call done after the last of them.
//
// For a hardened checkout, git gets a temporary git folder in place of the real one, whose settings a
// container can write. The temporary folder has a copy of HEAD, and git still uses the real index.
func (c Checkout) open(ctx context.Context) (g git, done func(), err error) {
	if c.hardening == nil {
		return c.git(), func() {}, nil
	}
	parent := ""
	if !c.hardening.nested {
		// Inside the common git folder, the operator's includeIf "gitdir:" rules still match.
		parent = filepath.Join(c.hardening.commonDir, "fr", "tmp")
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return git{}, nil, fmt.Errorf("create a temporary git folder: %w", err)
		}
	}
	tempGitDir, err := os.MkdirTemp(parent, "fr-git-")
	if err != nil {
		return git{}, nil, fmt.Errorf("create a temporary git folder: %w", err)
	}
	done = func() { _ = os.RemoveAll(tempGitDir) }
	if err := c.fillTempGitDir(ctx, tempGitDir); err != nil {
		done()
		return git{}, nil, err
	}
	index := filepath.Join(c.GitDir, "index")
	c.GitDir = tempGitDir
	return c.git().withEnv("GIT_INDEX_FILE=" + index), done, nil
}

// query opens the checkout for one command, feeds it input, and returns its stdout.
func (c Checkout) query(ctx context.Context, input string, args ...string) (string, error) {
	g, done, err := c.open(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	return g.feed(ctx, input, args...)
}

// withoutFiles returns the checkout for commands that read only objects, refs and the index.
// They start in the git folder, so they work after the working tree is deleted.
func (c Checkout) withoutFiles() Checkout {
	c.Dir = c.GitDir
	return c
}

func (c Checkout) fillTempGitDir(ctx context.Context, tempGitDir string) error {
	head, err := readSmallFile(filepath.Join(c.GitDir, "HEAD"))
	if err != nil {
		return fmt.Errorf("read the HEAD of %s: %v", c.Dir, err) //nolint:errorlint // fs.ErrNotExist would mean "no repository"
	}
	files := map[string]string{"HEAD": head}
	var links []string
	entries, err := os.ReadDir(c.GitDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name == "reftable" || strings.HasPrefix(name, "sharedindex.") {
			links = append(links, filepath.Join(c.GitDir, name))
		}
	}
	if !c.hardening.nested {
		files["commondir"] = c.hardening.commonDir
	} else {
		if files["config"], err = essentialConfig(ctx, c.hardening.commonDir); err != nil {
			return err
		}
		for _, name := range []string{"objects", "refs", "packed-refs", "logs", "shallow", "info"} {
			links = append(links, filepath.Join(c.hardening.commonDir, name))
		}
	}
	err = writeFiles(tempGitDir, files)
	for _, target := range links {
		err = errors.Join(err, os.Symlink(target, filepath.Join(tempGitDir, filepath.Base(target))))
	}
	return err
}

// essentialConfig returns a config file with only those of a repository's settings that git needs to read it
// correctly. None of them names a program.
func essentialConfig(ctx context.Context, commonDir string) (string, error) {
	out, err := git{dir: "/"}.optional(ctx, "config", "--file", filepath.Join(commonDir, "config"), "--no-includes", "-z", "--get-regexp",
		`^(extensions\.(objectformat|refstorage)|core\.(filemode|ignorecase|precomposeunicode|symlinks|autocrlf|eol))$`)
	version := Setting{Key: "core.repositoryformatversion", Value: "1"}
	return FormatConfig(append([]Setting{version}, parseLocalSettings(out)...)), err
}
