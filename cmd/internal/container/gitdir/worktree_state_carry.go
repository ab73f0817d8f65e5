package gitdir

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fr/gitops"
)

// stateForHost returns the container's state as the host may have it. The host's worktree is never put on a branch that the host does not
// take from this container, since its next commit or `git rebase --continue` would then move that branch. It is detached instead.
func (r *run) stateForHost() worktreeState {
	translated := maps.Clone(r.insideState)
	mayMove := func(ref string) bool {
		isUnborn := r.hostRefs.Values[ref] == "" && r.insideRefs.values[ref] == ""
		return r.ownerOf(ref, isUnborn && newNameCheck(r.hostRefs.Values, r.repo.Store().Spelling()).allows(ref)) != foreign
	}
	if ref := translated.head().Target(); ref != "" {
		hostIsOnIt := r.hostState.head().Target() == ref
		// A damaged folder is not given the host's moves, so its branch may only be out of date.
		differs := r.hostRefs.Values[ref] != r.insideRefs.values[ref] && (r.when != salvaging || !hostIsOnIt)
		if differs || (!hostIsOnIt && !mayMove(ref)) {
			translated["HEAD"] = cmp.Or(string(r.insideCommit()), r.hostState["HEAD"])
		}
	}
	// These name the branches that git moves at the end of a rebase, and that it treats as checked out during a rebase or a bisect.
	isNew := func(name string) bool { return translated[name] != r.hostState[name] && translated[name] != "" }
	isForeign := func(word string) bool { return !gitops.OID(word).IsFull() && !mayMove(word) }
	for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name"} {
		if isNew(name) && isForeign(strings.TrimSpace(translated[name])) {
			translated[name] = "detached HEAD\n"
		}
	}
	if name := "rebase-merge/update-refs"; isNew(name) && slices.ContainsFunc(strings.Fields(translated[name]), isForeign) {
		delete(translated, name)
	}
	if start := strings.TrimSpace(translated["BISECT_START"]); isNew("BISECT_START") && !gitops.OID(start).IsFull() {
		if ref := gitops.LocalRef(strings.TrimPrefix(start, headsPrefix)); !mayMove(ref) {
			translated["BISECT_START"] = string(cmp.Or(r.insideRefs.values[ref].ID(), r.insideCommit())) + "\n"
		}
	}
	for _, part := range ownRefs {
		for name, value := range translated.part(part) {
			if name != "HEAD" && r.objects.absent[gitops.OID(value)] { // git does not protect what these name from gc
				delete(translated, name)
			}
		}
	}
	return translated
}

// changedInside returns the files of the parts that the container has changed since they were last carried.
func (r *run) changedInside() worktreeState {
	changed := worktreeState{}
	for _, part := range allParts {
		if r.insideState.digest(part) != r.ledger.Seen[part].Inside {
			maps.Copy(changed, r.insideState.part(part))
		}
	}
	return changed
}

// carryState copies each part from the side that changed it. If both did, the host's is used, and the container's commits are kept.
func (r *run) carryState(ctx context.Context) error {
	if r.host == nil {
		return nil
	}
	forHost := r.stateForHost()
	for _, part := range allParts {
		seen, now := r.ledger.Seen[part], digests{Host: r.hostState.digest(part), Inside: forHost.digest(part)}
		var err error
		switch {
		case now == seen:
		case now.Host == now.Inside:
			r.ledger.Seen[part] = now
		case now.Host != seen.Host && r.when != salvaging:
			if now.Inside != seen.Inside {
				err = r.keepCommitsOf(ctx, part, forHost.part(part))
			}
			if err == nil {
				err = r.showPart(ctx, part)
			}
		case now.Host == seen.Host && !r.objects.stateRefused && (now.Inside != "" || r.when != salvaging):
			err = r.takePart(ctx, part, forHost)
		}
		if err != nil || r.outdated {
			return err
		}
	}
	return nil
}

func (r *run) settlePart(s step) {
	r.ledger.Seen[s.Name] = digests{Host: s.Value, Inside: s.Source}
	if s.To == inContainer {
		r.ledger.Seen[s.Name] = digests{Host: s.Source, Inside: s.Value}
	}
}

// keepCommitsOf keeps the work that only a part of the container's state refers to, before the part is replaced.
func (r *run) keepCommitsOf(ctx context.Context, part string, files worktreeState) error {
	for name, content := range files {
		id := gitops.ParseRefValue(content).ID()
		if id == "" || (name != "HEAD" && part != "refs/worktree" && !strings.HasSuffix(strings.ToLower(name), "autostash")) {
			continue
		}
		if err := r.objects.refused[id]; err != nil {
			return err
		}
		if err := r.keepOnBranch(ctx, part, id, r.hostCommit()); err != nil {
			return err
		}
	}
	return nil
}

