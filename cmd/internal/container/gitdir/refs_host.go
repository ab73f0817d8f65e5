package gitdir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/state"
)

// carriedMessage is the reflog message for a move of which the container kept no log.
const carriedMessage = "fr: moved in the container"

// carryRefs acts on the verdicts. The objects have been imported.
func (r *run) carryRefs(ctx context.Context, changes []*refChange) error {
	var taken, shown []*refChange
	for _, c := range changes {
		if (c.verdict == take || c.verdict == diverge) && r.objects.refused[c.inside.ID()] != nil {
			c.verdict = wait
		}
		if c.verdict == agree || c.verdict == diverge || c.verdict == show {
			r.dropMoves(c)
		}
		switch c.verdict {
		case agree:
			r.settleRef(step{Name: c.name, Value: string(c.host)})
			r.settleLog(c)
		case take:
			taken = append(taken, c)
		case diverge:
			if err := r.keepOnBranch(ctx, shortName(c.name), c.inside.ID(), c.host.ID()); err != nil {
				return err
			}
			shown = append(shown, c)
		case show:
			shown = append(shown, c)
		case stay, wait:
		}
	}
	r.noteStaying(staying(changes))
	if err := r.updatePins(ctx, taken); err != nil {
		return err
	}
	if err := r.takeRefs(ctx, taken); err != nil || r.when == salvaging {
		return err
	}
	return r.showRefs(shown)
}

// settleRef notes that both sides have the step's value.
func (r *run) settleRef(s step) {
	value, before := gitops.RefValue(s.Value), r.agreed[s.Name]
	if s.To == onHost && value == "" && before != "" {
		r.ledger.Dropped = append(r.ledger.Dropped, gitops.Tip{Name: "deleted-ref", ID: before.ID()})
	}
	if value == "" {
		delete(r.ledger.Made, s.Name)
		delete(r.ledger.Logged, s.Name)
	} else if s.To == onHost && s.Name != gitops.LocalRef(r.Branch) {
		r.ledger.Made[s.Name] = true
	}
	r.agreed.set(s.Name, value)
	r.agreedChanged = r.agreedChanged || value != before
}

// dropMoves keeps the commits of the moves that the host's reflog will not get, because the host has moved the branch itself.
func (r *run) dropMoves(c *refChange) {
	for _, entry := range c.moves {
		if tip := (gitops.Tip{Name: "reflog", ID: entry.To}); r.objects.isCommit(tip.ID) && entry.To != c.inside.ID() &&
			entry.To != c.agreed.ID() && !slices.Contains(r.ledger.Dropped, tip) {
			r.ledger.Dropped = append(r.ledger.Dropped, tip)
		}
	}
}

func (r *run) settleLog(c *refChange) {
	if len(c.moves) > 0 {
		r.ledger.Logged[c.name] = state.Digest(c.moves[len(c.moves)-1].line)
	}
}

// noteStaying remembers the refs that stay in the container, and tells the user of those that did not before.
func (r *run) noteStaying(inside refs) {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(inside)) {
		if _, told := r.ledger.Inside[name]; !told && name != stashRef && strings.HasPrefix(name, "refs/") {
			names = append(names, shortName(name))
		}
	}
	if len(names) > 0 {
		r.notify("changes to %s stay in the container; the host takes only moves of this workspace's branch, "+
			"and new branches and tags whose names it can't confuse with others", ui.ShortList(names))
	}
	r.ledger.Inside = inside
	if r.when == betweenCommands || r.insideRefs.stash != "" {
		r.ledger.Stash = r.insideRefs.stash
	}
}

// pinPrefix is that of the refs that keep the container's private commits, with their history, safe from `git gc` on the host.
func (f Folder) pinPrefix() string { return "refs/fr/private/" + f.Worktree.ID() + "/" }

