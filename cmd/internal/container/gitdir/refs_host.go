package gitdir

import (
	"cmp"
	"context"
	"fmt"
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
	droppedBefore := len(r.ledger.Dropped)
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
			if c.unexplained && c.host == c.agreed {
				r.Notify("the file of %s was deleted in the container, so fr restored it from the host", shortName(c.name))
			}
			if err := r.keepOnBranch(ctx, shortName(c.name), c.inside.ID(), c.host.ID()); err != nil {
				return err
			}
			shown = append(shown, c)
		case show:
			shown = append(shown, c)
		case stay, wait:
		}
	}
	r.noteStaying(changes)
	for _, entry := range r.detached {
		r.drop("reflog", entry)
	}
	if err := r.updatePins(ctx, taken); err != nil {
		return err
	}
	if r.headLogged != "" {
		r.ledger.Logged["HEAD"] = r.headLogged
	}
	// Once the container has the host's value, a sync that follows a kill can no longer find these commits, and would remove their pins.
	if len(r.ledger.Dropped) > droppedBefore {
		if err := r.save(); err != nil {
			return err
		}
	}
	r.takeRefs(ctx, taken)
	if r.when == salvaging {
		return nil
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
		if entry.To != c.inside.ID() && entry.To != c.agreed.ID() {
			r.drop("reflog", entry.To)
		}
	}
}

// drop keeps a commit that was imported in this round until the workspace is removed.
func (r *run) drop(name string, id gitops.OID) {
	if r.objects.isCommit(id) && !slices.ContainsFunc(r.ledger.Dropped, func(tip gitops.Tip) bool { return tip.ID == id }) {
		r.ledger.Dropped = append(r.ledger.Dropped, gitops.Tip{Name: name, ID: id})
	}
}

func (r *run) settleLog(c *refChange) {
	if len(c.moves) > 0 {
		r.ledger.Logged[c.name] = state.Digest(c.moves[len(c.moves)-1].line)
	}
}

// noteStaying remembers the refs that stay in the container, and tells the user of those that did not before.
func (r *run) noteStaying(changes []*refChange) {
	var changed, refused []string
	for _, c := range changes {
		_, told := r.ledger.Inside[string([]rune(c.name))] // as JSON stored the name
		switch {
		case c.verdict != stay || told || c.name == stashRef || !strings.HasPrefix(c.name, "refs/") || isRenamed(c, changes):
		case c.agreed == "" && isShared(c.name) && !strings.HasPrefix(c.name, remotesPrefix):
			refused = append(refused, strings.TrimPrefix(c.name, "refs/"))
		default:
			changed = append(changed, shortName(c.name))
		}
	}
	if len(changed) > 0 {
		r.Notify("changes to %s stay in the container\nthe host takes only moves of this workspace's branch, and new refs",
			ui.ShortList(changed))
	}
	if len(refused) > 0 {
		r.Notify("these new refs stay in the container: %s\non the host, their names are taken or could be mistaken for others\n"+
			"next: give them other names", ui.ShortList(refused))
	}
	r.ledger.Inside = staying(changes)
	if r.when == betweenCommands || r.insideRefs.stash != "" {
		r.ledger.Stash = r.insideRefs.stash
	}
}

// takeRefs moves the host's refs. A branch goes through each move that it made in the container, so that its reflog on the host holds every
// commit, and shows which ones were made on it.
func (r *run) takeRefs(ctx context.Context, taken []*refChange) {
	var unlogged []gitops.RefMove
	failed := func(ref string, err error) { // usually the host has just moved the ref itself
		r.problems, r.repeat = append(r.problems, fmt.Errorf("move %s: %w", shortName(ref), gitsWords(err))), true
		r.outdated = r.outdated || ref == r.insideState.head().Target()
	}
	for _, c := range taken {
		if err := r.repeatMoves(ctx, c); err != nil {
			failed(c.name, err)
		} else if r.agreed[c.name] != c.inside {
			unlogged = append(unlogged, gitops.RefMove{Ref: c.name, From: r.agreed[c.name].ID(), To: c.inside.ID()})
		}
	}
	if len(unlogged) > 0 && r.moveOnHost(ctx, carriedMessage, time.Now(), unlogged...) != nil {
		for _, move := range unlogged {
			if err := r.moveOnHost(ctx, carriedMessage, time.Now(), move); err != nil {
				failed(move.Ref, err)
			}
		}
	}
}

func (r *run) repeatMoves(ctx context.Context, c *refChange) error {
	for _, entry := range c.moves {
		if from := r.agreed[c.name].ID(); r.objects.isCommit(entry.To) && entry.To != from {
			move := gitops.RefMove{Ref: c.name, From: from, To: entry.To}
			if err := r.moveOnHost(ctx, cmp.Or(entry.Message, carriedMessage), entry.At, move); err != nil {
				return err
			}
		}
	}
	r.settleLog(c)
	return nil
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
	return r.journalDone(steps...)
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
		r.Notify("both the host and the container have their own %s; the host's is used\n"+
			"the container's is on the branch %s\nnext: merge that branch, or delete it", what, branch)
	}
	r.repeat = true // the container does not have the new branch yet
	return nil
}
