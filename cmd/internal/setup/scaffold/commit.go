package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/gitops"
)

// commit commits the written files, and returns the id of the commit. It returns "" if there is nothing that fr may commit.
func (d *draft) commit(ctx context.Context, p *repo.Project) (gitops.OID, error) {
	obstacle, err := d.commitObstacle(ctx)
	if err != nil {
		return "", err
	} else if obstacle != "" {
		p.Log.Warnf("the files are written but not committed: %s", obstacle)
		return "", nil
	}
	names, err := d.committable(ctx, p)
	if err != nil || len(names) == 0 {
		return "", err
	}
	verb := "Add"
	if _, err := d.committed(p).Read(ctx, d.config.name); err == nil {
		verb = "Update"
	}
	id, err := d.CommitOnly(ctx, names, fmt.Sprintf("%s the devcontainer profile %s", verb, d.Profile), p.AtTerminal)
	if err != nil {
		return "", refusal.New(refusal.ToolFailed, "the profile %s is written, but git did not commit it", d.Profile).Because(err).
			Then("fix what git reported above, such as a failing commit hook, and run the command again; or commit the files yourself")
	}
	return id, nil
}

// commitObstacle returns the reason why fr must not commit in this checkout now, or "" if there is none.
func (d *draft) commitObstacle(ctx context.Context) (string, error) {
	if d.hardened {
		return "a container can write to this worktree, so commit them inside it with `fr exec`", nil
	}
	if operation, err := d.Unfinished(); err != nil || operation != gitops.NoOperation {
		return fmt.Sprintf("a %s is under way", operation), err
	}
	if branch, err := d.Branch(ctx); err != nil || branch == "" {
		return "no branch is checked out", err
	}
	ignored, err := d.IgnoredAmong(ctx, []string{d.config.name, d.settings.name})
	if err != nil || len(ignored) == 0 {
		return "", err
	}
	return "git ignores " + ignored[0], nil
}

// committable lists the files that differ from the last commit. It leaves out the profiles file
// if that also has uncommitted changes by the user.
func (d *draft) committable(ctx context.Context, p *repo.Project) ([]string, error) {
	var names []string
	for _, f := range d.written() {
		if text, err := d.committed(p).Read(ctx, f.name); err != nil || text != f.text {
			names = append(names, f.name)
		}
	}
	ignored, err := d.IgnoredAmong(ctx, names) // of these, only .worktreeinclude can be ignored by now
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(ignored, name) })
	if !slices.Contains(names, d.settings.name) {
		return names, nil
	}
	mixed, err := d.settingsHaveOtherChanges(ctx, p)
	if mixed {
		p.Log.Warnf("%s had uncommitted changes already, so it is left for you to commit", d.settings.name)
		names = names[:len(names)-1]
	}
	return names, err
}

// settingsHaveOtherChanges reports whether the profiles file has staged changes, or differs from
// what applying the request to its committed version would produce.
func (d *draft) settingsHaveOtherChanges(ctx context.Context, p *repo.Project) (bool, error) {
	staged, err := d.Staged(ctx, d.head)
	if err != nil || staged[d.settings.name].Exists() {
		return err == nil, err
	}
	text, err := d.committed(p).Read(ctx, d.settings.name)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		text, err = addToSettings(d.settings.name, text, d.Request)
	}
	if _, broken := errors.AsType[*refusal.Error](err); broken { // the committed version is invalid, so the user must have repaired it
		return true, nil
	}
	return text != d.settings.text, err
}
