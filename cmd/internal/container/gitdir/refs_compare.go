package gitdir

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state"
)

// refChange is a ref that is not as the two sides last agreed, or whose reflog has grown in the container.
type refChange struct {
	refFacts
	verdict verdict
	// moves is the new part of a branch's reflog in the container.
	moves []logEntry
}

// compareRefs decides what to do with each ref. It changes neither side.
func (r *run) compareRefs() ([]*refChange, error) {
	host, inside := refs(r.hostRefs.Values), r.insideRefs.values
	if r.when != betweenCommands { // a private ref that is missing may be lost to damage, and must stay pinned
		for name, value := range r.ledger.Inside {
			if inside[name] == "" {
				inside.set(name, value)
			}
		}
	}
	names := maps.Clone(r.ledger.Made)
	if r.Branch != "" {
		names[gitops.LocalRef(r.Branch)] = true
	}
	for _, side := range []refs{host, inside, r.agreed} {
		for name, value := range side {
			if (host[name] != value || inside[name] != value || r.agreed[name] != value) && !strings.HasPrefix(name, r.pinPrefix()) {
				names[name] = true
			}
		}
	}
	var changes []*refChange
	var check *nameCheck
	hostSwitched := r.hostSwitched()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		c := &refChange{refFacts: refFacts{
			name: name, agreed: r.agreed[name], host: host[name], inside: inside[name],
			headInside: r.insideState.head().Target() == name, headOnHost: r.hostState.head().Target() == name, hostSwitched: hostSwitched,
		}}
		isNew := c.agreed == "" && c.host == "" && c.inside.ID() != ""
		if isNew && check == nil {
			check = newNameCheck(host, r.repo.Store().Spelling())
		}
		c.owner = r.ownerOf(name, isNew && check.allows(name))
		if c.owner != foreign {
			if isNew {
				check.add(name)
			}
			if err := r.readMoves(c); err != nil {
				return nil, err
			}
		}
		c.verdict = decide(c.refFacts, r.when)
		if c.verdict == agree && c.host == c.agreed && len(c.moves) > 0 && c.host.ID() != "" {
			c.verdict = take // the branch moved and came back, and only its reflog holds the commits in between
		}
		changes = append(changes, c)
	}
	r.awaitDeletions(changes)
	return changes, nil
}

// awaitDeletions postpones the refusal of a new name while a deletion may still free it, as in `git branch -m fix fix/x`.
func (r *run) awaitDeletions(changes []*refChange) {
	if !slices.ContainsFunc(changes, func(c *refChange) bool { return c.owner == made && c.inside == "" && c.host != "" }) {
		return
	}
	for _, c := range changes {
		if _, refusedBefore := r.ledger.Inside[c.name]; c.verdict == stay && c.agreed == "" && isShared(c.name) && !refusedBefore {
			c.verdict, r.outdated = wait, r.when == betweenCommands
		}
	}
}

// ownerOf says whether the host takes changes to a ref. A branch that another checkout or workspace uses is foreign, even if the container
// made it.
func (r *run) ownerOf(name string, mayCreate bool) ownership {
	dir := r.hostRefs.CheckedOutIn[name]
	usedElsewhere := dir != "" && dir != r.Worktree.Dir && r.hostState.head().Target() != name
	if r.Branch != "" && name == gitops.LocalRef(r.Branch) {
		if usedElsewhere {
			return foreign
		}
		return workspaceBranch
	}
	if !mayCreate && !r.ledger.Made[name] {
		return foreign
	}
	if branch, isBranch := strings.CutPrefix(name, headsPrefix); isBranch {
		_, err := state.StoreIn(r.repo.CommonDir).Find(branch)
		usedElsewhere = usedElsewhere || !errors.Is(err, fs.ErrNotExist)
	}
	if usedElsewhere {
		delete(r.ledger.Made, name)
		return foreign
	}
	return made
}

func (r *run) readMoves(c *refChange) error {
	if !strings.HasPrefix(c.name, headsPrefix) {
		return nil
	}
	file, err := readFile(r.inside, "logs/"+c.name)
	log := parseReflog(file.Data)
	c.moves = newEntries(log, r.ledger.Logged[c.name], c.agreed.ID())
	if c.inside == "" {
		c.unexplained, c.moves = len(log) > 0, nil
	} else if c.agreed != "" && !r.insideRefs.loose[c.name] {
		c.unexplained = r.insideRefs.packedAt.Equal(r.ledger.PackedAt) || (len(c.moves) > 0 && c.moves[len(c.moves)-1].To != c.inside.ID())
	}
	// Git writes the reflog before the ref, so the last moves may be for a later round.
	if end := afterLast(c.moves, func(entry logEntry) bool { return entry.To == c.inside.ID() }); end > 0 || c.inside == c.agreed {
		c.moves = c.moves[:end]
	}
	return err
}

// staying returns the refs that keep a value of their own in the container.
func staying(changes []*refChange) refs {
	inside := refs{}
	for _, c := range changes {
		if c.verdict == stay {
			inside[c.name] = c.inside
		}
	}
	return inside
}
