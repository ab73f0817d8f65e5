package rescue

import (
	"context"
	"path/filepath"

	"fr/gitops"
)

// checkpointName is the part of a rescue's folder with the workspace's last checkpoint.
const checkpointName = "checkpoint"

// Checkpoint is a workspace's last checkpoint, with the one before its last undo. The zero value means that there is none.
type Checkpoint struct {
	// HasWork makes it worth a rescue even if nothing else would be lost.
	HasWork bool
	// Save copies it to a new folder. It need not copy the history of the commits in held.
	Save func(ctx context.Context, dir string, held []gitops.OID) error
}

// Checkpoint returns the folder that Checkpoint.Save wrote, or "" if the rescue has none.
func (r Rescue) Checkpoint() string {
	folder := filepath.Join(r.Dir, checkpointName)
	if !hasEntries(folder) {
		return ""
	}
	return folder
}

func saveCheckpoint(ctx context.Context, repo *gitops.Repo, from Source, rescueDir string) error {
	held, err := defaultBranchTip(ctx, repo, from.Branch)
	if err != nil {
		return err
	}
	return from.Checkpoint.Save(ctx, filepath.Join(rescueDir, checkpointName), held)
}
