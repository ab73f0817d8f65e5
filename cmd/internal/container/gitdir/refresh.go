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

// watchEvery is far less than `git gc` takes after it has packed the refs.
const watchEvery = 10 * time.Millisecond

// copied is a part of the view that follows the real git folder.
type copied struct {
	// stamp changes whenever the original does.
	stamp func() string
	copy  func(context.Context, *os.Root) error
}

func (v Folder) parts() []copied {
	file := func(name string) copied {
		return copied{
			stamp: func() string { return stampOf(v.real(name)) },
			copy:  func(_ context.Context, root *os.Root) error { return v.copyFile(root, name) },
		}
	}
	return []copied{
		{v.refsStamp, v.copyRefs}, {v.configStamp, v.copyConfig},
		file("HEAD"), file("shallow"), file("info/attributes"),
	}
}

func (v Folder) stampFile() string { return v.Runtime.File("git-stamp") }

// Refresh brings the copies up to date. When they are, it costs a few system calls.
func (v Folder) Refresh(ctx context.Context) error {
	if old, _ := os.ReadFile(v.stampFile()); string(old) == strings.Join(v.stamps(), "\n") {
		return nil
	}
	lock, err := state.Acquire(ctx, v.Runtime.File("git-lock"), nil)
	if err != nil {
		return err
	}
	defer lock.Release()
	root, err := os.OpenRoot(v.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	// Stamps are taken before copies, so that a change in between is seen next time.
	stamps := v.stamps()
	text, _ := os.ReadFile(v.stampFile())
	old := strings.Split(string(text), "\n")
	for i, part := range v.parts() {
		if len(old) != len(stamps) || old[i] != stamps[i] {
			if err := part.copy(ctx, root); err != nil {
				return fmt.Errorf("update the container's view of %s: %w", v.Repo.CommonDir, err)
			}
		}
	}
	return os.WriteFile(v.stampFile(), []byte(strings.Join(stamps, "\n")), 0o600)
}

// Watch keeps the refs up to date until stop is called. It tells failed of the first failure.
func (v Folder) Watch(ctx context.Context, failed func(error)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watcher conc.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(watchEvery)
		defer ticker.Stop()
		for seen := ""; ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-ticker.C:
				if now := v.refsStamp(); now != seen {
					if err := v.Refresh(ctx); err != nil && ctx.Err() == nil {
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
		_ = v.Refresh(context.WithoutCancel(ctx)) // the next command reports a failure
	}
}

func (v Folder) stamps() []string {
	var stamps []string
	for _, part := range v.parts() {
		stamps = append(stamps, part.stamp())
	}
	return stamps
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "-"
	}
	return fmt.Sprintf("%x.%x.%x", info.ModTime().UnixNano(), info.Size(), uint32(info.Mode()))
}

// sourcesFile says from where the settings last had the hooks and the ignore rules copied.
func (v Folder) sourcesFile() string { return v.Runtime.File("git-sources") }

func personalFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), safefs.ExpandHome("~/.config")), "git", name)
}

func (v Folder) configStamp() string {
	sources, _ := os.ReadFile(v.sourcesFile()) // the first copy writes it
	hooks, excludes, _ := strings.Cut(string(sources), "\x00")
	hooks, excludes = cmp.Or(hooks, v.real("hooks")), cmp.Or(excludes, personalFile("ignore"))
	paths := []string{v.real("config"), v.real("info/exclude"), safefs.ExpandHome("~/.gitconfig"), personalFile("config"), excludes}
	var stamp string
	for _, path := range append(paths, hooksIn(hooks)...) {
		stamp += stampOf(path) + " "
	}
	return stamp
}

func hooksIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // there need be none
	var paths []string
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".sample") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// copyHooks copies, because tools that install hooks must be able to write
// there, and follows links, whose targets the container does not have.
func (v Folder) copyHooks(root *os.Root, dir string) error {
	list := v.Runtime.File("git-hooks")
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
			_ = root.Remove(name) // the container may have done so
		}
	}
	return errors.Join(err, os.WriteFile(list, []byte(current), 0o600))
}

// copyExcludes adds the operator's own ignore rules, so that `git add -A` adds the same on both sides.
func (v Folder) copyExcludes(root *os.Root, file string) error {
	personal, _ := os.ReadFile(file)
	own, _ := os.ReadFile(v.real("info/exclude"))
	return replace(root, "info/exclude", append(append(personal, '\n'), own...), 0o644)
}

func (v Folder) copyFile(root *os.Root, name string) error {
	data, err := os.ReadFile(v.real(name))
	if errors.Is(err, fs.ErrNotExist) {
		return root.RemoveAll(name)
	} else if err != nil {
		return err
	}
	return replace(root, name, data, 0o644)
}

// replace writes a file of the view atomically, and never through a link.
func replace(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return safefs.File{Data: data, Mode: mode, SkipSync: true}.WriteIn(root, name)
}
