package recovery

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/snapshot"
	"fr/state"
	"fr/state/safefs"
)

// Request is a command to run in a recovery worktree.
type Request struct {
	// Dir is the folder of the source in which the command was started.
	Dir     string
	Command []string
	// Resume continues the recovery ID, or the newest open recovery if ID is empty.
	Resume bool
	ID     string
	// Profile is the profile to run in. If it is empty, a new recovery runs on the host and a resumed one keeps its profile.
	Profile string
	// Yes approves a profile that reaches the host in new ways.
	Yes                   bool
	Stdin, Stdout, Stderr *os.File
}

// Finished is a run that has ended.
type Finished struct {
	ID       string
	ExitCode int
}

// Run runs a command on a snapshot, and stores the result.
func (m Manager) Run(ctx context.Context, request Request) (Finished, error) {
	if request.Resume {
		return m.resume(ctx, request)
	}
	source, err := m.openSource(ctx, request.Dir)
	if refusal.Is(err, refusal.NoRepository) || (err == nil && source.Git.Here.Dir == "") {
		return Finished{}, refusal.New(refusal.NoRepository,
			"%s is not in a git checkout, so there is nothing to take a snapshot of", realDirOrSame(request.Dir)).
			Then("run the command in a checkout; or pass `--isolation off` to run it here, where its changes can't be undone")
	} else if err != nil {
		return Finished{}, err
	}
	trustedAs, err := config.TrustPath(ctx, source.Git)
	if err != nil {
		return Finished{}, err
	}
	if err := config.RequireTrustedPath(ctx, m.Home, trustedAs, m.AskTrust); err != nil {
		return Finished{}, err
	}
	if request.Profile, err = chooseProfile(ctx, source, source.Git.Here.Dir, request.Profile); err != nil {
		return Finished{}, err
	}
	r, err := m.reserve(ctx, source, trustedAs, request)
	if err != nil {
		return Finished{}, err
	}
	defer r.release()
	var finished Finished
	baseline, err := r.create(ctx)
	if err == nil {
		finished, err = r.run(ctx, request, baseline)
	}
	if r.Pending == settingUp {
		if cleanup := r.purge(context.WithoutCancel(ctx)); cleanup != nil {
			m.Log.Warnf("%s could not be removed, and `fr gc` will try again: %v", r.Worktree, cleanup)
		}
	}
	return finished, err
}

func realDirOrSame(dir string) string {
	resolved, _ := repo.RealDir(dir)
	return cmp.Or(resolved, dir)
}

func (m Manager) resume(ctx context.Context, request Request) (finished Finished, err error) {
	if request.ID == "" {
		if request.ID, err = m.newestOpen(ctx, request.Dir); err != nil {
			return finished, err
		}
	}
	err = m.withOpenRecovery(ctx, request.ID, func(r *recovery) error {
		if r.Profile != "" && request.Profile != "" && r.Profile != request.Profile {
			return refusal.New(refusal.Mismatch, "recovery %s runs in profile %s, not %s", r.ID, r.Profile, request.Profile).
				Then("leave out --profile, or start a new run")
		}
		now, err := r.storeResult(ctx)
		if err != nil {
			return err
		}
		// Without the .git file, git commands in the worktree would act on whatever repository is in a parent folder.
		if err := now.worktree.Relink(); err != nil {
			m.Log.Tracef("the worktree has a repository of its own: %v", err)
		}
		if r.Profile == "" {
			if r.Profile, err = chooseProfile(ctx, r.Project, r.Worktree, request.Profile); err != nil {
				return err
			}
		}
		finished, err = r.run(ctx, request, now.baseline)
		return err
	})
	return finished, err
}

