package recovery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"fr/cmd/internal/config"
	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/state/safefs"
)

// Expire deletes the recoveries that were closed more than Lifetime ago, and those whose set-up was killed, and returns
// them. An open recovery never expires, but one that changed nothing is discarded after Lifetime, because nothing reminds the user of it.
func (m Manager) Expire(ctx context.Context, now time.Time, dryRun bool) (expired []Record, err error) {
	due := func(r Record) bool {
		return r.Pending == settingUp || (r.State.Closed() && now.Sub(r.ClosedAt) > Lifetime)
	}
	listing, err := Stored(m.Home)
	for _, record := range listing.Records {
		if !dryRun {
			err = errors.Join(err, m.tidy(ctx, record, now))
		}
		if !due(record) {
			continue
		}
		r, failure := m.tryLoad(record.ID)
		if r != nil {
			if due(r.Record) { // the record may have changed before the lock was taken
				if !dryRun {
					failure = r.purge(ctx)
				}
				if failure == nil {
					expired = append(expired, r.Record)
				}
			}
			r.release()
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("recovery %s: %w", record.ID, failure))
		}
	}
	return expired, err
}

// tidy removes what killed commands left in a record's folder, and discards a forgotten run that changed nothing.
func (m Manager) tidy(ctx context.Context, stored Record, now time.Time) error {
	files := recordFolderOf(m.Home, stored.ID)
	forgotten := func(r Record) bool {
		return r.isOpen() && r.Unchanged && now.Sub(safefs.ModTime(files.record())) > Lifetime
	}
	if !forgotten(stored) && len(files.histories()) == 0 {
		return nil
	}
	r, err := m.tryLoad(stored.ID)
	if r == nil {
		return err
	}
	defer r.release()
	files.removeDeadHistories()
	if !forgotten(r.Record) || r.Pending != nothingPending || config.RequireTrustedPath(ctx, m.Home, r.TrustedAs, nil) != nil {
		return nil
	}
	result, err := r.storeResult(ctx) // someone may have edited the worktree since
	if err == nil && r.Unchanged {
		if err = r.close(Discarded); err == nil {
			r.cleanUp(ctx, result.result.Files)
		}
	}
	if err != nil {
		m.Log.Warnf("recovery %s changed nothing, but could not be discarded: %s", r.ID, ui.OneLine(err))
	}
	return nil
}

// purge removes everything that belongs to a recovery. The record is removed last.
func (r *recovery) purge(ctx context.Context) error {
	// Reverting a half-applied merge needs the record and the journal, so it must happen before they are deleted.
	if err := repairSource(ctx, r.Operator, r.Source); err != nil {
		return err
	}
	if present, err := r.hasWorktree(); err != nil {
		return err
	} else if r.State.Closed() && r.Pending != removing && (present || r.Pending == rescuing) {
		if err := r.rescue(ctx, nil, true); err != nil {
			return err
		}
	}
	if err := r.removeWorktree(ctx); err != nil {
		return err
	}
	if present, err := safefs.Exists(r.GitCommonDir); err != nil {
		return err
	} else if present {
		if err := r.setRefs(ctx, map[refName]gitops.OID{baselineRef: "", resultRef: "", headRef: "", placeholderRef: ""}); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(r.files.journal()); err != nil {
		return err
	}
	return os.RemoveAll(string(r.files))
}
