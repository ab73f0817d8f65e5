package gitops

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"fr/state/safefs"
)

// Aim sets where the move goes. It returns the files that it would overwrite although git does not track them or their edits, and must not
// be applied if there are any.
func (m *Move) Aim(ctx context.Context, repo *Repo, to Work) (inTheWay []string, err error) {
	m.To = to
	if m.edits, err = repo.git().edits(ctx, m.From.Files, to.Files); err != nil {
		return nil, err
	}
	if inTheWay, err = m.hiddenEdits(ctx); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(m.checkout.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	removed, ignoresCase := map[string]bool{}, sameFile(root, ".git", ".GIT")
	key := func(name string) string {
		if ignoresCase {
			return safefs.Fold(name)
		}
		return name
	}
	for _, edit := range m.edits {
		removed[key(edit.Path)] = !edit.After.Exists() || removed[key(edit.Path)]
	}
	for _, edit := range m.edits {
		replacesSubmodule := edit.Before.Mode == ModeSubmodule && edit.After.Exists() && edit.After.Mode != ModeSubmodule
		if edit.Before.Exists() && !replacesSubmodule {
			continue
		}
		found, err := filesAt(root, edit.Path, edit.After.Mode != ModeSubmodule)
		if err != nil {
			return nil, err
		}
		inTheWay = append(inTheWay, slices.DeleteFunc(found, func(name string) bool { return removed[key(name)] })...)
	}
	return slices.Compact(slices.Sorted(slices.Values(inTheWay))), nil
}

// hiddenEdits returns those of the paths to be written that have an edit which skip-worktree or assume-unchanged hides.
func (m *Move) hiddenEdits(ctx context.Context) ([]string, error) {
	g, done, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	flagged, err := m.checkout.findUnchecked(ctx, g)
	if err != nil {
		return nil, err
	}
	paths, hidden := editedPaths(m.edits), slices.Concat(flagged.assumed, flagged.skipped)
	hidden = slices.DeleteFunc(hidden, func(name string) bool { return !slices.Contains(paths, name) })
	if len(hidden) == 0 {
		return nil, nil
	}
	survey, err := m.checkout.Survey(ctx)
	return slices.DeleteFunc(hidden, func(name string) bool {
		return !slices.Contains(survey.Changes, Change{Path: name, Kind: Modified})
	}), err
}

func sameFile(root *os.Root, a, b string) bool {
	first, firstErr := root.Lstat(a)
	second, secondErr := root.Lstat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// filesAt returns the file that is at name or in place of one of its folders. If name is a folder and enter is set, it returns the files
// in it.
func filesAt(root *os.Root, name string, enter bool) (files []string, err error) {
	reached := ""
	for part := range strings.SplitSeq(name, "/") {
		reached = path.Join(reached, part)
		if info, err := root.Lstat(reached); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		} else if err != nil || !info.IsDir() {
			return []string{reached}, err
		}
	}
	if !enter {
		return nil, nil
	}
	err = fs.WalkDir(root.FS(), name, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, file)
		}
		return err
	})
	return files, err
}
