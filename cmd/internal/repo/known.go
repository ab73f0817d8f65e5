package repo

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state/safefs"
)

// KnownProjects returns every existing repository that has or had a workspace in the fr home, sorted by common
// git folder. The result includes here, unless it is nil.
func (o Operator) KnownProjects(here *Project) ([]*Project, error) {
	commonDirs, err := o.Home.Claimants()
	if err != nil {
		return nil, err
	}
	runtimes, err := o.Home.Runtimes()
	if err != nil {
		return nil, err
	}
	located := map[string]bool{}
	for _, runtime := range runtimes {
		if locator, err := runtime.Locator(); err == nil {
			commonDirs = append(commonDirs, locator.GitCommonDir)
			located[locator.Worktree] = true
		}
	}
	folders, err := o.Home.WorktreeFolders()
	if err != nil {
		return nil, err
	}
	for _, worktree := range slices.Concat(slices.Collect(maps.Values(folders))...) {
		if !located[worktree] { // a worktree that an older tool made has no locator
			commonDirs = append(commonDirs, gitops.Registrar(worktree))
		}
	}
	projects := map[string]*Project{}
	for _, dir := range commonDirs {
		if projects[dir] != nil || dir == "" {
			continue
		}
		if exists, _ := safefs.Exists(filepath.Join(dir, "HEAD")); exists {
			projects[dir] = o.ProjectAt(dir)
		}
	}
	if here != nil {
		projects[here.Git.CommonDir] = here
	}
	return slices.SortedFunc(maps.Values(projects), func(a, b *Project) int {
		return strings.Compare(a.Git.CommonDir, b.Git.CommonDir)
	}), nil
}
