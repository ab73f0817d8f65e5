package workspace

import (
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"syscall"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/state/safefs"
)

// Disk is the bytes that a workspace takes. Each part is nil if it is unknown.
type Disk struct {
	// Worktree includes the ignored files.
	Worktree *int64 `json:"worktree"`
	// Runtime is what fr keeps for the workspace, such as its jobs' logs and its container's git folder.
	Runtime *int64 `json:"runtime"`
	// Container is what the primary container has written over its image on this machine. Images and volumes may be shared, and are left
	// out.
	Container *int64 `json:"container"`
}

// Disks measures each workspace, with one call of each engine. It warns of what it can't measure.
func Disks(ctx context.Context, statuses []Status) []Disk {
	ids := map[devc.Engine][]string{}
	for _, s := range statuses {
		if s.containerID != "" {
			ids[s.engine] = append(ids[s.engine], s.containerID)
		}
	}
	written := map[string]int64{}
	for engine := range ids {
		sizes, err := engine.WrittenBytes(ctx, ids[engine]...)
		if err != nil {
			statuses[0].workspace.Project.Log.Warnf("the sizes of the containers are unknown: %s", ui.OneLine(err))
		}
		maps.Copy(written, sizes)
	}
	return iter.Map(statuses, func(s *Status) Disk {
		w := s.workspace
		disk := Disk{Worktree: w.folderBytes(ctx, s.Worktree), Runtime: w.folderBytes(ctx, string(w.Runtime()))}
		if size, known := written[s.containerID]; known || !w.hasContainer() || w.isOnCluster() || s.Container == ContainerAbsent {
			disk.Container = &size
		}
		return disk
	})
}

// folderBytes adds up the blocks of a folder's files. It follows no link, and counts a file with several names once.
func (w Workspace) folderBytes(ctx context.Context, dir string) *int64 {
	const blockSize = 512
	var total int64
	counted := map[uint64]bool{}
	err := filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if safefs.IsAbsent(err) {
			return nil
		} else if err != nil {
			return err
		}
		stat := info.Sys().(*syscall.Stat_t)
		if !counted[stat.Ino] {
			total += stat.Blocks * blockSize
		}
		if stat.Nlink > 1 && !entry.IsDir() {
			counted[stat.Ino] = true
		}
		return context.Cause(ctx)
	})
	if err != nil {
		w.Project.Log.Warnf("the size of %s is unknown: %v", w.Record.Branch, err)
		return nil
	}
	return &total
}
