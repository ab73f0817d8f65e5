package gitdir

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

const alternatesFile = "objects/info/alternates"

// findDamage checks the files without which git in the container can't work.
func (r *run) findDamage(ctx context.Context) error {
	if r.ledger.Damage != "" {
		r.damage = r.ledger.Damage
		return nil
	}
	tests := map[string]func(string) bool{
		"HEAD":         func(text string) bool { return gitops.ParseRefValue(text) != "" },
		alternatesFile: func(text string) bool { return strings.Contains(text, hostPrefix+"/") },
		"config":       func(text string) bool { return r.isUsableConfig(ctx, text) },
	}
	var broken string
	for _, name := range r.insideRefs.unreadable { // git ignores any other broken ref
		if name == "packed-refs" || r.agreed[name] != "" || r.ledger.Inside[name] != "" || name == r.insideState.head().Target() {
			broken = name
		}
	}
	if r.host != nil {
		tests[r.own("commondir")] = func(text string) bool { return strings.TrimSpace(text) == "../.." }
		tests[r.own("gitdir")] = func(text string) bool { return strings.HasSuffix(text, "/.git\n") }
		if r.insideState.head() == "" {
			broken = r.own("HEAD")
		}
	}
	if info, err := fs.Stat(r.inside, "refs"); errors.Is(err, fs.ErrNotExist) || (err == nil && !info.IsDir()) {
		broken = "refs"
	}
	for name, isSound := range tests {
		if file, err := readFile(r.inside, name); err != nil {
			return err
		} else if !isSound(file.Data) {
			broken = name
		}
	}
	if broken != "" {
		r.damage = broken + " is missing or can't be read"
	}
	return context.Cause(ctx)
}

// Discredit has the next sync set a remote folder aside and make it anew, without taking anything from it. The host's copy is set aside
// now, before a Pull overwrites it: nothing else may still have the work that was copied but not carried.
func (f Folder) Discredit(ctx context.Context, why string) error {
	if !f.isActive() {
		return nil
	}
	f.Remote = nil // nothing is written to the container
	return f.withRun(ctx, func(r *run) error {
		r.damage, r.keepJournal = why, false
		return errors.Join(safefs.RemoveFile(f.file(stampsName)), r.setAside())
	})
}

// remake replaces a damaged private folder. It first carries to the host whatever is sound in it. Nothing that is missing from it counts as
// deleted, and its objects are set aside, since they may hold work that no ref names any more.
func (r *run) remake(ctx context.Context) error {
	if r.ledger.Damage == "" {
		damage := r.damage
		r.when = salvaging
		_ = r.exchange(ctx) // what this can't carry is set aside
		r.Notify("the container's git folder was damaged, so fr made it anew\n%s", damage)
		r.damage = damage
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if err := r.setAside(); err != nil {
		return err
	}
	if err := r.fill(ctx); err != nil {
		return err
	}
	r.repeat = true // for the stamps of the new folder
	return nil
}

// setAside empties the private folder, which the next sync then fills. If it may hold work, its content is kept in the fr home.
func (r *run) setAside() error {
	r.ledger.Damage = r.damage
	if err := r.save(); err != nil {
		return err
	}
	holdsWork := slices.ContainsFunc([]string{"objects", lfsObjects, r.own("modules")}, func(name string) bool {
		return walkFiles(r.inside, name, func(name string, _ fs.DirEntry) error {
			if strings.HasPrefix(name, "objects/info/") {
				return nil
			}
			return fs.ErrExist
		}) != nil
	})
	aside := filepath.Join(r.Worktree.Home.Cache, "damaged-git", r.Worktree.ID()+r.started.UTC().Format("-20060102-150405.000"))
	err := r.inside.MoveTo(aside, r.own(hostPrefix))
	if !holdsWork {
		_ = safefs.RemoveTree(aside) // what is left is only litter
		return err
	}
	r.Notify("what was in the container's git folder is kept in\n%s\n"+
		"next: if you miss a commit, run `git fetch` of that folder; then delete it", aside)
	if kept, err := openLocal(aside, false); err == nil { // so that git on the host can read it, and runs nothing of the container's
		_ = errors.Join(kept.Remove("hooks"), kept.Remove("commondir"), kept.Remove("config"), kept.Remove(r.own("commondir")),
			kept.MakeFolder("refs"), kept.Write("HEAD", File{Data: string(gitops.SymbolicTo(headsPrefix+"none")) + "\n"}),
			kept.Write("config", File{Data: gitops.FormatConfig(r.ledger.Layout.Settings())}),
			kept.Write(alternatesFile, File{Data: r.realPath("objects") + "\n"}), kept.Close())
	}
	return err
}

// fill writes a complete private folder from the host's state. It keeps the files that it has no reason to replace.
func (r *run) fill(ctx context.Context) error {
	r.when, r.outdated = betweenCommands, false
	r.ledger.Copies, r.ledger.Logged, r.ledger.Seen = copies{}, map[string]string{}, map[string]digests{}
	if err := r.readHost(ctx); err != nil {
		return err
	} else if err := r.supplyAll(ctx); err != nil {
		return err
	}
	err := errors.Join(r.inside.MakeFolder("refs/heads"), r.inside.MakeFolder("refs/tags"), r.inside.MakeFolder("objects/pack"),
		r.inside.MakeFolder("logs/refs/heads"),
		r.inheritShared(),
		r.writeLinks(), r.writeAllRefs(), r.refreshCopies(ctx), safefs.RemoveFile(r.file(stampsName)))
	if err != nil {
		return err
	}
	if r.host != nil {
		if r.insideState, err = readState(r.inside, r.own("")); err != nil {
			return err
		}
		for _, part := range allParts {
			if r.hostState.digest(part) != "" {
				err = errors.Join(err, r.showPart(ctx, part))
			}
		}
		r.insideIndex = indexFile{}
		if err = errors.Join(err, r.inside.Remove(r.own(indexName))); err == nil && r.hostIndex.digest() != "" {
			err = r.carryIndex(ctx, indexChange{to: inContainer})
		}
	}
	if err != nil {
		return err
	}
	r.ledger.Damage, r.keepJournal = "", false
	return r.save()
}

// writeLinks writes the files that tie the private folder to the repository's objects and to the worktree.
func (r *run) writeLinks() error {
	files := map[string]string{alternatesFile: r.ObjectsInside()}
	var err error
	if r.host != nil {
		files[r.own("commondir")], files[r.own("gitdir")], files[r.own("locked")] = "../..", path.Join(r.ledger.Access.Root, ".git"), "fr"
		err = r.inside.MakeFolder(r.own(files[alternatesFile])) // see Mounts; Docker would make the folder as root
	}
	for name, line := range files {
		err = errors.Join(err, r.inside.Write(name, File{Data: line + "\n"}))
	}
	return err
}

// isUsableConfig reports whether git can read the container's config file. writeConfig puts back what fr needs in it.
func (r *run) isUsableConfig(ctx context.Context, text string) bool {
	if state.Digest(text) == r.ledger.Copies.Config {
		return true
	}
	settings, err := gitops.ParseConfig(ctx, text)
	if err != nil || len(settings) == 0 {
		return false
	}
	r.ledger.Copies.Config = state.Digest(text)
	if !slices.Contains(settings, includeCopied) || gitops.LayoutOf(settings).Format != r.ledger.Layout.Format {
		r.ledger.Copies.Stamp = ""
	}
	return true
}
