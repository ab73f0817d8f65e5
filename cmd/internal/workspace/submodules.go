package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/state/safefs"
)

// superproject is a checkout with submodules, and its counterpart in the base checkout.
type superproject struct {
	checkout gitops.Checkout
	// url is what relative submodule URLs start from.
	url string
	// baseDir and baseGitDir may not exist.
	baseDir, baseGitDir string
}

// addSubmodules gives each submodule a repository of its own, inside its folder:
// a link to a git folder elsewhere would not hold in a container.
func (w *Workspace) addSubmodules(ctx context.Context, checkout gitops.Checkout) error {
	if present, err := safefs.Exists(filepath.Join(checkout.Dir, ".gitmodules")); !present {
		return err
	}
	root, err := w.Project.Root(ctx)
	if err != nil {
		return err
	}
	top := superproject{checkout: checkout, url: root, baseDir: root, baseGitDir: w.Project.Git.CommonDir}
	if origin, err := w.Project.Origin(ctx); err != nil {
		return err
	} else if origin != nil {
		top.url = origin.URL
	}
	w.fill(ctx, top)
	return context.Cause(ctx)
}

// fill only warns of a submodule that can't be had, since the rest is of use without it.
func (w *Workspace) fill(ctx context.Context, super superproject) {
	modules, err := super.checkout.Submodules(ctx)
	if err != nil {
		w.Project.Log.Warnf("the submodules of %s were left empty: %s", super.checkout.Dir, ui.OneLine(err))
	}
	for _, module := range modules {
		inner, err := w.addSubmodule(ctx, super, module)
		if err != nil {
			w.Project.Log.Warnf("submodule %s was left empty:", module.Path)
			w.Project.Log.Verbatim(err.Error())
		} else if inner.checkout.Dir != "" {
			w.fill(ctx, inner)
		}
	}
}

func (w *Workspace) addSubmodule(ctx context.Context, super superproject, module gitops.Submodule) (superproject, error) {
	dir := filepath.Join(super.checkout.Dir, module.Path)
	if !filepath.IsLocal(module.Name) || safefs.RealPath(dir) != dir {
		return superproject{}, errors.New("its name or path leads out of the checkout")
	}
	if vacant, err := safefs.IsVacant(dir); err != nil || !vacant {
		return superproject{}, err
	}
	inner := superproject{baseDir: filepath.Join(super.baseDir, module.Path), baseGitDir: filepath.Join(super.baseGitDir, "modules", module.Name)}
	if info, err := os.Stat(filepath.Join(inner.baseDir, ".git")); err == nil && info.IsDir() {
		inner.baseGitDir = filepath.Join(inner.baseDir, ".git")
	}
	chosen, _ := gitops.SettingsIn(ctx, filepath.Join(super.baseGitDir, "config")) // the operator's own URL, if any
	inner.url = resolveURL(super.url, cmp.Or(gitops.Value(chosen, "submodule."+module.Name+".url"), module.URL))

	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		inner.checkout, err = gitops.Init(ctx, dir, "main", module.Commit.Format(), nil)
	}
	if err == nil && inner.checkout.Borrow(ctx, inner.baseGitDir, module.Commit) != nil {
		w.Project.Log.Noticef("fetching submodule %s", module.Path)
		err = inner.checkout.FetchModule(ctx, inner.url, module.Commit, w.Project.AtTerminal)
	}
	if err == nil {
		err = inner.checkout.Settle(ctx, gitops.WithoutCredentials(inner.url), w.identity(ctx), module.Commit)
	}
	if err != nil {
		return superproject{}, errors.Join(err, os.RemoveAll(dir), os.Mkdir(dir, 0o777))
	}
	return inner, nil
}

// identity is who commits, which a container can't read from the operator's own settings.
func (w *Workspace) identity(ctx context.Context) []gitops.Setting {
	all, _ := w.Project.Git.Settings(ctx) // git then says that it lacks a name
	return slices.DeleteFunc(slices.Clone(all), func(s gitops.Setting) bool { return s.Key != "user.name" && s.Key != "user.email" })
}

// resolveURL follows git: each ../ takes the last part off the superproject's URL.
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
