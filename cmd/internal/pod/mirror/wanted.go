package mirror

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fr/cmd/internal/worktree/ignored"
	"fr/state"
	"fr/state/safefs"
)

// wanted has the files that both sides share although git's rules ignore them.
type wanted struct {
	// Tracked is as of the index that has IndexStamp.
	Tracked    []string
	IndexStamp string
	Included   []string
}

func (w wanted) names() []string {
	return slices.Concat([]string{state.MarkerName}, w.Tracked, w.Included)
}

// listWanted asks git only if the index has changed, or there is a file of patterns to include.
func (m Mirror) listWanted(ctx context.Context, w wanted, reach Reach) (wanted, error) {
	worktree := m.Git.Worktree
	plain, err := worktree.Checkout()
	if present, _ := safefs.Exists(worktree.Dir); err != nil || plain.GitDir == "" || !present {
		return w, err
	}
	var stamp string
	if info, err := os.Stat(filepath.Join(plain.GitDir, "index")); err == nil {
		stamp = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	includes := reach != DuringCommand && slices.ContainsFunc([]string{worktree.Dir, m.Base}, func(dir string) bool {
		present, _ := safefs.Exists(filepath.Join(dir, ignored.IncludeFile))
		return dir != "" && present
	})
	if stamp == w.IndexStamp && !includes {
		return w, nil
	}
	checkout, err := worktree.Repo.Harden(ctx, plain)
	if err == nil && stamp != w.IndexStamp {
		w.IndexStamp = stamp
		w.Tracked, err = checkout.TrackedButIgnored(ctx)
	}
	if err == nil && includes {
		w.Included, err = ignored.Included(ctx, checkout, m.Base)
	}
	return w, err
}