// showPart copies a part to the container, unless the container has just changed it.
func (r *run) showPart(ctx context.Context, part string) error {
	files := r.hostState.part(part)
	if text, present := files[worktreeConfig]; present {
		settings, err := gitops.ParseConfig(ctx, text)
		if err != nil {
			return err
		}
		files[worktreeConfig] = gitops.FormatConfig(safeSettings(settings))
	}
	if part == "HEAD" {
		unlock, err := r.inside.Lock(r.own(part))
		if err != nil {
			return err
		}
		defer unlock()
	}
	now, err := readState(r.inside, r.own(""))
	r.outdated = now.digest(part) != r.insideState.digest(part)
	if err != nil || r.outdated {
		return err
	}
	s := step{To: inContainer, Name: part, Value: files.digest(part), Source: r.hostState.digest(part)}
	if err := r.journal(s); err != nil {
		return err
	}
	if from, to := now.head(), files.head(); part == "HEAD" && from != "" {
		if err := r.logInside(r.own("logs/HEAD"), r.insideCommit(), r.hostCommit(), r.headMessage(from, to, shownMessage)); err != nil {
			return err
		}
	}
	return r.finishPart(s, replacePart(r.inside, r.own(""), part, now.part(part), files))
}

// takePart copies a part to the host, unless the host has just changed it.
func (r *run) takePart(ctx context.Context, part string, forHost worktreeState) error {
	now, err := r.readHostState(ctx)
	r.outdated = now.digest(part) != r.hostState.digest(part)
	if err != nil || r.outdated {
		return err
	}
	old, files := now.part(part), forHost.part(part)
	s := step{To: onHost, Name: part, Value: files.digest(part), Source: files.digest(part)}
	if err := r.journal(s); err != nil {
		return err
	}
	switch {
	case part == worktreeConfig:
		s.Value, err = r.takeSparseSettings(ctx, files[part])
	case slices.Contains(ownRefs, part):
		err = r.setOwnRefs(ctx, old, files)
	default:
		err = replacePart(r.host, ".", part, old, files)
	}
	return r.finishPart(s, err)
}

// finishPart settles a step, unless writing it failed.
func (r *run) finishPart(s step, failure error) error {
	if failure != nil {
		r.keepJournal = true
		return failure
	}
	r.settlePart(s)
	return r.journalDone(s)
}

// headMessage returns the reflog message for a change of HEAD. `git switch -` reads the one for a switch.
func (r *run) headMessage(from, to gitops.RefValue, otherwise string) string {
	if (from.Target() == "" && to.Target() == "") || r.hostState.isRebasing() || r.insideState.isRebasing() {
		return otherwise
	}
	return "checkout: moving from " + shortName(cmp.Or(from.Target(), string(from))) + " to " + shortName(cmp.Or(to.Target(), string(to)))
}

// replacePart turns the old files of a part into the new ones.
func replacePart(to Transport, dir, part string, old, files worktreeState) (err error) {
	if len(files) == 0 {
		return to.Remove(path.Join(dir, part))
	}
	for name := range old {
		if _, kept := files[name]; !kept {
			err = errors.Join(err, to.Remove(path.Join(dir, name)))
		}
	}
	for name, content := range files {
		if before, present := old[name]; present && before == content {
			continue
		} else if slices.Contains(ownRefs, part) {
			content += "\n"
		}
		err = errors.Join(err, to.Write(path.Join(dir, name), File{Data: content}))
	}
	return err
}

func (r *run) setOwnRefs(ctx context.Context, old, values worktreeState) (err error) {
	names := maps.Clone(old)
	maps.Copy(names, values)
	for name := range names {
		if from, to := gitops.RefValue(old[name]), gitops.RefValue(values[name]); from != to {
			err = errors.Join(err, r.checkout.SetOwnRef(ctx, name, to, r.headMessage(from, to, carriedMessage)))
		}
	}
	return err
}

// takeSparseSettings copies the two switches of a sparse checkout, which are the only settings that a container can change on the host. It
// returns the new digest of the host's file.
func (r *run) takeSparseSettings(ctx context.Context, text string) (string, error) {
	inside, _ := gitops.ParseConfig(ctx, text) // a file that git can't read switches nothing on
	host, err := gitops.ParseConfig(ctx, r.hostState[worktreeConfig])
	for _, key := range []string{"core.sparsecheckout", "core.sparsecheckoutcone"} {
		if value := gitops.Value(inside, key); err == nil && (value == "true" || value == "false") && value != gitops.Value(host, key) {
			err = gitops.SetInFile(ctx, filepath.Join(r.checkout.GitDir, worktreeConfig), key, value)
		}
	}
	all, _ := r.repo.Settings(ctx) // only for the notice
	if gitops.Value(inside, "core.sparsecheckout") == "true" && gitops.Value(all, "extensions.worktreeconfig") != "true" {
		r.Notify("git on the host ignores the container's sparse checkout, and may bring files back\n" +
			"next: run `git config extensions.worktreeConfig true` on the host")
	}
	files, readErr := readFiles(r.host, ".", worktreeConfig)
	return worktreeState(files).digest(worktreeConfig), errors.Join(err, readErr)
}
