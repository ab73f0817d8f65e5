package gitdir

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state/safefs"
)

// givenPin is the name of the pin of the last commit that the host had the container check out. The container may build on that commit,
// and has no copy of its own. Every other pin is named after its commit.
const givenPin = "given"

// pinPrefix is that of the refs that keep the container's private commits, with their history, safe from `git gc` on the host.
func (f Folder) pinPrefix() string { return "refs/fr/private/" + f.Worktree.ID() + "/" }

func (f Folder) pinOf(id gitops.OID) string { return f.pinPrefix() + string(id) }

func (r *run) isPinned(id gitops.OID) bool { return r.hostRefs.Values[r.pinOf(id)] != "" }

// pinnedTips returns the private commits that the pins among the refs hold.
func (f Folder) pinnedTips(all refs) []gitops.Tip {
	var tips []gitops.Tip
	for name, value := range all {
		if strings.HasPrefix(name, f.pinPrefix()) && name != f.pinPrefix()+givenPin {
			tips = append(tips, gitops.Tip{Name: "container-ref", ID: value.ID()})
		}
	}
	slices.SortFunc(tips, func(a, b gitops.Tip) int { return strings.Compare(string(a.ID), string(b.ID)) })
	return tips
}

// adoptPins keeps the commits that only the pins remember, after the ledger was lost.
func (r *run) adoptPins() {
	if !r.ledgerLost {
		return
	}
	if tips := r.pinnedTips(r.hostRefs.Values); len(tips) > 0 {
		r.ledger.Dropped = tips
		r.Notify("fr's notes on the container's git folder were lost\nthe commits of its stash and its private refs are kept: "+
			"`git for-each-ref %s` lists them", r.pinPrefix())
	}
	r.ledgerLost = false
}

// updatePins pins the private commits, and those of the refs that are about to be deleted. Between commands, it removes the other pins.
func (r *run) updatePins(ctx context.Context, taken []*refChange) error {
	host, given := refs(r.hostRefs.Values), r.pinPrefix()+givenPin
	wanted := map[string]gitops.OID{given: host[given].ID()}
	branch := r.hostState.head().Target()
	if wanted[given] == "" || r.hostSwitched() || host[branch] != r.agreed[branch] {
		wanted[given] = r.hostCommit()
	}
	tips := slices.Concat(privateTips(r.ledger.Inside, r.ledger.Stash), r.ledger.Dropped)
	for _, c := range taken {
		if c.inside == "" {
			tips = append(tips, gitops.Tip{ID: c.host.ID()})
		}
	}
	for _, tip := range tips {
		if r.isPinned(tip.ID) || r.objects.refused[tip.ID] == nil {
			wanted[r.pinOf(tip.ID)] = tip.ID
		}
	}
	for _, tip := range r.pinnedTips(host) {
		if pin := r.pinOf(tip.ID); r.when == betweenCommands && wanted[pin] == "" {
			wanted[pin] = ""
		}
	}
	maps.DeleteFunc(wanted, func(pin string, id gitops.OID) bool { return host[pin].ID() == id })
	if len(wanted) == 0 {
		return nil
	}
	if err := r.repo.SetRefs(ctx, wanted); err != nil {
		return fmt.Errorf("keep the container's private commits: %w", err)
	}
	for pin, id := range wanted {
		host.set(pin, gitops.RefValue(id))
	}
	return nil
}

// Release deletes the folder, and the refs that keep its private commits in the repository. Call it after they have been rescued.
func (f Folder) Release(ctx context.Context) error {
	if !exists(f.Worktree.Repo.CommonDir) {
		return nil
	}
	lock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Release()
	// Without its ledger the folder is no longer synced, so nothing pins the commits again.
	if err := safefs.RemoveFile(f.file(ledgerName)); err != nil {
		return err
	}
	_ = safefs.RemoveTree(f.Dir()) // the removal of the runtime folder reports a failure
	list, err := f.Worktree.Repo.ListRefs(ctx, f.pinPrefix())
	if err != nil || len(list.Values) == 0 {
		return err
	}
	pins := map[string]gitops.OID{}
	for name := range list.Values {
		pins[name] = ""
	}
	return f.Worktree.Repo.SetRefs(ctx, pins)
}
