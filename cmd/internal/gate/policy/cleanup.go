package policy

import (
	"context"
	"path/filepath"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/evidence"
)

// Cleanup removes the registered lease at a path, and refuses any other folder.
func Cleanup(ctx context.Context, operator repo.Operator, leaseRoot string) (evidence.Lease, error) {
	absolute, err := filepath.Abs(leaseRoot)
	if err != nil {
		return evidence.Lease{}, err
	}
	unknown := refusal.New(refusal.NoLease, "%s is not a lease that fr made, or it was removed already", absolute).
		Then("pass the leaseRoot that `fr policy lease` printed")
	leases, runID := filepath.Dir(absolute), filepath.Base(absolute)
	dir, err := repo.RealDir(filepath.Dir(leases))
	if err != nil || filepath.Base(leases) != evidence.LeaseDir {
		return evidence.Lease{}, unknown
	}
	p, err := operator.Open(ctx, dir)
	if err != nil {
		return evidence.Lease{}, unknown.Because(err)
	}
	checkout, err := Locate(ctx, p, "")
	if err != nil {
		return evidence.Lease{}, err
	}
	if checkout.Git.Dir != dir || !checkout.Evidence().HasLease(runID) {
		return evidence.Lease{}, unknown
	}
	return checkout.Evidence().Release(ctx, runID)
}
