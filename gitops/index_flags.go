package gitops

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"

	"fr/state/safefs"
)

// hasPlainIndex reports whether the index certainly has no entry that `git status` leaves unchecked. Reading the file saves starting git.
// It knows only the usual format, version 2, which has no room for the skip-worktree flag.
func (c Checkout) hasPlainIndex() bool {
	const header = "DIRC\x00\x00\x00\x02"
	data, err := safefs.ReadFileIn(c.GitDir, "index", 256<<20)
	if err != nil || len(data) < len(header)+4 || string(data[:len(header)]) != header {
		return false
	}
	count, entries := binary.BigEndian.Uint32(data[len(header):]), data[len(header)+4:]
	return arePlainEntries(entries, count, sha1.Size) || arePlainEntries(entries, count, sha256.Size)
}

// arePlainEntries is also false if the entries were not written with ids of that size, or if some are in a shared index.
func arePlainEntries(data []byte, count uint32, idSize int) bool {
	const modeAt, idAt = 24, 40
	const submoduleMode, assumeUnchanged, nameLengthBits = 0o160000, 0x8000, 0xfff
	nameAt := idAt + idSize + 2
	for range count {
		if len(data) < nameAt {
			return false
		}
		flags, length := binary.BigEndian.Uint16(data[nameAt-2:]), bytes.IndexByte(data[nameAt:], 0)
		if length != int(flags&nameLengthBits) || flags&assumeUnchanged != 0 || binary.BigEndian.Uint32(data[modeAt:]) == submoduleMode {
			return false
		}
		data = data[min(len(data), (nameAt+length+8)&^7):]
	}
	return !bytes.Contains(data, []byte("link")) // the name of the split index's extension
}
