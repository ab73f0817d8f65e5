package gitops

import (
	"context"
	"path/filepath"
)

// QuickTip is like BranchTip, and starts no process for a branch that has a file of its own.
func (r *Repo) QuickTip(ctx context.Context, branch string) (OID, error) {
	text, _ := readSmallFile(filepath.Join(r.CommonDir, LocalRef(branch))) // git reports what is wrong with it
	if id := ParseRefValue(text).ID(); id != "" {
		return id, nil
	}
	return r.BranchTip(ctx, branch)
}
