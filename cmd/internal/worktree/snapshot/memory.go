package snapshot

import (
	"encoding/binary"
	"strings"

	"fr/gitops"
)

// Memory has the ids of files that were hashed earlier, so that Look need not read them while they are unchanged. The zero value is empty.
type Memory struct{ files map[string]remembered }

type remembered struct {
	stamp stamp
	id    gitops.OID
}

const stampSize = 4 * 8

// EncodeMemory returns what ParseMemory reads: for each file that was hashed, its stamp, and then its id and its name, each ended by a NUL.
func EncodeMemory(files []Sighting) []byte {
	data := make([]byte, 0, len(files)*128)
	for _, s := range files {
		if s.ID == "" || s.stamp == (stamp{}) {
			continue
		}
		for _, number := range [...]uint64{s.stamp.inode, s.stamp.size, s.stamp.modified, s.stamp.changed} {
			data = binary.LittleEndian.AppendUint64(data, number)
		}
		data = append(append(data, s.ID...), 0)
		data = append(append(data, s.Name...), 0)
	}
	return data
}

// ParseMemory reverses EncodeMemory.
func ParseMemory(text string) Memory {
	memory := Memory{files: make(map[string]remembered, len(text)/96)}
	for len(text) > stampSize {
		number := func(i int) uint64 { return binary.LittleEndian.Uint64([]byte(text[8*i : 8*i+8])) }
		id, rest, _ := strings.Cut(text[stampSize:], "\x00")
		name, rest, _ := strings.Cut(rest, "\x00")
		memory.files[name] = remembered{stamp: stamp{number(0), number(1), number(2), number(3)}, id: gitops.OID(id)}
		text = rest
	}
	return memory
}
