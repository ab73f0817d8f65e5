package recovery

import (
	"context"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
)

// List returns the recoveries of the repository that holds dir, or of all
// repositories when none does. The newest comes first.
func (m Manager) List(ctx context.Context, dir string, closedToo bool) ([]Summary, error) {
	here, err := m.openSource(ctx, dir)
	if err != nil && !refusal.Is(err, refusal.NoRepository) {
		return nil, err
	}
	listing, err := Stored(m.Home)
	for _, unreadable := range listing.Unreadable {
		m.Log.Warnf("%v", unreadable)
	}
	summaries := []Summary{}
	for _, record := range listing.Records {
		if here != nil && here.Git.CommonDir != record.GitCommonDir {
			continue
		}
		record, err := m.tryRepair(ctx, record)
		if err != nil {
			m.Log.Warnf("recovery %s: %v", record.ID, err)
		}
		if record.Pending != settingUp && (closedToo || !record.State.Closed()) {
			summaries = append(summaries, record.Summary)
		}
	}
	return summaries, err
}

// tryRepair repairs a recovery if it can do so without waiting for a lock or asking for trust, and returns the current record.
func (m Manager) tryRepair(ctx context.Context, stored Record) (Record, error) {
	if stored.State != Active && stored.Pending == nothingPending && len(recordFolderOf(m.Home, stored.ID).histories()) == 0 {
		return stored, repairSource(ctx, m.Operator, stored.Source)
	}
	r, err := m.tryLoad(stored.ID)
	if r == nil {
		return stored, err
	}
	defer r.release()
	if err := config.RequireTrustedPath(ctx, m.Home, r.TrustedAs, nil); err != nil {
		return r.Record, err
	}
	err = r.repair(ctx)
	return r.Record, err
}
