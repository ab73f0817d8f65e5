package files

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"

	"fr/state/safefs"
)

// Counter is the path of a file that counts the changes to a pod's volume. The pod keeps one, and the host keeps the highest count that it
// has heard of. A volume whose count is lower than that has gone back in time.
type Counter string

// counting serves the calls of one connection. Only one connection at a time syncs a workspace.
var counting sync.Mutex

// countDigits fits any count.
const countDigits = 20

// Read returns 0 if the file is missing or damaged.
func (c Counter) Read() uint64 {
	counting.Lock()
	defer counting.Unlock()
	return c.read()
}

func (c Counter) read() uint64 {
	text, _ := safefs.ReadFileNoFollow(string(c), countDigits) // the parser then fails
	count, _ := strconv.ParseUint(string(text), 10, 64)
	return count
}

// Note is for the host. It sets the count, unless that is higher already.
func (c Counter) Note(count uint64) {
	counting.Lock()
	defer counting.Unlock()
	if count > c.read() {
		_ = safefs.File{Data: strconv.AppendUint(nil, count, 10), Mode: 0o600, SkipSync: true}.Write(string(c)) // the next reply has it too
	}
}

// Pass is for the pod. It takes the count past both itself and another, and returns what it then is. If it fails, the host must not take
// the change as agreed, since it would not notice the volume's going back to before it.
func (c Counter) Pass(other uint64) (uint64, error) {
	counting.Lock()
	defer counting.Unlock()
	count := max(c.read(), other) + 1
	text := fmt.Appendf(nil, "%0*d", countDigits, count)
	if c.overwrite(text) != nil { // it is missing, or an earlier user's
		if err := safefs.WriteFile(string(c), text, 0o644); err != nil {
			return 0, err
		}
	}
	return count, nil
}

// overwrite needs no new room, so it works on a full disk.
func (c Counter) overwrite(text []byte) error {
	file, err := os.OpenFile(string(c), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Truncate(countDigits), file.Sync(), file.Close())
}
