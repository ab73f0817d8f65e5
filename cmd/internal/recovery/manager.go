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

// recovery is a record whose change lock this process holds.
type recovery struct {
	Record
	*repo.Project
	files recordFolder
	lock  *state.Lock
	// running means that another process is running a command in the recovery.
	running bool
	// tree is the worktree's folder. It is nil until it has been opened.
	tree *snapshot.Folder
}

// load reads a recovery whose change lock the caller has acquired. It takes ownership of the lock, and releases it on failure.
func (m Manager) load(id string, lock *state.Lock) (*recovery, error) {
	record, err := readRecord(m.Home, id)
	if errors.Is(err, fs.ErrNotExist) {
		err = noSuchRecovery(id)
	}
	r := &recovery{Record: record, Project: m.ProjectAt(record.GitCommonDir), files: recordFolderOf(m.Home, id), lock: lock}
	if err == nil && r.State == Active {
		var probe *state.Lock
		probe, err = state.TryAcquire(r.files.runLock())
		if probe != nil {
			probe.Release()
		}
		r.running = probe == nil
	}
	if err != nil {
		lock.Release()
		return nil, err
	}
	return r, nil
}

// tryLoad returns nil when another command is working on the recovery.
func (m Manager) tryLoad(id string) (*recovery, error) {
	lock, err := state.TryAcquire(recordFolderOf(m.Home, id).changeLock())
	if lock == nil {
		return nil, err
	}
	return m.load(id, lock)
}

// withRecovery locks and repairs the recovery whose id starts with prefix, and calls act with the lock held.
func (m Manager) withRecovery(ctx context.Context, prefix string, act func(*recovery) error) error {
	id, err := resolveID(m.Home, prefix)
	if err != nil {
		return err
	}
	lock, err := state.LockFile(ctx, recordFolderOf(m.Home, id).changeLock(), "another command on recovery "+id)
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
	neverRan := r.Pending == settingUp
	if err := r.repair(ctx); err != nil {
		return err
	} else if neverRan {
		return noSuchRecovery(id)
	}
	return act(r)
}

// withOpenRecovery is like withRecovery, but refuses a recovery that is running or closed.
func (m Manager) withOpenRecovery(ctx context.Context, prefix string, act func(*recovery) error) error {
	return m.withRecovery(ctx, prefix, func(r *recovery) error {
		switch {
		case r.running:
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
	return refusal.New(refusal.RecoveryLive, "recovery %s is still running its command", r.ID).
		Then("wait for the command to end, or stop it")
}

// repair finishes the work that a killed command left undone.
func (r *recovery) repair(ctx context.Context) error {
	r.files.removeDeadHistories()
	if err := repairSource(ctx, r.Operator, r.Source); err != nil {
		return err
	}
	switch {
	case r.Pending == settingUp:
		return r.purge(ctx)
	case r.Pending == creatingBranch:
		return r.finishKeep(ctx)
	case r.Pending == rescuing, r.Pending == removing:
		r.cleanUp(ctx, nil)
	case r.State == Active && !r.running:
		r.Log.Noticef("the run of recovery %s was cut short; the files now in its worktree become the result", r.ID)
		if _, err := r.files.commands().EndOnHost(ctx); err != nil {
			return err
		}
		r.stopContainer(ctx)
		r.State = Failed
		return r.save()
	}
	return nil
}

func (r *recovery) save() error {
	stored := r.Record
	stored.Worktree = r.managedWorktree().MadeAt()
	return state.WriteDocument(r.files.record(), stored, 0o600)
}

func (r *recovery) setPending(next pendingStep) error {
	r.Pending = next
	return r.save()
}

func (r *recovery) release() {
	r.closeTree()
	r.lock.Release()
}

func (r *recovery) setRefs(ctx context.Context, commits map[refName]gitops.OID) error {
	refs := make(map[string]gitops.OID, len(commits))
	for name, id := range commits {
		refs[r.ref(name)] = id
	}
	return r.Store.WithGitLock(ctx, func() error { return r.Git.SetRefs(ctx, refs) })
}
