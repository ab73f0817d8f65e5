package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/runner"
)

// Verb is a command that acts on one recovery.
type Verb string

// The verbs, as they are typed.
const (
	InspectVerb Verb = "inspect"
	MergeVerb   Verb = "merge"
	KeepVerb    Verb = "keep"
	DiscardVerb Verb = "discard"
	UndoVerb    Verb = "undo"
)

// Implied returns the id of the only recovery that a command without one can mean in dir. That is the recovery whose worktree holds dir, or
// else the only open one. For undo it is the only one that was merged or discarded.
func (m Manager) Implied(ctx context.Context, dir string, verb Verb) (string, error) {
	here, err := m.openSource(ctx, dir)
	if err != nil && !refusal.Is(err, refusal.NoRepository) {
		return "", err
	}
	listing, err := Stored(m.Home)
	if err = errors.Join(append(listing.Unreadable, err)...); err != nil {
		return "", refusal.New(refusal.DamagedRecord, "not every recovery can be read, so fr can't tell which one you mean").Because(err).
			Then("name one: fr recovery %s ID", verb)
	}
	records, checkout := listing.Records, ""
	if here != nil {
		if record, inside := Enclosing(m.Home, here.Dir); inside {
			return record.ID, nil
		}
		checkout = here.Git.Here.Dir
		records = slices.DeleteFunc(records, func(r Record) bool { return r.GitCommonDir != here.Git.CommonDir })
	}
	return onlyOne(candidates(records, checkout, verb), verb)
}

// candidates returns the records that a verb can mean in a checkout. Like records, they have the newest first.
func candidates(records []Record, checkout string, verb Verb) []Record {
	records = slices.DeleteFunc(slices.Clone(records), func(r Record) bool {
		if verb == UndoVerb {
			return r.State != Merged && r.State != Discarded
		}
		return !r.isOpen()
	})
	if slices.ContainsFunc(records, func(r Record) bool { return r.Source == checkout }) {
		records = slices.DeleteFunc(records, func(r Record) bool { return r.Source != checkout })
	}
	// A run that changed nothing is out of sight, so it does not count once a later run has changed something.
	if len(records) > 0 && !records[0].Unchanged {
		records = slices.DeleteFunc(records, func(r Record) bool { return r.Unchanged })
	}
	return records
}

func onlyOne(records []Record, verb Verb) (string, error) {
	state := "open"
	if verb == UndoVerb {
		state = "merged or discarded"
	}
	switch len(records) {
	case 0:
		return "", refusal.New(refusal.NoRecovery, "no recovery is %s, so there is nothing to %s", state, verb).
			Then("`fr recovery list --all` shows the others, and `fr recovery run -- CMD` starts one")
	case 1:
		return records[0].ID, nil
	}
	var lines []string
	for _, record := range records {
		line := fmt.Sprintf("%s  %s", record.ID, runner.Join(record.Command...))
		if record.Unchanged {
			line += "  (changed nothing)"
		}
		lines = append(lines, line)
	}
	return "", refusal.New(refusal.AmbiguousID, "%d recoveries are %s, the newest first:", len(records), state).Listing(truncate(lines)...).
		Then("name one: fr recovery %s ID", verb)
}
