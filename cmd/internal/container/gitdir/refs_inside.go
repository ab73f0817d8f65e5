package gitdir

import (
	"errors"
	"strings"

	"fr/gitops"
)

// showRefs gives the container the host's values, under git's own locks. If git in the container has changed one of the refs since it was
// read, it writes nothing and asks for another round.
//
// The refs that the host takes are written loose, so that a commit in the container sees the lock. The others go into packed-refs.
func (r *run) showRefs(shown []*refChange) error {
	if len(shown) == 0 {
		return nil
	}
	writesLoose := func(c *refChange) bool { return c.host != "" && (c.owner != foreign || c.host.Target() != "") }
	steps, toLock := make([]step, len(shown)), []string{"packed-refs"}
	for i, c := range shown {
		steps[i] = step{To: inContainer, Name: c.name, Value: string(c.host)}
		if writesLoose(c) || r.insideRefs.loose[c.name] {
			toLock = append(toLock, c.name)
		}
	}
	for _, name := range toLock {
		unlock, err := r.inside.Lock(name)
		if err != nil {
			return err
		}
		defer unlock()
	}
	now, err := readPrivateRefs(r.inside, r.own(""))
	if err != nil {
		return err
	}
	for _, c := range shown {
		r.outdated = r.outdated || now.values[c.name] != c.inside || now.loose[c.name] != r.insideRefs.loose[c.name]
	}
	if r.outdated {
		return nil
	}
	if err := r.journal(steps...); err != nil {
		return err
	}

	packed, repack := now.packed, false
	for _, c := range shown {
		value := c.host
		if writesLoose(c) {
			value = packed[c.name]
		}
		repack = repack || packed[c.name] != value
		packed.set(c.name, value)
	}
	if repack {
		if now.packedAt.Equal(r.insideRefs.packedAt) {
			r.insideRefs.packedAt = r.started
		}
		err = r.inside.Write("packed-refs", File{Data: packed.format(), Modified: r.started})
	}
	for i, c := range shown {
		switch {
		case err != nil:
			return err
		case writesLoose(c):
			err = r.writeLoose(c.name, c.host)
		case now.loose[c.name]:
			err = r.inside.Remove(c.name)
		}
		if err == nil && c.host == "" && c.inside != "" {
			err = r.inside.Remove("logs/" + c.name)
		}
		if err == nil {
			r.insideRefs.values.set(c.name, c.host)
			r.settleLog(c)
			r.settleRef(steps[i])
			err = r.logShown(c)
		}
	}
	if err != nil {
		return err
	}
	return r.journalDone(steps...)
}

func (r *run) logShown(c *refChange) (err error) {
	if c.owner != foreign && strings.HasPrefix(c.name, headsPrefix) {
		err = r.logInside("logs/"+c.name, c.inside.ID(), c.host.ID(), shownMessage)
	}
	if c.headInside && err == nil {
		err = r.logInside(r.own("logs/HEAD"), c.inside.ID(), c.host.ID(), shownMessage)
	}
	return err
}

func (r *run) writeLoose(name string, value gitops.RefValue) error {
	return r.inside.Write(name, File{Data: string(value) + "\n"})
}

// writeAllRefs gives a new private folder the host's refs, and those that stayed in the folder that it replaces.
func (r *run) writeAllRefs() (err error) {
	packed := refs{}
	r.agreed, r.agreedChanged = refs{}, true
	for name, value := range r.hostRefs.Values {
		if !isShared(name) {
			continue
		}
		r.agreed[name] = value
		if value.Target() != "" || name == gitops.LocalRef(r.Branch) || r.ledger.Made[name] {
			err = errors.Join(err, r.writeLoose(name, value))
		} else {
			packed[name] = value
		}
	}
	for name, value := range r.ledger.Inside {
		if r.isPinned(value.ID()) && gitops.IsRefName(name) && r.ownerOf(name, false) == foreign {
			packed[name] = value
			continue
		}
		delete(r.ledger.Inside, name)
		if r.isPinned(value.ID()) {
			r.ledger.Dropped = append(r.ledger.Dropped, gitops.Tip{Name: "deleted-ref", ID: value.ID()})
		}
	}
	var stash string
	for _, entry := range parseReflog(r.ledger.Stash) {
		if r.isPinned(entry.To) {
			stash, packed[stashRef] = stash+entry.line, gitops.RefValue(entry.To)
		}
	}
	r.ledger.Stash = stash
	if stash != "" {
		err = errors.Join(err, r.inside.Write(stashLog, File{Data: stash}))
	}
	return errors.Join(err, r.inside.Write("packed-refs", File{Data: packed.format()}))
}
