package helper

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"fr/cmd/internal/pod/files"
	"fr/cmd/internal/pod/link"
)

// lockPrefix starts the target of fr's locks, which are links. Only one fr at a time syncs a folder, so any that it finds was left by a
// connection that is lost.
const lockPrefix = "locked-by-fr-"

// holdLock takes git's lock on a file, says so, and frees it when fr next speaks or is gone.
func holdLock(wire *link.Wire, tree files.Tree, name string) (link.Reply, error) {
	const tries, pause = 40, 5 * time.Millisecond
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return link.Reply{}, err
	}
	defer root.Close()
	if folder := path.Dir(name); folder != "." { // a failure shows in the next step
		_, _ = tree.Receive(nil, []files.Change{{Name: folder, To: files.Entry{Kind: files.Folder}}})
	}
	name, own := name+".lock", lockPrefix+strconv.Itoa(os.Getpid())
	for try := 1; ; try++ {
		if target, _ := root.Readlink(name); strings.HasPrefix(target, lockPrefix) {
			_ = root.Remove(name)
		}
		if err := root.Symlink(own, name); err == nil {
			break
		} else if !errors.Is(err, fs.ErrExist) {
			return link.Reply{}, err
		} else if try == tries {
			return link.Reply{Taken: true}, nil
		}
		time.Sleep(pause)
	}
	if wire.Put(link.Reply{}) == nil {
		_ = wire.Get(&link.Request{})
	}
	if target, _ := root.Readlink(name); target == own {
		return link.Reply{}, root.Remove(name)
	}
	return link.Reply{}, nil
}
