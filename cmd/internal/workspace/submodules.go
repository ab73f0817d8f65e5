package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/state/safefs"
)

// superproject is a checkout that may have submodules, together with its counterpart in the base checkout.
type superproject struct {
	checkout gitops.Checkout
	// url is the URL that relative submodule URLs are resolved against.
	url string
	// baseDir and baseGitDir are the counterpart's folder and git folder. They may not exist.
	baseDir, baseGitDir string
}

// addSubmodules checks out each submodule as a repository with its own .git folder. Git's usual link to a git folder
// outside the worktree would be broken in a container.
func (w *Workspace) addSubmodules(ctx context.Context, checkout gitops.Checkout) error {
	if present, err := safefs.Exists(filepath.Join(checkout.Dir, ".gitmodules")); !present {
		return err
	}
	root, err := w.Project.Root(ctx)
	if err != nil {
		return err
	}
	top := superproject{checkout: checkout, url: root, baseDir: root, baseGitDir: w.Project.Git.CommonDir}
	if upstream, err := w.Project.Upstream(ctx); err != nil {
		return err
	} else if upstream != nil { // a fork's submodules are rarely forked with it
		top.url = w.Project.Git.AbsoluteURL(upstream.URL)
	}
	w.addSubmodulesOf(ctx, top)
	return context.Cause(ctx)
}

// addSubmodulesOf checks out the submodules of super, recursively. A submodule that fails causes only a warning,
// because the rest of the workspace is usable without it.
func (w *Workspace) addSubmodulesOf(ctx context.Context, super superproject) {
	modules, err := super.checkout.Submodules(ctx)
	if err != nil {
		w.Project.Log.Warnf("the submodules of %s were left empty: %s", super.checkout.Dir, ui.OneLine(err))
	}
	for _, module := range modules {
		if err := w.addSubmodule(ctx, super, module); err != nil {
			w.Project.Log.Warnf("submodule %s was left empty:", module.Path)
			w.Project.Log.Verbatim(err.Error())
		}
	}
}

// addSubmodule checks out one submodule, from the base checkout's copy if that has the commit, and otherwise from its
// URL. It does nothing if the submodule's folder already has files. The checkout is made under another name, so that
// one that is interrupted never looks finished.
func (w *Workspace) addSubmodule(ctx context.Context, super superproject, module gitops.Submodule) error {
	dir := filepath.Join(super.checkout.Dir, module.Path)
	if !filepath.IsLocal(module.Name) || safefs.RealPath(dir) != dir {
		return errors.New("its name or path points outside the checkout")
	}
	if vacant, err := safefs.IsVacant(dir); err != nil || !vacant {
		return err
	}
	inner := superproject{
		baseDir:    filepath.Join(super.baseDir, module.Path),
		baseGitDir: filepath.Join(super.baseGitDir, "modules", module.Name),
	}
	if info, err := os.Stat(filepath.Join(inner.baseDir, ".git")); err == nil && info.IsDir() {
		inner.baseGitDir = filepath.Join(inner.baseDir, ".git")
	}
	// A URL in the base checkout's git config overrides the one in .gitmodules.
	baseSettings, _ := gitops.SettingsIn(ctx, filepath.Join(super.baseGitDir, "config"))
	baseURL := gitops.Value(baseSettings, "submodule."+module.Name+".url")
	inner.url = resolveURL(super.url, cmp.Or(baseURL, module.URL))
	if baseURL == "" { // a PR must not choose what is fetched with the operator's credentials
		if number, err := w.Project.CopiedPR(ctx, w.Record); err != nil {
			return err
		} else if number != 0 {
			return fmt.Errorf("its URL comes from PR %d, and the base checkout has not initialised a submodule of that name", number)
		}
	}

	partial := filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".fr-partial")
	defer func() { _ = safefs.RemoveTree(partial) }()
	err := errors.Join(safefs.RemoveTree(partial), os.MkdirAll(partial, 0o777))
	if err == nil {
		inner.checkout, err = gitops.Init(ctx, partial, "main", module.Commit.Format(), nil)
	}
	if err == nil && inner.checkout.Borrow(ctx, inner.baseGitDir, module.Commit) != nil {
		w.Project.Log.Noticef("fetching submodule %s", module.Path)
		err = inner.checkout.FetchModule(ctx, inner.url, module.Commit, w.Project.AtTerminal)
	}
	if err == nil {
		err = inner.checkout.Settle(ctx, gitops.WithoutCredentials(inner.url), w.committerSettings(ctx), module.Commit)
	}
	if err != nil {
		return err
	}
	w.addSubmodulesOf(ctx, inner)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return syscall.Rename(partial, dir) // unlike os.Rename, this replaces an empty folder
}

// committerSettings returns user.name and user.email. They are copied into each submodule, because a container can't
// read the operator's git config.
func (w *Workspace) committerSettings(ctx context.Context) []gitops.Setting {
	all, _ := w.Project.Git.Settings(ctx) // if this fails, git itself reports the missing name at the first commit
	return slices.DeleteFunc(slices.Clone(all), func(s gitops.Setting) bool { return s.Key != "user.name" && s.Key != "user.email" })
}

// resolveURL resolves a submodule's URL as git does: each ../ removes the last component of the superproject's URL.
func resolveURL(super, relative string) string {
	if !strings.HasPrefix(relative, "./") && !strings.HasPrefix(relative, "../") {
		return relative
	}
	super, separator := strings.TrimRight(super, "/"), "/"
	for {
		if rest, found := strings.CutPrefix(relative, "./"); found {
			relative = rest
		} else if rest, found := strings.CutPrefix(relative, "../"); found {
			end := max(strings.LastIndexAny(super, "/:"), 0)
			super, separator, relative = super[:end], super[end:min(end+1, len(super))], rest
		} else {
			return super + separator + relative
		}
	}
}
