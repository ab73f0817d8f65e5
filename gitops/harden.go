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

	"fr/runner"
	"fr/state/safefs"
)

// hardening is what keeps git from running code that lies in a checkout.
type hardening struct {
	// commonDir is trusted, unless the checkout is nested in another.
	commonDir string
	nested    bool
	// filters holds the flags and variables that move filters out of the checkout.
	filters git
}

// Harden marks a linked worktree as one that a container can write. Calls on it
// read no setting from its own git folder, and start filters in the base
// checkout, so that a filter's script is the operator's copy.
func (r *Repo) Harden(ctx context.Context, c Checkout) (Checkout, error) {
	filters, err := r.relocatedFilters(ctx)
	c.hardening = &hardening{commonDir: r.CommonDir, filters: filters}
	return c, err
}

// lfsFilter runs nothing of the checkout's, and needs to start in it.
var lfsFilter = regexp.MustCompile(`^git[- ]lfs (filter-process|clean|smudge)( --skip)?( -- %f)?$`)

func (r *Repo) relocatedFilters(ctx context.Context) (git, error) {
	settings, err := r.Settings(ctx)
	leave := "unset " + strings.Join(locationVariables, " ") + "; cd " + runner.Quote(r.git().dir) + " || exit; "
	var filters git
	for i, setting := range settings {
		kind := setting.Key[strings.LastIndexByte(setting.Key, '.')+1:]
		if !strings.HasPrefix(setting.Key, "filter.") || kind == "required" {
			continue
		}
		command := setting.Value
		switch {
		case command == "" || lfsFilter.MatchString(command):
		case kind == "process":
			command = leave + command
		default:
			command = strings.ReplaceAll(leave, "%", "%%") + command
		}
		// Not -c, which would split a driver's name at its first "=".
		variable := fmt.Sprintf("FR_FILTER_%d", i)
		filters = filters.with("--config-env=" + setting.Key + "=" + variable).withEnv(variable + "=" + command)
	}
	return filters, err
}

// Nested returns the submodule or other repository at a path in the checkout,
// or fs.ErrNotExist when there is none. Its own settings are never used.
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

// readPathFile reads a file that holds a path, which may be relative to base.
func readPathFile(file, prefix, base string) (string, error) {
	text, err := readSmallFile(file)
	target := strings.TrimRight(strings.TrimPrefix(text, prefix), "\r\n")
	if !filepath.IsAbs(target) {
		target = filepath.Join(base, target)
	}
	return target, err
}

// readSmallFile reads one of git's one-line files, in whose place a container may have put anything.
func readSmallFile(path string) (string, error) {
	data, err := safefs.ReadFileNoFollow(path, 8<<10)
	return string(data), err
}

// open returns the git for commands that read the checkout's files. Call done
// after the last of them. For a guarded checkout, git is given a stand-in for
// the git folder, with the real index and a copy of HEAD.
func (c Checkout) open(ctx context.Context) (g git, done func(), err error) {
	if c.hardening == nil {
		return c.git(), func() {}, nil
	}
	parent := ""
	if !c.hardening.nested { // there, the operator's includeIf "gitdir:" rules still match
		parent = filepath.Join(c.hardening.commonDir, "fr", "tmp")
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return git{}, nil, err
		}
	}
	standIn, err := os.MkdirTemp(parent, "fr-git-")
	if err != nil {
		return git{}, nil, err
	}
	done = func() { _ = os.RemoveAll(standIn) }
	if err := c.fillTempGitDir(ctx, standIn); err != nil {
		done()
		return git{}, nil, err
	}
	index := filepath.Join(c.GitDir, "index")
	c.GitDir = standIn
	return c.git().withEnv("GIT_INDEX_FILE=" + index), done, nil
}

func (c Checkout) fillTempGitDir(ctx context.Context, standIn string) error {
	head, err := readSmallFile(filepath.Join(c.GitDir, "HEAD"))
	if err != nil {
		return fmt.Errorf("read the HEAD of %s: %v", c.Dir, err) //nolint:errorlint // it must not pass for an absent repository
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
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(standIn, name), []byte(text), 0o600))
	}
	for _, target := range links {
		err = errors.Join(err, os.Symlink(target, filepath.Join(standIn, filepath.Base(target))))
	}
	return err
}

// essentialConfig returns a config file with only the settings without which a
// repository can't be read rightly. None of them names a program.
func essentialConfig(ctx context.Context, commonDir string) (string, error) {
	out, err := git{dir: "/"}.optional(ctx, "config", "--file", filepath.Join(commonDir, "config"), "--no-includes", "-z", "--get-regexp",
		`^(extensions\.(objectformat|refstorage)|core\.(filemode|ignorecase|precomposeunicode|symlinks|autocrlf|eol))$`)
	settings := []Setting{{Key: "core.repositoryformatversion", Value: "1"}}
	for _, entry := range splitOutput(out, "\x00") {
		settings = append(settings, parseSetting(entry))
	}
	return FormatConfig(settings), err
}
