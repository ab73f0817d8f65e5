package gitdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"fr/state"
	"fr/state/safefs"
)

// watchEvery is short, so that the container gets newly packed refs before `git gc` finishes.
const watchEvery = 10 * time.Millisecond

// copiedPart is a part of the container's git folder that is copied from the real one and kept up to date.
type copiedPart struct {
	// stamp changes whenever the original does.
	stamp func() string
	copy  func(context.Context, *os.Root) error
}

func (f Folder) parts() []copiedPart {
	file := func(name string) copiedPart {
		return copiedPart{
			stamp: func() string { return stampOf(f.realPath(name)) },
			copy:  func(_ context.Context, root *os.Root) error { return f.copyFile(root, name) },
		}
	}
	return []copiedPart{
		{f.refsStamp, f.copyRefs}, {f.configStamp, f.copyConfig},
		file("HEAD"), file("shallow"), file("info/attributes"),
	}
}

func (f Folder) stampFile() string { return f.Runtime.File("git-stamp") }

// Refresh brings the copied parts up to date. If they already are, it costs only a few system calls.
func (f Folder) Refresh(ctx context.Context) error {
	if old, _ := os.ReadFile(f.stampFile()); string(old) == strings.Join(f.stamps(), "\n") {
		return nil
	}
	lock, err := state.Acquire(ctx, f.Runtime.File("git-lock"), nil)
	if err != nil {
		return err
	}
	defer lock.Release()
	root, err := os.OpenRoot(f.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	// Stamps are taken before copies, so that a change in between is seen next time.
	stamps := f.stamps()
	text, _ := os.ReadFile(f.stampFile())
	old := strings.Split(string(text), "\n")
	for i, part := range f.parts() {
		if len(old) != len(stamps) || old[i] != stamps[i] {
			if err := part.copy(ctx, root); err != nil {
				return fmt.Errorf("update the container's copy of %s: %w", f.Repo.CommonDir, err)
			}
		}
	}
	return os.WriteFile(f.stampFile(), []byte(strings.Join(stamps, "\n")), 0o600)
}

// Watch keeps the refs up to date until stop is called. If a refresh fails, it calls failed and stops watching.
func (f Folder) Watch(ctx context.Context, failed func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watcher conc.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(watchEvery)
		defer ticker.Stop()
		for seen := ""; ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-ticker.C:
				if now := f.refsStamp(); now != seen {
					if err := f.Refresh(ctx); err != nil && ctx.Err() == nil {
						failed(err)
						return
					}
					seen = now
				}
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
		_ = f.Refresh(context.WithoutCancel(ctx)) // the next command reports a failure
	}
}

func (f Folder) stamps() []string {
	var stamps []string
	for _, part := range f.parts() {
		stamps = append(stamps, part.stamp())
	}
	return stamps
}

// stampOf returns a text that changes when the file's modification time, size or mode does.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "-"
	}
	return fmt.Sprintf("%x.%x.%x", info.ModTime().UnixNano(), info.Size(), uint32(info.Mode()))
}

// sourcesFile stores the paths from which the hooks and the ignore rules were last copied.
func (f Folder) sourcesFile() string { return f.Runtime.File("git-sources") }

func personalFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), safefs.ExpandHome("~/.config")), "git", name)
}

func (f Folder) configStamp() string {
	sources, _ := os.ReadFile(f.sourcesFile()) // the first copy writes it
	hooks, excludes, _ := strings.Cut(string(sources), "\x00")
	hooks, excludes = cmp.Or(hooks, f.realPath("hooks")), cmp.Or(excludes, personalFile("ignore"))
	paths := []string{f.realPath("config"), f.realPath("info/exclude"), safefs.ExpandHome("~/.gitconfig"), personalFile("config"), excludes}
	var stamp string
	for _, path := range append(paths, hooksIn(hooks)...) {
		stamp += stampOf(path) + " "
	}
	return stamp
}

func hooksIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // the folder may be missing
	var paths []string
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".sample") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// copyHooks copies the hooks in dir, and removes earlier copies whose original is gone. Hooks are copied instead of
// mounted, because tools that install hooks must be able to write there. Links are followed, because the container does
// not have their targets.
func (f Folder) copyHooks(root *os.Root, dir string) error {
	list := f.Runtime.File("git-hooks")
	earlier, _ := os.ReadFile(list)
	err := root.MkdirAll("hooks", 0o755)
	var names []string
	var copyDir func(from, to string)
	copyDir = func(from, to string) {
		for _, source := range hooksIn(from) {
			name := path.Join(to, filepath.Base(source))
			if info, statErr := os.Lstat(source); statErr == nil && info.IsDir() {
				copyDir(source, name)
			} else if info, statErr := os.Stat(source); statErr == nil && info.Mode().IsRegular() {
				data, readErr := os.ReadFile(source)
				names, err = append(names, name), errors.Join(err, readErr, replace(root, name, data, info.Mode().Perm()))
			}
		}
	}
	copyDir(dir, "hooks")
	current := "\x00" + strings.Join(names, "\x00") + "\x00"
	for name := range strings.SplitSeq(string(earlier), "\x00") {
		if name != "" && !strings.Contains(current, "\x00"+name+"\x00") {
			_ = root.Remove(name) // the container may have removed it already
		}
	}
	return errors.Join(err, os.WriteFile(list, []byte(current), 0o600))
}

// copyExcludes copies info/exclude together with the operator's personal ignore rules, so that `git add -A` adds the
// same files in the container as on the host.
func (f Folder) copyExcludes(root *os.Root, file string) error {
	personal, _ := os.ReadFile(file)
	own, _ := os.ReadFile(f.realPath("info/exclude"))
	return replace(root, "info/exclude", append(append(personal, '\n'), own...), 0o644)
}

func (f Folder) copyFile(root *os.Root, name string) error {
	data, err := os.ReadFile(f.realPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return root.RemoveAll(name)
	} else if err != nil {
		return err
	}
	return replace(root, name, data, 0o644)
}

// replace writes a file in the container's git folder atomically, and never through a link.
func replace(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return safefs.File{Data: data, Mode: mode, SkipSync: true}.WriteIn(root, name)
}