// newestOpen returns the id of the recovery whose worktree contains dir, or else of the newest open recovery of dir's checkout.
func (m Manager) newestOpen(ctx context.Context, dir string) (string, error) {
	source, err := m.openSource(ctx, dir)
	if err != nil {
		return "", err
	}
	if record, inside := Enclosing(m.Home, source.Dir); inside {
		return record.ID, nil
	}
	listing, err := Stored(m.Home)
	if err = errors.Join(append(listing.Unreadable, err)...); err != nil { // the newest may be one of the unreadable records
		return "", refusal.New(refusal.DamagedRecord, "not every recovery can be read, so the newest is unknown").Because(err).
			Then("name one with --id")
	}
	for _, record := range listing.Records {
		if record.Source == source.Git.Here.Dir && record.isOpen() {
			return record.ID, nil
		}
	}
	return "", refusal.New(refusal.NoRecovery, "%s has no open recovery to continue", cmp.Or(source.Git.Here.Dir, source.Dir)).
		Then("leave out --continue to start one")
}

// run runs the command and stores the result. The caller holds the change lock, which run releases while the command runs.
func (r *recovery) run(ctx context.Context, request Request, baseline snapshot.Commit) (Finished, error) {
	launch, err := r.prepareCommand(ctx, request)
	if err != nil {
		return Finished{}, err
	}
	runLock, err := state.LockFile(ctx, r.files.runLock(), "another run in recovery "+r.ID)
	if err != nil {
		return Finished{}, err
	}
	defer runLock.Release()
	r.State, r.Command, r.ExitCode, r.Unchanged = Active, request.Command, nil, false
	if err := r.setPending(nothingPending); err != nil {
		return Finished{}, err
	}
	r.Log.Noticef("recovery %s runs in %s", r.ID, r.Worktree)
	r.lock.Release()

	code, launchErr := launch(ctx)

	// A signal was meant to stop the command. The changes that the command has made must still be stored.
	ctx = context.WithoutCancel(ctx)
	lock, err := state.LockFile(ctx, r.files.changeLock(), "another command on recovery "+r.ID)
	if err != nil {
		return Finished{}, err
	}
	r.lock = lock
	r.stopContainer(ctx)
	if launchErr == nil {
		r.ExitCode = &code
	}
	r.State = r.idleState()
	if err = r.save(); err == nil {
		err = r.storeAndReport(ctx, baseline)
	}
	if err != nil {
		err = refusal.New(refusal.NotFinished, "the command has ended, but the result of recovery %s could not be stored", r.ID).
			Because(err).
			Then("its files are in %s; check that they are readable and that the disk has space, then run `fr recovery inspect %s`",
				r.Worktree, r.ID)
	}
	return Finished{ID: r.ID, ExitCode: code}, cmp.Or(launchErr, err)
}

// storeAndReport stores the result, and tells the user how many files changed and which commands can follow.
func (r *recovery) storeAndReport(ctx context.Context, baseline snapshot.Commit) error {
	now, err := r.storeResultSince(ctx, baseline)
	if err != nil {
		return err
	}
	logList(r.Log, r.Log.Noticef, r.outsideResult(now),
		"ignored files and other repositories are not part of the result, and stay in the worktree:")
	verdict := "is ready"
	if r.State == Failed {
		verdict = "has failed"
	}
	r.Log.Noticef("recovery %s %s: %s changed", r.ID, verdict, ui.Count(len(now.changed()), "file"))
	if r.Unchanged {
		r.Log.Detailf("there is nothing to decide; `fr recovery run -c` continues in it")
		return nil
	}
	for _, verb := range []Verb{InspectVerb, MergeVerb, KeepVerb, DiscardVerb} {
		r.Log.Detailf("fr recovery %s %s", verb, r.ID)
	}
	return nil
}

// subfolder returns the worktree's folder that corresponds to dir, relative to the worktree. It creates the folder if
// the snapshot lacks it, because it was empty or ignored in the source.
func (r *recovery) subfolder(dir string) (string, error) {
	dir = realDirOrSame(dir)
	name, inside := safefs.Within(r.Worktree, dir)
	if !inside {
		if name, inside = safefs.Within(r.Source, dir); !inside {
			return ".", nil
		}
	}
	if err := r.tree.MakeFolder(filepath.ToSlash(name)); err != nil {
		return "", refusal.New(refusal.NoFolder, "recovery %s has no folder %s to start in", r.ID, name).Because(err).
			Then("run the command from %s", r.Source)
	}
	return name, nil
}
