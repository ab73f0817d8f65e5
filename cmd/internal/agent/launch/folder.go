package launch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/runner"
	"fr/state"
)

const ownerFile = "owner.json"

// folder has the files of one launch.
type folder struct {
	dir string
	log *ui.Reporter
}

// owner is the fr whose launch a folder is for.
type owner struct {
	Process   runner.ProcessID `json:"process"`
	Namespace string           `json:"namespace"`
}

// makeFolder also removes the folders of launches that were killed.
func makeFolder(ctx context.Context, operator repo.Operator, dir string) (folder, error) {
	made, launches := folder{dir: dir, log: operator.Log}, filepath.Dir(dir)
	self, err := runner.Self()
	if err != nil {
		return made, err
	}
	lock, err := state.LockFile(ctx, filepath.Join(operator.Home.Cache, "locks", "launches"), "another `fr run` to start")
	if err != nil {
		return made, err
	}
	defer lock.Release()
	entries, _ := os.ReadDir(launches) // there are none at first
	for _, entry := range entries {
		other := folder{dir: filepath.Join(launches, entry.Name()), log: operator.Log}
		was, err := state.ReadDocument[owner](filepath.Join(other.dir, ownerFile))
		if errors.Is(err, fs.ErrNotExist) || (err == nil && was.Namespace == runner.Namespace() && !was.Process.IsAlive()) {
			other.remove()
		}
	}
	return made, state.WriteDocument(filepath.Join(dir, ownerFile), owner{self.ProcessID, runner.Namespace()}, 0o600)
}

// remove keeps the folder if the harness has saved something in it that can't be moved to its place.
func (f folder) remove() {
	err := returnSaved(filepath.Join(f.dir, overlayFolder))
	if err == nil {
		err = os.RemoveAll(f.dir)
	}
	if err != nil {
		f.log.Warnf("%s stays: %s", f.dir, ui.OneLine(err))
	}
}
