package worktree

import (
	"fmt"
	"path/filepath"
	"time"

	"fr/state/safefs"
)

// clockSlack allows for file systems that round their times.
const clockSlack = 2 * time.Second

// CheckMounted returns an error if a worktree that is missing or empty may only be on a disk that is not mounted.
// madeAt is when it was added, or zero if that is unknown.
//
// Adding and deleting a worktree both update the modification time of the folder around it. A folder
// that is older than the worktree therefore never held it: it is what the mount used to cover.
func (w Worktree) CheckMounted(madeAt time.Time) error {
	nearest := w.Dir
	for safefs.ModTime(nearest).IsZero() && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	_, inCache := safefs.Within(w.Home.Worktrees(), w.Dir)
	if parent := filepath.Dir(w.Dir); !inCache && len(nearest) < len(parent) {
		return fmt.Errorf("%s is missing along with the worktree in it, as if a disk were not mounted", parent)
	}
	if safefs.ModTime(nearest).Add(clockSlack).Before(madeAt) {
		return fmt.Errorf("%s shows no trace of the worktree, as if a disk were not mounted", nearest)
	}
	return nil
}
