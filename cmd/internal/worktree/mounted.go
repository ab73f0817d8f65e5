package worktree

import (
	"fmt"
	"path/filepath"
	"time"

	"fr/state/safefs"
)

// clockSlack allows for file systems that round their times.
const clockSlack = 2 * time.Second

// CheckMounted is for a worktree that is missing or empty. It returns an error if the reason may be a disk that is not
// mounted. madeAt is when the worktree was added, or zero if that is unknown.
//
// Adding or deleting a worktree updates the modification time of its parent folder. A folder that is older than the
// worktree therefore never contained it: that folder is the bare mount point.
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
		return fmt.Errorf("%s is older than the worktree that it should contain, as if a disk were not mounted", nearest)
	}
	return nil
}
