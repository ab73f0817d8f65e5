package rescue

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fr/gitops"
	"fr/state/safefs"
)

// IgnoredLimit is the total size, in bytes, of the ignored files that a rescue saves.
const IgnoredLimit = 100 << 20

type ignoredFile struct {
	name string
	size int64
	// entry is the ignored file, or the ignored folder that contains it, as git listed it.
	entry string
}

// walk visits everything in a folder of the worktree, without following links. It skips a folder that the operator may
// not read, and records it as Unreadable. visit returns fs.SkipDir to keep it out of a folder.
func (a *assessment) walk(dir string, visit visitor) error {
	start := filepath.Join(a.worktree.Dir, dir)
	if safefs.RealPath(start) != filepath.Join(safefs.RealPath(a.worktree.Dir), dir) { // the path goes through a link
		return nil
	}
	return a.walkInto(joinKeepingSlash(dir, ""), visit)
}

type visitor func(name string, entry fs.DirEntry) error

// walkInto is for a folder whose name ends in a slash, or is "". Unlike filepath.WalkDir it neither sorts nor cleans names, which would
// take most of its time.
func (a *assessment) walkInto(dir string, visit visitor) error {
	var entries []fs.DirEntry
	folder, err := os.OpenFile(a.worktree.Dir+"/"+dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err == nil {
		entries, err = folder.ReadDir(-1)
		_ = folder.Close()
	}
	if errors.Is(err, fs.ErrPermission) {
		a.leaveOut(Omission{Path: cmp.Or(dir, "./"), Reason: Unreadable})
	} else if err != nil && !safefs.IsAbsent(err) {
		return err
	}
	for _, entry := range entries {
		err := visit(dir+entry.Name(), entry)
		if err == nil && entry.IsDir() {
			err = a.walkInto(dir+entry.Name()+"/", visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

type innerRepository struct {
	gitops.Checkout
	// ignored means that it is in an ignored folder.
	ignored bool
}

// findIgnoredAndNested records the ignored files of one repository, and returns the repositories nested directly in it
// and its rebuildable folders. It walks the folder because git does not list a repository that is in an ignored folder,
// or whose folder has tracked files.
func (a *assessment) findIgnoredAndNested(
	at string, survey gitops.Survey,
) (inner map[string]innerRepository, rebuildables []string, err error) {
	ignored := map[string]bool{}
	for _, entry := range survey.Ignored {
		ignored[joinKeepingSlash(at, entry)] = true
	}
	inner = map[string]innerRepository{}
	worthEntering := a.foldersToEnter(at, survey)
	gitEntry := path.Join(at, ".git")
	within := "" // the ignored folder that the walk is in
	err = a.walk(at, func(name string, entry fs.DirEntry) error {
		if name == gitEntry {
			return fs.SkipDir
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
				return a.addIgnored(name, cmp.Or(within, name), entry)
			}
			if a.options.EveryEdit {
				a.noteEdit(&a.loss.Edited, name)
			}
			return nil
		}
		if within == "" && !worthEntering(name) {
			return fs.SkipDir
		}
		// Some tools put a .gitignore in their folder that ignores everything in it.
		namedByRule := ignored[name] || ignored[name+".gitignore"]
		if (namedByRule && slices.Contains(rebuildable, entry.Name())) || (within != "" && a.isToolFolder(name)) {
			a.leaveOut(Omission{Path: name, Reason: Rebuildable})
			rebuildables = append(rebuildables, name)
			return fs.SkipDir
		}
		if nested, err := a.worktree.Nested(name); err == nil && nested.IsRepository() {
			inner[path.Clean(name)] = innerRepository{Checkout: nested, ignored: within != ""}
			return fs.SkipDir
		}
		if entry.Name() == ".git" && within == "" { // a damaged repository, which git silently skips
			within = name
		}
		return nil
	})
	return inner, rebuildables, err
}

// foldersToEnter says which folders outside the ignored ones a walk must enter. A glance looks only for the repositories that can be
// dirty without git's saying so: submodules, and those in ignored folders.
func (a *assessment) foldersToEnter(at string, survey gitops.Survey) func(dir string) bool {
	if !a.options.Glance || a.options.EveryEdit {
		return func(string) bool { return true }
	}
	above := map[string]bool{}
	add := func(dir string) {
		for dir = path.Join(at, dir); dir != "." && !above[dir+"/"]; dir = path.Dir(dir) {
			above[dir+"/"] = true
		}
	}
	for _, entry := range survey.Ignored {
		if strings.HasSuffix(entry, "/") && !slices.Contains(rebuildable, path.Base(entry)) {
			add(entry)
		}
	}
	for _, name := range survey.Submodules {
		add(name)
	}
	return func(dir string) bool { return above[dir] }
}

func (a *assessment) addIgnored(name, within string, entry fs.DirEntry) error {
	if a.options.Glance || !isFileOrLink(entry) || a.options.isDisposable(name) || !a.checkReadable(name) {
		return nil
	}
	info, err := entry.Info()
	if err == nil {
		a.ignored = append(a.ignored, ignoredFile{name: name, size: info.Size(), entry: within})
		keepLatest(&a.loss.IgnoredEdited, info.ModTime())
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// addIgnoredFolder treats everything in a folder as ignored files.
func (a *assessment) addIgnoredFolder(dir string) error {
	return a.walk(dir, func(name string, entry fs.DirEntry) error { return a.addIgnored(name, dir+"/", entry) })
}

// noteEdit brings latest up to the time at which a file was written or, if it is gone, at which its folder last changed.
func (a *assessment) noteEdit(latest *time.Time, name string) {
	for ; name != "."; name = path.Dir(name) {
		if info, err := os.Lstat(filepath.Join(a.worktree.Dir, name)); err == nil {
			keepLatest(latest, info.ModTime())
			return
		}
	}
	keepLatest(latest, safefs.ModTime(a.worktree.Dir))
}

// keepLatest ignores a time in the future, which would keep a workspace from ever being idle.
func keepLatest(latest *time.Time, edited time.Time) {
	if edited.After(*latest) && time.Until(edited) < time.Minute {
		*latest = edited
	}
}

// isFileOrLink is false for a folder, and for a socket, pipe or device, which has no data to save.
func isFileOrLink(entry fs.DirEntry) bool { return entry.Type()&^fs.ModeSymlink == 0 }

// addLooseFiles treats every file in a folder as untracked, because no repository covers the folder. It records the
// files to save, and returns them as changes.
func (a *assessment) addLooseFiles(dir string) ([]gitops.Change, error) {
	var changes []gitops.Change
	err := a.walk(dir, func(name string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && a.isToolFolder(name) && !strings.Contains("/"+name, "/.git/"):
			a.leaveOut(Omission{Path: name + "/", Reason: Rebuildable})
			checkouts, gitDirs := a.findRepositories(name)
			for _, repository := range append(gitDirs, slices.Sorted(maps.Keys(checkouts))...) {
				if err := a.addIgnoredFolder(repository); err != nil {
					return err
				}
			}
			return fs.SkipDir
		case !isFileOrLink(entry), name == path.Join(dir, ".git"), a.options.isDisposable(name):
			return nil
		}
		changes = append(changes, gitops.Change{Path: name, Kind: gitops.Untracked})
		if a.checkReadable(name) {
			a.loss.files = append(a.loss.files, name)
		}
		return nil
	})
	slices.SortFunc(changes, func(a, b gitops.Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, err
}

// checkReadable reports whether name is a file that can be saved. A file that the operator may not read, such as one
// that a container created as root, is recorded as Unreadable.
func (a *assessment) checkReadable(name string) bool {
	err := unix.Faccessat(unix.AT_FDCWD, filepath.Join(a.worktree.Dir, name), unix.R_OK, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, fs.ErrPermission) {
		a.leaveOut(Omission{Path: name, Reason: Unreadable})
		return false
	}
	return !strings.HasSuffix(name, "/")
}

func (a *assessment) leaveOut(omission Omission) {
	if !a.omitted[omission] {
		a.omitted[omission] = true
		a.loss.LeftOut = append(a.loss.LeftOut, omission)
	}
}

// chooseIgnored selects ignored files up to IgnoredLimit. It takes the smallest first, so that a database dump never
// displaces a .env file.
func (a *assessment) chooseIgnored() {
	slices.SortFunc(a.ignored, func(a, b ignoredFile) int {
		return cmp.Or(cmp.Compare(a.size, b.size), strings.Compare(a.name, b.name))
	})
	var total int64
	excess := map[string]int64{}
	for _, file := range a.ignored {
		total += file.size
		if total > IgnoredLimit {
			excess[file.entry] += file.size
			a.loss.large = append(a.loss.large, file.name)
		} else {
			a.loss.Ignored = append(a.loss.Ignored, file.name)
		}
	}
	for entry, size := range excess {
		a.loss.LeftOut = append(a.loss.LeftOut, Omission{Path: entry, Reason: TooLarge, Bytes: size})
	}
	slices.Sort(a.loss.Ignored)
	slices.Sort(a.loss.files)
	slices.SortFunc(a.loss.LeftOut, func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
}
