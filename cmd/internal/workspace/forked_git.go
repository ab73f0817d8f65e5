package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fr/cmd/internal/container/template"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/worktree/clone"
	"fr/gitops"
	"fr/state/safefs"
)

// This file gives a fork the git state that is not in its source's files: the repositories of submodules, and a sparse checkout.

const largestGitFile = 16 << 20

// saveFiles copies the worktree's files, so that no repository among them leads back to the source. It returns their size.
func (w Workspace) saveFiles(ctx context.Context, t template.Template, checkout gitops.Checkout) (int64, error) {
	var nested []string
	var guard sync.Mutex
	size, err := clone.Tree(ctx, w.Record.Worktree, t.Files(), func(name string) bool {
		if name != ".git" && path.Base(name) == ".git" {
			guard.Lock()
			defer guard.Unlock()
			nested = append(nested, name)
		}
		return belongsToOneWorkspace(name)
	})
	if err != nil {
		return 0, err
	}
	files := safefs.RealPath(t.Files())
	for _, name := range slices.Sorted(slices.Values(nested)) {
		dotGit := filepath.Join(files, name)
		if module := w.linkedModule(t, checkout, name); module != "" {
			if err := embedModule(ctx, module, dotGit); err != nil {
				return 0, err
			}
		}
		if leadsOutside(ctx, files, dotGit) {
			return 0, refusal.New(refusal.BadLayout, "%s in %s links to a repository or a worktree that a fork would share with it",
				name, w.Record.Branch).
				Then("move %s out of the worktree, or make it a clone with a .git folder of its own, and run the command again",
					path.Dir(name))
		}
	}
	return size, nil
}

// linkIn returns the path in a file such as .git or commondir, or "" if it is no such file.
func linkIn(file, prefix string) string {
	text, _ := safefs.ReadFileNoFollow(file, largestGitFile) // git can't follow it either
	if target, found := strings.CutPrefix(string(text), prefix); found {
		return strings.TrimRight(target, "\r\n")
	}
	return ""
}

// linkedModule returns the host folder of the source's own submodule repository that a .git file names, or "" if it names anything else.
func (w Workspace) linkedModule(t template.Template, checkout gitops.Checkout, name string) string {
	target, root, own := linkIn(filepath.Join(t.Files(), name), "gitdir: "), t.Worktree, safefs.RealPath(checkout.GitDir)
	if target == "" {
		return ""
	} else if w.hasContainer() { // one that was cloned on the host is not for a container, since its settings may hold a credential
		root, own = t.Root, w.container().GitDir().SeenAt(checkout.GitDir)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(root, path.Dir(name), target)
	}
	module, isOwn := safefs.Within(filepath.Join(checkout.GitDir, "modules"), filepath.Clean(target))
	dir := filepath.Join(own, "modules", module)
	if !isOwn || own == "" || safefs.RealPath(dir) != dir || !isFolder(filepath.Join(dir, "objects")) {
		return ""
	}
	return dir
}

// embedModule replaces a .git file with a copy of the repository, which is how fr checks submodules out. Those within it get their own.
func embedModule(ctx context.Context, module, dotGit string) error {
	if err := os.Remove(dotGit); err != nil {
		return err
	}
	_, err := clone.Tree(ctx, module, dotGit, func(name string) bool { return name == "modules" || name == "worktrees" })
	for _, name := range configFiles {
		err = errors.Join(err, replaceSettings(ctx, filepath.Join(dotGit, name), []string{"core.worktree"}, nil))
	}
	return err
}

var configFiles = []string{"config", "config.worktree"}

// leadsOutside reports whether git, given a .git file, link or folder, would use a repository or a worktree that is not under top.
func leadsOutside(ctx context.Context, top, dotGit string) bool {
	gitDir := safefs.Destination(filepath.Dir(dotGit), dotGit)
	isOutside := func(place string) bool { _, within := safefs.Within(top, place); return !within }
	if isOutside(gitDir) {
		return true
	} else if target := linkIn(gitDir, "gitdir: "); target != "" {
		if gitDir = safefs.Destination(filepath.Dir(dotGit), target); isOutside(gitDir) {
			return true
		}
	}
	links := []string{linkIn(filepath.Join(gitDir, "commondir"), "")}
	for _, name := range configFiles {
		settings, _ := readSettings(ctx, filepath.Join(gitDir, name)) // git stops at a file that it can't read
		links = append(links, gitops.Value(settings, "core.worktree"))
	}
	return slices.ContainsFunc(links, func(link string) bool { return link != "" && isOutside(safefs.Destination(gitDir, link)) })
}

// copySparse gives one git folder the sparse checkout of another, or none if that has none.
func copySparse(ctx context.Context, from, to string) error {
	const patternsFile = "info/sparse-checkout"
	patterns, err := safefs.ReadFileIn(from, patternsFile, largestGitFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = safefs.RemoveFile(filepath.Join(to, patternsFile))
	} else if err == nil {
		err = safefs.WriteFile(filepath.Join(to, patternsFile), patterns, 0o644)
	}
	settings, readErr := readSettings(ctx, filepath.Join(from, "config.worktree"))
	keys := []string{"core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse"}
	return errors.Join(err, readErr, replaceSettings(ctx, filepath.Join(to, "config.worktree"), keys, settings))
}

// readSettings reads a config file that may be missing. It follows no link.
func readSettings(ctx context.Context, file string) ([]gitops.Setting, error) {
	text, err := safefs.ReadFileNoFollow(file, largestGitFile)
	if safefs.IsAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return gitops.ParseConfig(ctx, string(text))
}

// replaceSettings gives some keys of a config file the values that they have in from, and removes those that have none.
func replaceSettings(ctx context.Context, file string, keys []string, from []gitops.Setting) error {
	old, err := readSettings(ctx, file)
	settings := slices.DeleteFunc(slices.Clone(old), func(s gitops.Setting) bool { return slices.Contains(keys, s.Key) })
	for _, setting := range from {
		if slices.Contains(keys, setting.Key) {
			settings = append(settings, setting)
		}
	}
	if err != nil || slices.Equal(settings, old) {
		return err
	}
	return safefs.WriteFile(file, []byte(gitops.FormatConfig(settings)), 0o644)
}
