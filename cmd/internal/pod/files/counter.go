package files

import (
	"strconv"
	"sync"

	"fr/state/safefs"
)

// Counter is the path of a file that counts the changes to a pod's volume. The pod keeps one, and the host keeps the highest count that it
// has heard of. A volume whose count is lower than that has gone back in time.
type Counter string

// counting serves the calls of one connection. Only one connection at a time syncs a workspace.
var counting sync.Mutex

// Read returns 0 if the file is missing or damaged.
func (c Counter) Read() uint64 {
	const longest = 20
	text, _ := safefs.ReadFileNoFollow(string(c), longest) // the parser then fails
	count, _ := strconv.ParseUint(string(text), 10, 64)
	return count
}

// Note is for the host. It sets the count, unless that is higher already.
func (c Counter) Note(count uint64) {
	counting.Lock()
	defer counting.Unlock()
	if count > c.Read() {
		_ = safefs.File{Data: strconv.AppendUint(nil, count, 10), Mode: 0o600, SkipSync: true}.Write(string(c)) // the next reply has it too
	}
}

// Pass is for the pod. It takes the count past both itself and another, and returns what it then is. A full disk leaves it as it was.
func (c Counter) Pass(other uint64) uint64 {
	counting.Lock()
	defer counting.Unlock()
	_ = safefs.WriteFile(string(c), strconv.AppendUint(nil, max(c.Read(), other)+1, 10), 0o644)
	return c.Read()
}
