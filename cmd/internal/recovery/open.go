package recovery

import (
	"context"
	"errors"
	"io/fs"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
)

// Manager carries out the commands on one operator's recoveries.
type Manager struct {
	repo.Operator
	// AskTrust is nil when nobody is there to answer.
	AskTrust config.TrustAsker
}

// recovery is a record whose change lock is held.
type recovery struct {
	Record
	*repo.Project
	files folder
	lock  *state.Lock
	// live means that another process runs a command in it.
	live bool
	// tree is the worktree's folder, once it was opened.
	tree *snapshot.Folder
}

// load takes over a held lock.
func (m Manager) load(id string, lock *state.Lock) (*recovery, error) {
	record, err := read(m.Home, id)
	if errors.Is(err, fs.ErrNotExist) {
		err = unknown(id)
	}
	r := &recovery{Record: record, Project: m.ProjectAt(record.GitCommonDir), files: folderOf(m.Home, id), lock: lock}
	if err == nil && r.State == Active {
		var probe *state.Lock
		if probe, err = state.TryAcquire(r.files.runLock()); probe != nil {
			probe.Release()
		}
		r.live = probe == nil
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	return r, nil
}

// tryLoad returns nil when another command is working on the recovery.
func (m Manager) tryLoad(id string) (*recovery, error) {
	lock, err := state.TryAcquire(folderOf(m.Home, id).changeLock())
	if lock == nil {
		return nil, err
	}
	return m.load(id, lock)
}

// with calls act on a mended recovery, which is the caller's alone meanwhile.
func (m Manager) with(ctx context.Context, prefix string, act func(*recovery) error) error {
	id, err := resolve(m.Home, prefix)
	if err != nil {
		return err
	}
	lock, err := state.Acquire(ctx, folderOf(m.Home, id).changeLock(), func() {
		m.Log.Noticef("waiting for another command on recovery %s", id)
	})
	if err != nil {
		return err
	}
	r, err := m.load(id, lock)
	if err != nil {
		return err
	}
	defer r.release()
	if err := config.RequireTrustedPath(ctx, m.Home, r.TrustedAs, m.AskTrust); err != nil {
		return err
	}
	neverRan := r.Chore == settingUp
	if err := r.mend(ctx); err != nil {
		return err
	} else if neverRan {
		return unknown(id)
	}
	return act(r)
}

// withOpen is with for a recovery that awaits a decision.
func (m Manager) withOpen(ctx context.Context, prefix string, act func(*recovery) error) error {
	return m.with(ctx, prefix, func(r *recovery) error {
		switch {
		case r.live:
			return r.stillRunning()
		case r.State == Kept:
			return refusal.New(refusal.RecoveryClosed, "recovery %s is already kept", r.ID).Then("its result is on branch %s", r.Branch)
		case r.State.Closed():
			return refusal.New(refusal.RecoveryClosed, "recovery %s is already %s", r.ID, r.State).
				Then("`fr recovery undo %s` opens it again", r.ID)
		}
		return act(r)
	})
}

func (r *recovery) stillRunning() error {
	return refusal.New(refusal.RecoveryLive, "recovery %s is still running its command", r.ID).Then("wait for the command to end, or stop it")
}

// mend finishes what a killed command left.
func (r *recovery) mend(ctx context.Context) error {
	if err := settleSource(ctx, r.Operator, r.Source); err != nil {
		return err
	}
	switch {
	case r.Chore == settingUp:
		return r.forget(ctx)
	case r.Chore == branching:
		return r.finishKeep(ctx)
	case r.Chore == rescuing, r.Chore == removing:
		r.retire(ctx, nil)
	case r.State == Active && !r.live:
		r.Log.Noticef("the run of recovery %s was cut short; its files are taken as they are", r.ID)
		r.stopContainer(ctx)
		r.State = Failed
		return r.save()
	}
	return nil
}

func (r *recovery) save() error { return state.WriteDocument(r.files.record(), r.Record, 0o600) }

func (r *recovery) note(next chore) error {
	r.Chore = next
	return r.save()
}

func (r *recovery) release() {
	r.closeTree()
	r.lock.Release()
}

func (r *recovery) setRefs(ctx context.Context, targets map[refName]gitops.OID) error {
	refs := make(map[string]gitops.OID, len(targets))
	for name, id := range targets {
		refs[r.ref(name)] = id
	}
	return r.Store.WithGitLock(ctx, func() error { return r.Git.SetRefs(ctx, refs) })
}

// List returns the recoveries of the repository that holds dir, or of all
// repositories when none does. The newest comes first.
func (m Manager) List(ctx context.Context, dir string, closedToo bool) ([]Summary, error) {
	here, err := m.openSource(ctx, dir)
	if err != nil && !outsideGit(err) {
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
		record, err := m.current(ctx, record)
		if err != nil {
			m.Log.Warnf("recovery %s: %v", record.ID, err)
		}
		if record.Chore != settingUp && (closedToo || !record.State.Closed()) {
			summaries = append(summaries, record.Summary)
		}
	}
	return summaries, err
}

// current mends a recovery if that needs no waiting and no question.
func (m Manager) current(ctx context.Context, stored Record) (Record, error) {
	if stored.State != Active && stored.Chore == noChore {
		return stored, settleSource(ctx, m.Operator, stored.Source)
	}
	r, err := m.tryLoad(stored.ID)
	if r == nil {
		return stored, err
	}
	defer r.release()
	if err := config.RequireTrustedPath(ctx, m.Home, r.TrustedAs, nil); err != nil {
		return r.Record, err
	}
	err = r.mend(ctx)
	return r.Record, err
}
