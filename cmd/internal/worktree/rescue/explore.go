package rescue

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fr/gitops"
	"fr/state/safefs"
)

// IgnoredLimit is how many bytes of ignored files a rescue takes.
const IgnoredLimit = 100 << 20

// rebuildable is the folders that a package manager or build tool owns. Names
// such as build and out are not here, since people keep their own files in those.
var rebuildable = []string{
	"node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".angular", ".turbo", ".parcel-cache", ".vite",
	".venv", "venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".eggs",
	"target", ".gradle", ".cache", ".ccache", ".dart_tool", ".stack-work", "dist-newstyle", "_build", ".zig-cache", "DerivedData", "Pods",
}

// toolSigns has, for each rebuildable name that is also a plain word, the files
// that show a tool to own the folder. They are relative to it.
var toolSigns = map[string][]string{
	"target": {"CACHEDIR.TAG", "../Cargo.toml", "../pom.xml", "../build.sbt", "../project.clj"},
	"venv":   {"pyvenv.cfg"},
	"Pods":   {"Manifest.lock"},
}

// toolOwns tells a rebuildable folder where no ignore rule singles it out, and
// so data/target or src/target may be someone's own.
func (a *assessment) toolOwns(dir string) bool {
	name := path.Base(dir)
	signs, plainWord := toolSigns[name]
	if !plainWord {
		return slices.Contains(rebuildable, name)
	}
	return slices.ContainsFunc(signs, func(sign string) bool {
		present, _ := safefs.Exists(filepath.Join(a.top.Dir, dir, sign))
		return present
	})
}

type ignoredFile struct {
	name string
	size int64
	// entry is the ignored file or folder as git named it.
	entry string
}

// walk visits all that lies in a folder of the worktree, without following
// links. What the operator may not read is noted and passed over.
func (a *assessment) walk(dir string, visit func(name string, entry fs.DirEntry) error) error {
	start := filepath.Join(a.top.Dir, dir)
	if safefs.RealPath(start) != filepath.Join(safefs.RealPath(a.top.Dir), dir) { // a link leads there
		return nil
	}
	return filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file, a.top.Dir+"/")
		switch {
		case errors.Is(err, fs.ErrPermission):
			a.leaveOut(Omission{Path: name + "/", Reason: Unreadable})
			return nil
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil || file == start:
			return err
		}
		return visit(name, entry)
	})
}

// explore notes the ignored files of the repository whose folder is at, and
// returns the repositories directly inside it. git names only some of those:
// not one in an ignored folder, or in a folder with tracked files.
func (a *assessment) explore(at string, ignoredEntries []string) (map[string]gitops.Checkout, error) {
	ignored := map[string]bool{}
	for _, entry := range ignoredEntries {
		ignored[under(at, entry)] = true
	}
	inner := map[string]gitops.Checkout{}
	within := "" // the ignored folder that the walk is in
	err := a.walk(at, func(name string, entry fs.DirEntry) error {
		if name == path.Join(at, ".git") {
			return skip(entry)
		}
		if entry.IsDir() {
			name += "/"
		}
		if within == "" || !strings.HasPrefix(name, within) {
			within = ""
			if entry.IsDir() && ignored[name] {
				within = name
			}
		}
		if !entry.IsDir() {
			if within != "" || ignored[name] {
				return a.noteIgnored(name, cmp.Or(within, name), entry)
			}
			return nil
		}
		// Some tools have their folder ignore itself.
		singledOut := ignored[name] || ignored[name+".gitignore"]
		if (singledOut && slices.Contains(rebuildable, entry.Name())) || (within != "" && a.toolOwns(name)) {
			a.leaveOut(Omission{Path: name, Reason: Rebuildable})
			return fs.SkipDir
		}
		if nested, err := a.top.Nested(name); err == nil && nested.IsRepository() {
			inner[path.Clean(name)] = nested
			return fs.SkipDir
		}
		if entry.Name() == ".git" && within == "" { // a damaged repository, which git passes over in silence
			within = name
		}
		return nil
	})
	return inner, err
}

func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

func (a *assessment) noteIgnored(name, within string, entry fs.DirEntry) error {
	if !savable(entry) || (a.options.Disposable != nil && a.options.Disposable(name)) || !a.readable(name) {
		return nil
	}
	info, err := entry.Info()
	if err == nil {
		a.ignored = append(a.ignored, ignoredFile{name: name, size: info.Size(), entry: within})
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// savable is false for a socket, pipe or device, which holds no data.
func savable(entry fs.DirEntry) bool { return entry.Type()&^fs.ModeSymlink == 0 }

// strays takes every file in a folder that no repository looks after as uncommitted.
func (a *assessment) strays(dir string) ([]gitops.Change, error) {
	var changes []gitops.Change
	err := a.walk(dir, func(name string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && a.toolOwns(name) && !strings.Contains("/"+name, "/.git/"):
			a.leaveOut(Omission{Path: name + "/", Reason: Rebuildable})
			return fs.SkipDir
		case !savable(entry), name == path.Join(dir, ".git"), a.options.Disposable != nil && a.options.Disposable(name):
			return nil
		}
		changes = append(changes, gitops.Change{Path: name, Kind: gitops.Untracked})
		if a.readable(name) {
			a.loss.files = append(a.loss.files, name)
		}
		return nil
	})
	return changes, err
}

// readable is false for a folder, and for a file that a container left to root alone.
func (a *assessment) readable(name string) bool {
	err := unix.Faccessat(unix.AT_FDCWD, filepath.Join(a.top.Dir, name), unix.R_OK, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, fs.ErrPermission) {
		a.leaveOut(Omission{Path: name, Reason: Unreadable})
		return false
	}
	return !strings.HasSuffix(name, "/")
}

func (a *assessment) leaveOut(omission Omission) {
	if !slices.Contains(a.loss.LeftOut, omission) {
		a.loss.LeftOut = append(a.loss.LeftOut, omission)
	}
}

// chooseIgnored takes the smallest files first, so that a dump never crowds out an env-file.
func (a *assessment) chooseIgnored() {
	slices.SortStableFunc(a.ignored, func(a, b ignoredFile) int { return cmp.Compare(a.size, b.size) })
	var total int64
	excess := map[string]int64{}
	for _, file := range a.ignored {
		if total += file.size; total > IgnoredLimit {
			excess[file.entry] += file.size
		} else {
			a.loss.Ignored = append(a.loss.Ignored, file.name)
		}
	}
	for entry, size := range excess {
		a.loss.LeftOut = append(a.loss.LeftOut, Omission{Path: entry, Reason: TooLarge, Bytes: size})
	}
	slices.Sort(a.loss.Ignored)
	slices.SortFunc(a.loss.LeftOut, func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
}
