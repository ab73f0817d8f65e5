package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"fr/cmd/internal/recovery/apply"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
	"fr/state/safefs"
)

// filePlan is what an undo does to the files.
type filePlan struct {
	apply.Change
	// permissions has those of the target's files, and permissionsOnly the files that need nothing else.
	permissions     map[string]fs.FileMode
	permissionsOnly []string
	// wanted has the files to end up with.
	wanted snapshot.Files
	// left has the files that differ from the target, and stay as they are.
	left     []snapshot.Name
	warnings []string
}

func (p filePlan) isEmpty() bool { return len(p.Steps)+len(p.Emptied)+len(p.permissionsOnly) == 0 }

func (p filePlan) written() (names []string) {
	for _, step := range p.Steps {
		if step.After.Exists() {
			names = append(names, string(step.Path))
		}
	}
	return names
}

// planFiles touches only files that the present reading has stored. It leaves alone whatever the target can know nothing about.
func (u *undoer) planFiles(ctx context.Context, present *reading, scratch string) (plan filePlan, err error) {
	from, to := present.files(present.committedFiles()), maps.Clone(u.target.all)
	had := present.permissions(from)
	plan.permissions, plan.wanted, plan.warnings = u.target.permissions(to), to, u.describeUntouched(present)
	plan.left = differingWithin(present.Nested, from, to)
	if len(plan.left) > 0 {
		plan.warnings = append(plan.warnings, "not restored, because they are now in a nested repository: "+shortList(plan.left)+
			"; move its .git aside, then run `"+u.CommandLine("undo", u.target.record.ID.String())+"`")
	}
	isUntouched := within(u.target.LeftOut, u.unhidden, present.LeftOut, present.Nested)
	wasNested := within(u.target.Nested)
	maps.DeleteFunc(to, func(name string, _ gitops.Entry) bool { return isUntouched(name) })
	maps.DeleteFunc(from, func(name string, _ gitops.Entry) bool {
		return isUntouched(name) || (wasNested(name) && !to[name].Exists())
	})
	if err := u.dropIgnored(ctx, u.checkout, u.target, from, filepath.Join(scratch, "rules")); err != nil {
		return plan, err
	}
	if late := u.dropLate(from); len(late) > 0 {
		plan.left = append(plan.left, late...)
		plan.warnings = append(plan.warnings, "left as they are, because they were made after the undo began: "+shortList(late)+
			"; to delete them, run `"+u.CommandLine("undo", u.target.record.ID.String())+"` again")
	}
	var obstacles []string
	if plan.Change, obstacles, err = apply.Plan(ctx, present.tree, from, to); err != nil {
		return plan, errors.Join(err, changedIf(snapshot.IsAbsent(err) || errors.Is(err, snapshot.ErrChanged)))
	} else if len(obstacles) > 0 {
		return plan, u.refuseObstacles(obstacles, from)
	}
	// The earlier attempt may have emptied folders without removing them.
	plan.Emptied = slices.Concat(plan.Emptied, u.journal.Change.Emptied)
	slices.SortFunc(plan.Emptied, func(a, b apply.Folder) int { return cmp.Compare(a.Path, b.Path) })
	plan.Emptied = slices.DeleteFunc(plan.Emptied, func(folder apply.Folder) bool { return isUntouched(string(folder.Path)) })
	for name, entry := range to {
		if from[name] == entry && had[name] != plan.permissions[name] {
			plan.permissionsOnly = append(plan.permissionsOnly, name)
		}
	}
	return plan, nil
}

// differingWithin returns the wanted files in some folders that the present lacks, or has another version of.
func differingWithin(folders []snapshot.Name, present, wanted snapshot.Files) []snapshot.Name {
	isInside, names := within(folders), []snapshot.Name{}
	for name, entry := range wanted {
		if isInside(name) && present[name] != entry {
			names = append(names, snapshot.Name(name))
		}
	}
	slices.Sort(names)
	return names
}

func changedIf(changed bool) error {
	if changed {
		return gitops.ErrChanged
	}
	return nil
}

