package gitops

import (
	"context"
	"slices"
	"strings"
)

// ReflogEntry is one move of a branch.
type ReflogEntry struct {
	To OID
	// Message is git's account of the move, such as "commit (amend): Fix it".
	Message string
}

// Reflog returns the recorded moves of a local branch, oldest first.
func (r *Repo) Reflog(ctx context.Context, branch string) ([]ReflogEntry, error) {
	// No plumbing command shows the messages, and reftable has no file to read.
	out, err := r.git().run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8",
		"-z", "--format=%H %gs", LocalRef(branch), "--")
	if err != nil {
		return nil, err
	}
	var entries []ReflogEntry
	for _, record := range slices.Backward(records(out, "\x00")) {
		id, message, _ := strings.Cut(record, " ")
		entries = append(entries, ReflogEntry{To: OID(id), Message: message})
	}
	return entries, nil
}
