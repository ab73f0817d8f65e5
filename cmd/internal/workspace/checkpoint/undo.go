package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// indexLockText tells an undo's lock on the index from any other.
const indexLockText = "fr undo\n"

// Undone says what an undo did.
type Undone struct {
	Checkpoint Checkpoint `json:"checkpoint"`
	// Saved is the checkpoint with the state from before the undo. It is 0 if nothing had to change.
	Saved ID `json:"saved"`
	// Written and Deleted count files, and Restaged the paths whose index entries changed.
	Written  int `json:"written"`
	Deleted  int `json:"deleted"`
	Restaged int `json:"restaged"`
	// Left lists the files that are known to differ from the checkpoint still, apart from the ignored ones.
	Left []snapshot.Name `json:"left"`
	// From is the commit that was checked out before.
	From gitops.OID `json:"from"`
}

// undoer is one `fr undo`.
type undoer struct {
	Store
	checkout gitops.Checkout
	target   target
	// unhidden has the files that were outside the target's sparse checkout, if that is now off.
	unhidden []snapshot.Name
	// journal is that of an earlier attempt, or of an undo to the same checkpoint that was cut short. Its Saved is 0 if there is none.
	journal journal
	result  Undone
}

// Undo puts the workspace back to a checkpoint, after it has recorded the present state. For the id 0, see choose.
func Undo(ctx context.Context, w workspace.Workspace, id ID) (Undone, error) {
	workspaceLock, err := workspace.Lock(ctx, w.Project, w.Record.Branch)
	if err != nil {
		return Undone{}, err
	}
	defer workspaceLock.Release()
	if w, err = workspace.ForBranch(w.Project, w.Record.Branch); err != nil {
		return Undone{}, err
	}
	u := undoer{Store: Of(w)}
	if u.checkout, err = u.openCheckout(ctx); err != nil {
		return Undone{}, err
	} else if err := w.Runtime().Touch(); err != nil {
		return Undone{}, err
	}
	lock, err := u.lock(ctx)
	if err != nil {
		return Undone{}, err
	}
	defer lock.Release()
	if err := u.checkout.UnlockIndex(indexLockText); err != nil { // that of an undo that was killed
		return Undone{}, err
	} else if err := w.SyncGit(ctx); err != nil {
		return Undone{}, err
	}
	if id, err = u.choose(ctx, id); err != nil {
		return Undone{}, err
	}
	if u.target, err = u.openTarget(ctx, id); err != nil {
		return Undone{}, err
	}
	defer u.target.trial.Close()
	if err := u.dropSparseFlags(ctx); err != nil {
		return Undone{}, err
	}
	u.result.Checkpoint = u.target.record.Checkpoint
	if err := u.run(ctx); err != nil {
		return Undone{}, u.explain(err)
	}
	u.warnOfWorkingAgents()
	if u.result.Saved != 0 {
		_ = u.thin(ctx, time.Now(), automaticBudget) // a later one does what is left
	}
	return u.result, nil
}

// choose returns the checkpoint to go back to. Without an id, that is the target of an undo that was cut short, or else the newest. An
// automatic one that the workspace still matches is passed over, since going there would do nothing. One of the user's own never is.
func (u *undoer) choose(ctx context.Context, id ID) (ID, error) {
	earlier, unfinished, err := u.readJournal()
	if err != nil {
		return 0, err
	} else if unfinished {
		if err := earlier.tidy(u.checkout); err != nil {
			return 0, err
		} else if id == 0 || id == earlier.Target {
			u.journal = earlier
			u.w.Project.Log.Noticef("finishing the undo to checkpoint %s, which was cut short", earlier.Target)
			return earlier.Target, nil
		}
	}
	if id != 0 {
		return id, nil
	}
	records, err := u.records()
	if err != nil {
		return 0, err
	} else if len(records) == 0 {
		return 0, refusal.New(refusal.NoCheckpoint, "%s has no checkpoint to go back to", u.w.Record.Branch).
			Then("take one with `%s` before the next risky step", u.CommandLine("checkpoint"))
	}
	present, err := u.read(ctx, u.checkout, readOptions{limits: automaticLimits})
	if err != nil {
		return 0, err
	}
	defer present.Close()
	for _, r := range slices.Backward(records) {
		if _, c, err := u.find(r.ID); err != nil || r.Kind == Manual || !c.isRestoredIn(present.contents) {
			return r.ID, err
		}
	}
	return records[len(records)-1].ID, nil
}