func (u *undoer) refuseObstacles(obstacles []string, known snapshot.Files) error {
	if slices.ContainsFunc(obstacles, func(name string) bool { return known[name].Exists() }) {
		return gitops.ErrChanged // it was written after it was read
	}
	const most = 10
	return refusal.New(refusal.UndoBlocked, "going back to checkpoint %s would destroy %s that no checkpoint holds:",
		u.target.record.ID, ui.Count(len(obstacles), "file")).
		Listing(obstacles[:min(len(obstacles), most)]...).Then("move them aside, then run the command again")
}

// describeUntouched returns a warning for each kind of path that may differ from the checkpoint, and stays as it is.
func (u *undoer) describeUntouched(present *reading) (warnings []string) {
	for _, kind := range []struct {
		text          string
		names, except []snapshot.Name
	}{
		{"the checkpoint has no copy of them", u.target.LeftOut, nil},
		{"the checkpoint's sparse checkout, which is now off, did not have them", u.unhidden, nil},
		{"they can't be read", present.LeftOut, u.target.LeftOut},
		{"each is a repository of its own", present.Nested, u.target.Nested},
	} {
		isExcepted := within(kind.except)
		names := slices.DeleteFunc(slices.Clone(kind.names), func(name snapshot.Name) bool { return isExcepted(string(name)) })
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf("left as they are, because %s: %s", kind.text, shortList(names)))
		}
	}
	isThere := within(present.Nested)
	if gone := slices.DeleteFunc(slices.Clone(u.target.Nested), func(n snapshot.Name) bool { return isThere(string(n)) }); len(gone) > 0 {
		warnings = append(warnings, "not brought back, because a checkpoint holds no nested repository: "+shortList(gone))
	}
	return warnings
}

// dropLate takes the files that have appeared since an earlier attempt out of present, so that they are not deleted, and returns them.
func (u *undoer) dropLate(present snapshot.Files) (late []snapshot.Name) {
	if u.journal.Saved == 0 {
		return nil
	}
	planned := map[string]bool{}
	for _, step := range u.journal.Change.Steps {
		planned[string(step.Path)] = true
	}
	for _, name := range present.Names() {
		if !u.target.all[name].Exists() && !planned[name] {
			late = append(late, snapshot.Name(name))
			delete(present, name)
		}
	}
	return late
}

// writeFiles returns gitops.ErrChanged rather than replace a file that has been written since it was stored.
func (u *undoer) writeFiles(ctx context.Context, tree *snapshot.Folder, plan filePlan) error {
	if err := u.applyChange(ctx, tree, plan.Change); err != nil {
		return err
	}
	// On a disk that ignores case, deleting a file also deletes its other spelling.
	deleted, respelled := map[string]bool{}, snapshot.Files{}
	for _, step := range plan.Steps {
		if !step.After.Exists() {
			deleted[safefs.Fold(string(step.Path))] = true
		}
	}
	for name, entry := range plan.wanted {
		if len(deleted) > 0 && deleted[safefs.Fold(name)] {
			respelled[name] = entry
		}
	}
	change, _, err := apply.Plan(ctx, tree, nil, respelled)
	if err != nil {
		return err
	} else if err := u.applyChange(ctx, tree, change); err != nil {
		return err
	}
	for _, name := range slices.Concat(plan.written(), plan.permissionsOnly, respelled.Names()) {
		// Only its owner, who may be a container's user, can change a file's permissions.
		if err := tree.Chmod(name, plan.permissions[name]); err != nil && !snapshot.IsAbsent(err) && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func (u *undoer) applyChange(ctx context.Context, tree *snapshot.Folder, change apply.Change) error {
	expected := snapshot.Files{}
	for _, step := range change.Steps {
		expected[string(step.Path)] = step.Before
	}
	err := apply.Journal{Change: change}.Apply(ctx, tree, apply.Source{Store: u.target.trial.Store(), Check: func(name string) error {
		found, err := tree.Stream(name, nil)
		if errors.Is(err, snapshot.ErrChanged) || (err == nil && found != expected[name]) {
			return gitops.ErrChanged
		}
		return err
	}})
	return errors.Join(err, changedIf(errors.Is(err, snapshot.ErrDiffers) || errors.Is(err, snapshot.ErrChanged)))
}
