package down

import (
	"fmt"
	"path/filepath"
	"time"

	"fr/state"
	"fr/state/safefs"
)

// clockSlack covers file systems that round their times.
const clockSlack = 2 * time.Second

// Deleted reports whether a workspace's folder is gone for good. One that may
// only be on a disk that is not mounted is an error.
func Deleted(home state.Home, record state.Record) (bool, error) {
	if present, err := safefs.Exists(record.Worktree); present || err != nil {
		return false, err
	}
	err := checkMounted(home, record)
	return err == nil, err
}

// checkMounted is for a folder that is missing or empty. Making and deleting a
// worktree both renew the time of the folder around it, so a folder older than
// the workspace never held it: it is what a mount used to cover.
func checkMounted(home state.Home, record state.Record) error {
	if record.Pending { // the folder may never have been made
		return nil
	}
	nearest := record.Worktree
	for safefs.ModTime(nearest).IsZero() && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
	}
	_, inCache := safefs.Within(home.Worktrees(), record.Worktree)
	if parent := filepath.Dir(record.Worktree); !inCache && len(nearest) < len(parent) {
		return fmt.Errorf("%s is missing along with the worktree in it, as if a disk were not mounted", parent)
	}
	if safefs.ModTime(nearest).Add(clockSlack).Before(record.CreatedAt.Time()) {
		return fmt.Errorf("%s shows no trace of the worktree, as if a disk were not mounted", nearest)
	}
	return nil
}