// run starts again if someone writes meanwhile. The journal stays until the container has the result too.
func (u *undoer) run(ctx context.Context) (err error) {
	const attempts, pause = 4, 100 * time.Millisecond
	for attempt := range attempts {
		time.Sleep(time.Duration(attempt) * pause)
		if err = u.attempt(ctx); !errors.Is(err, gitops.ErrChanged) && !errors.Is(err, gitops.ErrIndexLocked) {
			break
		}
	}
	if err != nil {
		return err
	} else if err := u.w.SyncGit(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return safefs.RemoveFile(u.journalFile())
}

// attempt holds git's lock on the index throughout, so that nothing on the host commits half an undo.
func (u *undoer) attempt(ctx context.Context) (err error) {
	if err := u.checkout.LockIndex(indexLockText); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, u.checkout.UnlockIndex(indexLockText)) }()
	scratch := u.file("scratch")
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	present, err := u.read(ctx, u.checkout, readOptions{also: u.target.all.Names(), without: u.target.LeftOut})
	if err != nil {
		return err
	}
	defer present.Close()
	if _, err := present.keep(ctx); err != nil { // from here on, it describes only what has been stored
		return err
	}
	files, err := u.planFiles(ctx, present, scratch)
	if err != nil {
		return err
	}
	head, err := u.planHead(ctx, present.position)
	if err != nil {
		return err
	}
	index := u.planIndex(present)
	if u.result.Saved = u.journal.Saved; u.result.From == "" {
		u.result.From = present.Commit
	}
	if !files.isEmpty() || !head.isEmpty() || len(index) > 0 {
		if err := u.prepare(ctx, present, files, head, scratch); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx) // Ctrl-C must not leave half an undo
		if err := u.write(ctx, present, files, head, index, scratch); err != nil {
			return err
		}
		u.reportOperation(head)
	}
	u.result.Left = files.left
	for _, warning := range slices.Concat(files.warnings, head.warnings, submoduleWarnings(index)) {
		u.w.Project.Log.Warnf("%s", warning)
	}
	if !head.isOwn {
		return nil
	}
	return u.restoreParent(ctx)
}

// prepare does all that comes before the first write to the workspace.
func (u *undoer) prepare(ctx context.Context, present *reading, files filePlan, head headPlan, scratch string) error {
	if err := u.target.verify(ctx, files.written()); err != nil {
		return u.refuseDamaged(u.target.record.ID, err)
	} else if err := u.admitStaged(ctx, scratch); err != nil {
		return err
	}
	id := u.target.record.ID
	if u.journal.Saved == 0 {
		saved, err := u.add(ctx, present, BeforeUndo, "before the undo to "+id.String())
		if err != nil {
			return err
		}
		u.result.Saved = saved.ID
	} else if hasNew, err := u.hasNewWork(ctx, present); err != nil {
		return err
	} else if hasNew {
		saved, err := u.add(ctx, present, BeforeUndo, "during the undo to "+id.String())
		if err != nil {
			return err
		}
		u.w.Project.Log.Noticef("what has changed since the undo began is in checkpoint %s", saved.ID)
	}
	next := journal{Target: id, Saved: u.result.Saved, Change: files.Change, MayMove: cmp.Or(head.other, u.journal.MayMove)}
	if err := state.WriteLargeDocument(u.journalFile(), next, 0o600); err != nil {
		return err
	}
	u.journal = next
	return nil
}

