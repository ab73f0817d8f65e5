package gitops

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"
)

// This file moves the cached sizes and times of files from one index to another, for which git has no command.

// These are offsets in an entry of an index of version 2 or 3. All before the id, but for the mode, is cached from the file.
const (
	entryModifiedAt = 8
	entryModeAt     = 24
	entryOwnerAt    = 28
	entryIDAt       = 40
)

// ContentFor returns the index's file for a copy of the worktree on another disk, whose own index was written at that time. An entry that
// both have keeps what that one has cached, and any other has nothing cached. same means that the two differ in nothing else.
func (i *Index) ContentFor(there *Index, written time.Time) (content []byte, same bool, _ error) {
	content, err := i.Content()
	theirs, theirErr := there.Content()
	if err := errors.Join(err, theirErr); err != nil {
		return nil, false, err
	}
	sum := i.quarantine.layout.Format.NewBlob(0)
	cached := map[string][]byte{}
	for _, entry := range splitIndex(theirs, sum.Size()) {
		cached[identityOf(entry)] = entry
	}
	entries := splitIndex(content, sum.Size())
	for _, entry := range entries {
		if copy(entry, cached[identityOf(entry)]) == 0 {
			clearCached(entry)
		}
	}
	body := content[:len(content)-sum.Size()]
	same = bytes.Equal(body, theirs[:len(theirs)-sum.Size()])
	for _, entry := range entries { // git did not trust these yet, and would in a newer index
		if int64(binary.BigEndian.Uint32(entry[entryModifiedAt:])) >= written.Unix() {
			clearCached(entry)
		}
	}
	sum.Reset()
	_, _ = sum.Write(body)
	return sum.Sum(body), same, nil
}

// splitIndex returns the entries of an index that AddIndex had git write, as parts of content.
func splitIndex(content []byte, idSize int) (entries [][]byte) {
	const countAt, headerSize, hasMoreFlags, alignment = 8, 12, 0x40, 8
	rest := content[headerSize:]
	for range binary.BigEndian.Uint32(content[countAt:]) {
		nameAt := entryIDAt + idSize + 2
		if rest[nameAt-2]&hasMoreFlags != 0 {
			nameAt += 2
		}
		size := (nameAt + bytes.IndexByte(rest[nameAt:], 0) + alignment) / alignment * alignment
		entries, rest = append(entries, rest[:size]), rest[size:]
	}
	return entries
}

// identityOf returns all of an entry that is not cached from its file.
func identityOf(entry []byte) string {
	return string(entry[entryModeAt:entryOwnerAt]) + string(entry[entryIDAt:])
}

func clearCached(entry []byte) {
	clear(entry[:entryModeAt])
	clear(entry[entryOwnerAt:entryIDAt])
}
