package gitops

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Export returns a new objects folder with all that the wanted objects need, and the present ones don't. It reads only the repository's
// objects, and skips a name that has none there. The folder lasts until the next call, or Close.
func (q *Quarantine) Export(ctx context.Context, wanted, present []OID) (string, error) {
	dir := filepath.Join(q.dir, "export")
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "pack"), 0o777)); err != nil {
		return "", err
	}
	source := q.git().withEnv("GIT_OBJECT_DIRECTORY=" + filepath.Join(q.repo.CommonDir, "objects"))
	found, err := find(ctx, source, slices.Compact(slices.Sorted(slices.Values(slices.Concat(wanted, present)))))
	if err != nil {
		return "", err
	}
	existing := func(names []OID) (ids []OID) {
		for _, name := range names {
			if object, exists := found[name]; exists {
				ids = append(ids, object.ID)
			}
		}
		return ids
	}
	args := []string{"pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset"}
	if q.layout.Partial {
		source, args = source.asPartial(), append(args, "--missing=allow-any")
	}
	pack, err := os.Create(filepath.Join(q.dir, "pack"))
	if err != nil {
		return "", err
	}
	defer pack.Close()
	revisions := oidLines("", existing(wanted)) + oidLines("^", existing(present))
	if err := source.stream(ctx, strings.NewReader(revisions), pack, args...); err != nil {
		return "", err
	}
	count, err := rewind(pack)
	if args = []string{"unpack-objects", "-q"}; q.layout.Partial {
		args = []string{"index-pack", "--stdin", "--promisor"}
	} else if count >= fewestInPack {
		args = []string{"index-pack", "--stdin"}
	}
	if err != nil || count == 0 {
		return dir, err
	}
	return dir, q.git().withEnv("GIT_OBJECT_DIRECTORY="+dir).stream(ctx, pack, io.Discard, args...)
}

// asPartial lets git pass over the objects that a partial clone lacks, and fetch none.
func (g git) asPartial() git {
	return g.with("-c", "remote.none.promisor=true", "-c", "protocol.allow=never")
}

// fewestInPack is the number of objects from which `git fetch` keeps a pack too.
const fewestInPack = 100

// rewind goes to the start of a pack, and returns the number of its objects.
func rewind(pack *os.File) (uint32, error) {
	var header [12]byte
	_, err := pack.ReadAt(header[:], 0)
	if err == nil {
		_, err = pack.Seek(0, io.SeekStart)
	}
	return binary.BigEndian.Uint32(header[8:]), err
}
