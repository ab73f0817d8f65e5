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

// Raise sets the count unless it is higher already, and returns what it then is. A full disk leaves it as it was.
func (c Counter) Raise(to uint64) uint64 {
	counting.Lock()
	defer counting.Unlock()
	now := c.Read()
	// A rebuild may change the pod's user, so anyone can read it.
	file := safefs.File{Data: strconv.AppendUint(nil, to, 10), Mode: 0o644, SkipSync: true}
	if to > now && file.Write(string(c)) == nil {
		return to
	}
	return now
}