// updatePins pins the private commits, the one that the host last gave, and those of the refs that are about to be deleted.
func (r *run) updatePins(ctx context.Context, taken []*refChange) error {
	tips := slices.Concat(privateTips(r.ledger.Inside, r.ledger.Stash), r.ledger.Dropped)
	branch := r.hostState.head().Target()
	if r.ledger.Given == "" || r.hostState.digest("HEAD") != r.ledger.Seen["HEAD"].Host || r.hostRefs.Values[branch] != r.agreed[branch] {
		r.ledger.Given = r.hostCommit()
	}
	if r.ledger.Given != "" {
		tips = append(tips, gitops.Tip{ID: r.ledger.Given})
	}
	for _, c := range taken {
		if c.inside == "" {
			tips = append(tips, gitops.Tip{ID: c.host.ID()})
		}
	}
	edits := map[string]gitops.OID{}
	if r.when == betweenCommands {
		for name := range r.hostRefs.Values {
			if strings.HasPrefix(name, r.pinPrefix()) {
				edits[name] = ""
			}
		}
	}
	for _, tip := range tips {
		if pin := r.pinPrefix() + string(tip.ID); r.hostRefs.Values[pin] != "" {
			delete(edits, pin)
		} else if r.objects.refused[tip.ID] == nil {
			edits[pin] = tip.ID
		}
	}
	if len(edits) == 0 {
		return nil
	}
	if err := r.repo.SetRefs(ctx, edits); err != nil {
		return fmt.Errorf("keep the container's private commits: %w", err)
	}
	for pin, id := range edits {
		refs(r.hostRefs.Values).set(pin, gitops.RefValue(id))
	}
	return nil
}

// takeRefs moves the host's refs. A branch goes through each move that it made in the container, so that its reflog on the host holds every
// commit, and shows which ones were made on it.
func (r *run) takeRefs(ctx context.Context, taken []*refChange) error {
	var unlogged []gitops.RefMove
	var errs []error
	for _, c := range taken {
		var err error
		for _, entry := range c.moves {
			if err == nil && r.objects.isCommit(entry.To) && entry.To != r.agreed[c.name].ID() {
				move := gitops.RefMove{Ref: c.name, From: r.agreed[c.name].ID(), To: entry.To}
				err = r.moveOnHost(ctx, cmp.Or(entry.Message, carriedMessage), entry.At, move)
			}
		}
		if err != nil {
			errs = append(errs, err)
			continue
		}
		r.settleLog(c)
		if r.agreed[c.name] != c.inside {
			unlogged = append(unlogged, gitops.RefMove{Ref: c.name, From: r.agreed[c.name].ID(), To: c.inside.ID()})
		}
	}
	if len(unlogged) > 0 {
		errs = append(errs, r.moveOnHost(ctx, carriedMessage, time.Now(), unlogged...))
	}
	err := errors.Join(errs...)
	r.again = r.again || err != nil // usually the host has just moved the ref itself
	return err
}

func (r *run) moveOnHost(ctx context.Context, message string, at time.Time, moves ...gitops.RefMove) error {
	steps := make([]step, len(moves))
	for i, move := range moves {
		steps[i] = step{To: onHost, Name: move.Ref, Value: string(move.To)}
	}
	if err := r.journal(steps...); err != nil {
		return err
	}
	checkout := r.checkout // so that git also logs the move for the worktree's HEAD
	if r.host == nil {
		checkout = r.repo.Store()
	}
	if err := checkout.MoveRefs(ctx, message, at, moves...); err != nil {
		return err
	}
	for _, s := range steps {
		r.settleRef(s)
		refs(r.hostRefs.Values).set(s.Name, gitops.RefValue(s.Value))
	}
	return nil
}

// otherBranch names the branch for something of the container's that lost to a change on the host.
func (r *run) otherBranch(id string) string {
	return cmp.Or(r.Branch, "recovery") + "-container-" + id[:7]
}

// keepOnBranch puts the container's commit on a new branch of the host, unless the host's commit contains it. what names the thing that
// both sides changed.
func (r *run) keepOnBranch(ctx context.Context, what string, inside, host gitops.OID) error {
	commit, err := r.repo.Resolve(ctx, string(inside))
	if err != nil || commit == "" {
		return err
	}
	if host != "" {
		if contained, err := r.repo.Descends(ctx, host, commit); contained || err != nil {
			return err
		}
	}
	branch := r.otherBranch(string(commit))
	if r.hostRefs.Values[gitops.LocalRef(branch)].ID() != commit { // a sync that was killed may have made it
		move := gitops.RefMove{Ref: gitops.LocalRef(branch), To: commit}
		if err := r.repo.Store().MoveRefs(ctx, "fr: kept from the container", time.Now(), move); err != nil {
			return err
		}
		r.hostRefs.Values[move.Ref] = gitops.RefValue(commit)
		r.notify("both the host and the container changed %s. It now has the host's version, and the container's is on the branch %s",
			what, branch)
	}
	r.more = true // the container does not have the new branch yet
	return nil
}
