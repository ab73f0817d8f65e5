package checkpoint

import (
	"context"
	"errors"
	"slices"
	"time"

	"fr/gitops"
	"fr/state/safefs"
)

// automaticBudget is how many bytes the blobs that only automatic checkpoints need may take up.
const automaticBudget = 1 << 30

// keptByCount is how many of the newest checkpoints of each kind are kept, whatever their age.
var keptByCount = map[Kind]int{Timer: 20, Turn: 30, BeforeSync: 10, BeforeUndo: 50, Manual: 200}

// keptByTime returns the period of which one older checkpoint is kept: an hour during the last day, and a day during the last week.
func keptByTime(takenAt, now time.Time) (period time.Time, kept bool) {
	const day = 24 * time.Hour
	if now.Sub(takenAt) <= day {
		return takenAt.Truncate(time.Hour), true
	}
	return takenAt.Truncate(day), now.Sub(takenAt) <= 7*day
}

// survivors says which checkpoints to keep by their number and age. records has the newest first.
func survivors(records []record, now time.Time) map[ID]bool {
	kept, counts, periods := map[ID]bool{}, map[Kind]int{}, map[int64]bool{}
	for _, r := range records {
		counts[r.Kind]++
		period, isRecent := keptByTime(r.TakenAt, now)
		if counts[r.Kind] <= keptByCount[r.Kind] || (isRecent && !periods[period.Unix()]) {
			kept[r.ID], periods[period.Unix()] = true, true
		}
	}
	return kept
}

// thin deletes old checkpoints, and then the blobs and pins that no other needs. The caller holds the store's lock.
func (s Store) thin(ctx context.Context, now time.Time, budget int64) error {
	unfinished, _, journalErr := s.readJournal()
	ids, idsErr := s.IDs()
	records, err := s.records()
	if err := errors.Join(journalErr, idsErr, err); err != nil || len(records) == 0 {
		return err
	}
	slices.Reverse(records)
	// The exempt come first, so that what they share with the others does not count against the budget.
	var exempt, others []record
	surviving := survivors(records, now)
	for _, r := range records {
		if r.ID == unfinished.Target || r.ID == unfinished.Saved || (surviving[r.ID] && !r.Kind.isAutomatic()) {
			exempt = append(exempt, r)
		} else if surviving[r.ID] {
			others = append(others, r)
		}
	}
	// The newest always stays, or its id would be used again.
	kept, needed := map[ID]bool{ids[len(ids)-1]: true}, map[gitops.OID]bool{}
	for i, r := range slices.Concat(exempt, others) {
		c, err := s.readContents(r.Contents)
		if isLost(err) {
			continue
		} else if err != nil {
			return err
		}
		blobs := slices.DeleteFunc(append(c.blobs(), r.Contents), func(id gitops.OID) bool { return needed[id] })
		if i >= len(exempt) {
			for _, id := range slices.Compact(slices.Sorted(slices.Values(blobs))) {
				budget -= s.objects().Size(id)
			}
			if budget < 0 && !kept[r.ID] {
				break
			}
		}
		kept[r.ID] = true
		for _, id := range append(blobs, c.commits()...) {
			needed[id] = true
		}
	}
	for _, id := range ids {
		if !kept[id] {
			if err := safefs.RemoveFile(s.recordFile(id)); err != nil {
				return err
			}
		}
	}
	safefs.ClearUnfinished(string(s.folder))
	return errors.Join(s.objects().Sweep(needed), s.unpinAllBut(ctx, needed))
}
