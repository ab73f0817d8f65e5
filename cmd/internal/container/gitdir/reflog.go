package gitdir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/state"
)

// logEntry is one line of a reflog in the private folder.
type logEntry struct {
	gitops.ReflogEntry
	line string
}

// parseReflog skips the lines that it can't read.
func parseReflog(text string) []logEntry {
	const longestMessage = 1000
	var entries []logEntry
	for line := range strings.Lines(text) {
		header, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		fields := strings.Fields(header)
		if len(fields) < 4 || !gitops.OID(fields[1]).IsFull() || strings.Trim(fields[1], "0") == "" {
			continue
		}
		seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64)
		entries = append(entries, logEntry{line: line, ReflogEntry: gitops.ReflogEntry{
			To: gitops.OID(fields[1]), At: time.Unix(min(max(seconds, 1), time.Now().Unix()), 0),
			Message: ui.Printable(message[:min(len(message), longestMessage)]),
		}})
	}
	return entries
}

// newEntries returns the entries of a branch's reflog that the host lacks. last is the digest of the last one that it got, or "", and
// agreed is where the branch was then.
func newEntries(log []logEntry, last string, agreed gitops.OID) []logEntry {
	const most = 500 // each costs a process
	start := 0
	if last != "" {
		start = afterLast(log, func(entry logEntry) bool { return state.Digest(entry.line) == last })
		if start == 0 { // git has expired that entry
			start = afterLast(log, func(entry logEntry) bool { return entry.To == agreed })
		}
	}
	return log[max(start, len(log)-most):]
}

// afterLast returns the position after the last entry that matches, or 0.
func afterLast(log []logEntry, matches func(logEntry) bool) int {
	for i, entry := range slices.Backward(log) {
		if matches(entry) {
			return i + 1
		}
	}
	return 0
}

// shownMessage is the reflog message in the container for a move that was made on the host.
const shownMessage = "fr: moved on the host"

// logInside adds a move to a reflog in the container, so that `HEAD@{1}` means there what it would in a plain worktree.
func (r *run) logInside(name string, from, to gitops.OID, message string) error {
	file, err := readFile(r.inside, name)
	if err != nil || from == "" || to == "" {
		return err
	}
	line := fmt.Sprintf("%s %s fr <fr@localhost> %d +0000\t%s\n", from, to, r.started.Unix(), message)
	if ref, isRef := strings.CutPrefix(name, "logs/"); isRef {
		r.ledger.Logged[ref] = state.Digest(line)
	}
	return r.inside.Write(name, File{Data: file.Data + line})
}

// readDetached finds the commits that the container's HEAD has been detached at since the last sync. No branch's reflog holds them.
func (r *run) readDetached() error {
	if r.host == nil || r.when == duringCommand || r.insideState.isRebasing() {
		return nil
	}
	file, err := readFile(r.inside, r.own("logs/HEAD"))
	recent := newEntries(parseReflog(file.Data), r.ledger.Logged["HEAD"], "")
	if len(recent) == 0 {
		return err
	}
	r.headLogged = state.Digest(recent[len(recent)-1].line)
	for _, tip := range gitops.DetachedTips(strings.Split(file.Data, "\n"), r.insideState.head().ID() != "") {
		if slices.ContainsFunc(recent, func(entry logEntry) bool { return entry.To == tip.ID }) {
			r.detached = append(r.detached, tip.ID)
		}
	}
	return nil
}
