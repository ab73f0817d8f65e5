package gitops

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ReflogEntry is one move of a branch.
type ReflogEntry struct {
	To OID
	At time.Time
	// Message is git's description of the move, such as "commit (amend): Fix it".
	Message string
}

// Reflog returns the recorded moves of a local branch, oldest first.
func (r *Repo) Reflog(ctx context.Context, branch string) ([]ReflogEntry, error) {
	// No plumbing command shows the messages, and reftable has no file to read.
	out, err := r.git().run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8",
		"-z", "--date=unix", "--format=%H %gd %gs", LocalRef(branch), "--")
	if err != nil {
		return nil, err
	}
	var entries []ReflogEntry
	for _, record := range slices.Backward(splitOutput(out, "\x00")) {
		id, rest, _ := strings.Cut(record, " ")
		selector, message, _ := strings.Cut(rest, " ")
		_, when, _ := strings.Cut(selector, "@{")
		seconds, err := strconv.ParseInt(strings.TrimSuffix(when, "}"), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("read the reflog of %s: %w", branch, err)
		}
		entries = append(entries, ReflogEntry{To: OID(id), At: time.Unix(seconds, 0), Message: message})
	}
	return entries, nil
}
