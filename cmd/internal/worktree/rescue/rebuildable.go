package rescue

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"fr/gitops"
	"fr/state/safefs"
)

// rebuildable lists the names of folders that a package manager or build tool generates. Names such as build and out
// are not listed, because people keep their own files in such folders.
var rebuildable = []string{
	"node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".vite",
	".venv", "venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".eggs",
	"target", ".gradle", ".cache", ".ccache", ".dart_tool", ".stack-work", "dist-newstyle", "_build", ".zig-cache", "DerivedData", "Pods",
}

// toolFiles covers the rebuildable names that are also ordinary words. For each, it lists the files that prove that a
// tool generated the folder. The paths are relative to that folder.
var toolFiles = map[string][]string{
	"target": {"CACHEDIR.TAG", "../Cargo.toml", "../pom.xml", "../build.sbt", "../project.clj"},
	"venv":   {"pyvenv.cfg"},
	"Pods":   {"Manifest.lock"},
}

// isToolFolder reports whether a folder is rebuildable although no ignore rule names it. The name alone is not always
// enough, because data/target or src/target may hold the user's own files.
func (a *assessment) isToolFolder(dir string) bool {
	name := path.Base(dir)
	proofs, plainWord := toolFiles[name]
	if !plainWord {
		return slices.Contains(rebuildable, name)
	}
	return slices.ContainsFunc(proofs, func(proof string) bool {
		present, _ := safefs.Exists(filepath.Join(a.worktree.Dir, dir, proof))
		return present
	})
}

// PodsGitFolder is the name under which a nested repository's .git comes home from a pod. Git is never run on it.
const PodsGitFolder = ".git-of-pod"

// findRepositories returns the outermost checkouts in a folder, and the git folders that are bare or damaged. It only lists folders,
// since there can be very many.
func (a *assessment) findRepositories(top string) (checkouts map[string]gitops.Checkout, gitDirs []string) {
	checkouts = map[string]gitops.Checkout{}
	for pending := []string{path.Clean(top)}; len(pending) > 0; pending = pending[1:] {
		dir := pending[0]
		entries, _ := os.ReadDir(filepath.Join(a.worktree.Dir, dir)) // what a tool has closed to the operator is the tool's
		has := func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		}
		if path.Base(dir) == ".git" || (has("HEAD") && has("objects") && has("refs")) {
			gitDirs = append(gitDirs, dir)
			continue
		}
		if has(".git") {
			if nested, err := a.worktree.Nested(dir); err == nil && nested.IsRepository() {
				checkouts[dir] = nested
				continue
			}
		}
		if has(PodsGitFolder) { // git can't be asked which of its files were edited, so all are saved
			gitDirs = append(gitDirs, dir)
			continue
		}
		for _, entry := range entries {
			if entry.IsDir() {
				pending = append(pending, path.Join(dir, entry.Name()))
			}
		}
	}
	return checkouts, gitDirs
}

// ToolFolders returns the names of the rebuildable folders, each with the files of which one must prove that, if any must.
func ToolFolders() map[string][]string {
	folders := map[string][]string{}
	for _, name := range rebuildable {
		folders[name] = toolFiles[name]
	}
	return folders
}
