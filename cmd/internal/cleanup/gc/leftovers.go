package gc

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/container"
	"fr/cmd/internal/container/template"
	"fr/cmd/internal/recovery"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// sweepLeftovers cleans up what belongs to no record. It must run after sweepRepository, which fills in s.recorded.
func (s Sweep) sweepLeftovers(ctx context.Context, withEngine bool) []Row {
	var rows []Row
	if withEngine {
		rows = append(s.sweepTemplates(ctx), s.sweepEngines(ctx)...) // in this order, a template's images go in the same sweep
	}
	steps := []func(context.Context) ([]Row, error){s.sweepPods, s.sweepFolders, s.sweepSessions}
	if !s.OnlyHere {
		steps = append(steps, s.sweepSentinels, s.sweepRuntimes, s.sweepExpired)
	}
	for _, step := range steps {
		found, err := step(ctx)
		rows = append(rows, found...)
		if err != nil {
			rows = append(rows, warning(err))
		}
	}
	return rows
}

func warning(err error) Row {
	return Row{Verdict: Unverifiable, Action: Warned, Detail: ui.OneLine(err)}
}

// inScope reports whether the sweep may clean up a repository's leftovers.
func (s Sweep) inScope(gitCommonDir string) bool {
	return !s.hasUnreadable[gitCommonDir] && (!s.OnlyHere || gitCommonDir == s.Here.Git.CommonDir)
}

// isAbandoned reports whether a workspace is in scope and certainly has neither a folder nor a record.
func (s Sweep) isAbandoned(owner state.Locator) bool {
	present, err := safefs.Exists(owner.Worktree)
	gone := !present && err == nil && s.Operator.ProjectAt(owner.GitCommonDir).WorktreeAt(owner.Worktree).CheckMounted(time.Time{}) == nil
	record, err := state.StoreIn(owner.GitCommonDir).Find(owner.Branch)
	return gone && s.inScope(owner.GitCommonDir) && (errors.Is(err, fs.ErrNotExist) || (err == nil && record.Worktree != owner.Worktree))
}

// sweepFolders cleans up the folder of worktrees in fr's home. It removes empty repository folders and finishes
// interrupted deletions. It only warns of a worktree that has no record.
func (s Sweep) sweepFolders(context.Context) ([]Row, error) {
	folders, err := s.Operator.Home.WorktreeFolders()
	var rows []Row
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if len(folders[folder]) == 0 && !s.OnlyHere && (!s.Detached || time.Since(safefs.ModTime(folder)) > time.Minute) {
			rows = append(rows, s.act(Row{Worktree: folder, Verdict: EmptyRepoDir}, Removed, func() error { return os.Remove(folder) }))
		}
		for _, path := range folders[folder] {
			if id, isTrash := worktree.TrashOf(path); isTrash {
				if !s.DryRun && !s.OnlyHere && !s.recorded[id] { // a worktree is renamed to trash only after its work is saved
					err = errors.Join(err, safefs.RemoveTree(path))
				}
				continue
			}
			info, err := os.Lstat(path)
			if err != nil || !info.IsDir() || s.recorded[state.WorktreeID(path)] {
				continue
			}
			if _, recorded := s.Operator.Home.Enclosing(path); !recorded && s.inScope(gitops.Registrar(path)) {
				rows = append(rows, Row{
					Worktree: path, Verdict: NoState, Action: Warned, Detail: "no record names this folder, so it is left as it is",
				})
			}
		}
	}
	return rows, err
}

func (s Sweep) sweepTemplates(ctx context.Context) (rows []Row) {
	store := template.Store{Home: s.Operator.Home}
	for _, t := range store.Unused(s.now) {
		if s.OnlyHere && t.GitCommonDir != s.Here.Git.CommonDir {
			continue
		}
		row := Row{Worktree: t.RepoRoot, Verdict: UnusedTemplate, Detail: strings.TrimSpace("template " + t.ID + " " + t.Profile)}
		if removed, err := store.Expire(ctx, t.ID, s.now, s.DryRun); removed || err != nil {
			rows = append(rows, s.act(row, Removed, func() error { return err }))
		}
	}
	return rows
}

func (s Sweep) sweepSessions(ctx context.Context) ([]Row, error) {
	stale, err := session.Stale(s.Operator.Home)
	var rows []Row
	for _, entry := range stale {
		if s.inScope(entry.CommonDir()) {
			row := Row{Worktree: entry.Worktree, Branch: entry.Branch, Verdict: StaleSession, Detail: "session " + entry.ID}
			rows = append(rows, s.act(row, Removed, func() error { return session.Prune(ctx, s.Operator.Home, entry.ID) }))
		}
	}
	return rows, err
}

func (s Sweep) sweepSentinels(ctx context.Context) ([]Row, error) {
	ids, err := session.StaleSentinels(s.Operator.Home, s.now)
	var rows []Row
	for _, id := range ids {
		row := Row{Verdict: StaleSession, Detail: "the sentinel of session " + id}
		rows = append(rows, s.act(row, Removed, func() error { return session.PruneSentinel(ctx, s.Operator.Home, id, s.now) }))
	}
	return rows, err
}

// sweepExpired removes the rescues, recoveries and copies of harnesses that have expired. It reports them as notices, not as rows.
func (s Sweep) sweepExpired(ctx context.Context) ([]Row, error) {
	rescues, err := rescue.Expire(s.Operator.Home, s.now, s.DryRun)
	for _, expired := range rescues {
		s.Operator.Log.Noticef("rescue %s of %s has expired", expired.ID, expired.Branch)
	}
	recoveries, recoveryErr := recovery.Manager{Operator: s.Operator}.Expire(ctx, s.now, s.DryRun)
	for _, expired := range recoveries {
		s.Operator.Log.Noticef("recovery %s of %s has expired", expired.ID, expired.Source)
	}
	programs, programErr := container.ExpirePrograms(ctx, s.Operator.Home, s.now, s.DryRun)
	for _, expired := range programs {
		s.Operator.Log.Noticef("the copy of a harness in %s has expired", expired)
	}
	return nil, errors.Join(err, recoveryErr, programErr)
}
