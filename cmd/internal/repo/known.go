package repo

import (
	"maps"
	"path/filepath"
	"slices"

	"fr/gitops"
	"fr/state/safefs"
)

// KnownProjects returns each repository that has or had a workspace in this home, and
// still exists. here, which may be nil, is among them.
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
			commonDirs, located[locator.Worktree] = append(commonDirs, locator.GitCommonDir), true
		}
	}
	folders, err := o.Home.WorktreeFolders()
	if err != nil {
		return nil, err
	}
	for _, worktree := range slices.Concat(slices.Collect(maps.Values(folders))...) {
		if !located[worktree] { // an older tool made it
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
	sorted := make([]*Project, 0, len(projects))
	for _, dir := range slices.Sorted(maps.Keys(projects)) {
		sorted = append(sorted, projects[dir])
	}
	return sorted, nil
}