func (u *undoer) write(ctx context.Context, present *reading, files filePlan, head headPlan, index indexPlan, scratch string) error {
	if err := u.writeFiles(ctx, present.tree, files); err != nil {
		return err
	}
	u.result.Written, u.result.Restaged = len(files.written())+len(files.permissionsOnly), len(index)
	u.result.Deleted = len(files.Steps) - len(files.written())
	if err := u.checkout.EditIndex(ctx, present.tree.Format(), scratch, index); err != nil {
		return err
	}
	return u.writeHead(ctx, head)
}

// hasNewWork reports whether a state that is partly undone has anything that is from neither end of the undo.
func (u *undoer) hasNewWork(ctx context.Context, present *reading) (bool, error) {
	saved, err := u.openTarget(ctx, u.journal.Saved)
	if err != nil {
		return true, context.Cause(ctx) // without that checkpoint, all of it counts
	}
	defer saved.trial.Close()
	committed := present.committedFiles()
	for name, entry := range present.files(committed) {
		if entry != saved.all[name] && entry != u.target.all[name] {
			return true, nil
		}
	}
	before, after := saved.index(saved.committed), u.target.index(u.target.committed)
	for name, stages := range present.index(committed) {
		if !slices.Equal(stages, before[name]) && !slices.Equal(stages, after[name]) {
			return true, nil
		}
	}
	known := slices.Concat(saved.commits(), u.target.commits())
	return slices.ContainsFunc(present.commits(), func(id gitops.OID) bool { return !slices.Contains(known, id) }), nil
}

// restoreParent gives a stacked branch back the commit at which its own work starts.
func (u *undoer) restoreParent(ctx context.Context) error {
	then := u.target.record.ParentSHA
	if then == "" || then == u.w.Record.ParentSHA {
		return nil
	}
	_, err := u.w.Project.Store.Update(ctx, u.w.Record.Branch, func(record *state.Record) { record.ParentSHA = then })
	return err
}

// explain says of a failure what state the workspace is in, and how to go on.
func (u *undoer) explain(err error) error {
	branch, again := u.w.Record.Branch, u.CommandLine("undo", u.target.record.ID.String())
	refused, isRefusal := errors.AsType[*refusal.Error](err)
	switch {
	case errors.Is(err, gitops.ErrIndexLocked):
		return refusal.New(refusal.Busy, "another git command has locked the index of %s", branch).
			Then("wait for it to end, or run `%s` if that was cut short; if nothing is running, delete %s", u.w.CommandLine("sync"),
				filepath.Join(u.checkout.GitDir, "index.lock"))
	case isRefusal && (u.journal.Saved == 0 || refused.Code == refusal.UndoBlocked):
		return err
	case u.journal.Saved == 0 && errors.Is(err, gitops.ErrChanged):
		return refusal.New(refusal.Busy, "%s kept changing, so it was left as it is", branch).
			Then("end what is writing there, as with `%s`, then run `%s`", u.w.CommandLine("stop"), again)
	case u.journal.Saved == 0:
		return err
	}
	code, next := refusal.NotFinished, "fix the cause"
	if errors.Is(err, gitops.ErrChanged) {
		code, next = refusal.Busy, "end what is writing there, as with `"+u.w.CommandLine("stop")+"`"
	}
	return refusal.New(code, "the undo of %s was cut short; checkpoint %s has the state from before it", branch, u.journal.Saved).
		Because(err).Then("%s, then run `%s`", next, again)
}

// warnOfWorkingAgents does not refuse, because a harness tells no hook when its user interrupts it, which is when an undo is wanted.
func (u *undoer) warnOfWorkingAgents() {
	for _, agent := range session.Agents(u.w.Runtime(), u.w.Record) {
		if agent.State != session.Gone && u.result.Saved != 0 && session.CurrentLaunch().ID == "" && session.Current().ID == "" {
			u.w.Project.Log.Warnf("%s is still running there, and does not know of the undo; tell it before it goes on", agent.Harness)
		}
	}
}
