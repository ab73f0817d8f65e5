package files

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"io"
)

// This file cuts a large file into chunks, so that only those that the other side lacks are sent. Git's index is such a file.

const (
	// largeFile is the size from which that is worth a round trip.
	largeFile = 32 << 10
	// Chunks are about 3 KiB on average.
	shortestChunk, longestChunk = 1 << 10, 64 << 10
	boundaryBits                = 11
)

// chunkID is the start of a chunk's hash. The hash of the whole file is checked too.
type chunkID uint64

func idOf(chunk []byte) chunkID {
	digest := sha256.Sum256(chunk)
	return chunkID(binary.BigEndian.Uint64(digest[:]))
}

// eachChunk cuts where a hash of the last 64 bytes says so, which leaves the other chunks the same after an insertion.
func eachChunk(content io.Reader, visit func(chunk []byte) error) error {
	chunks := bufio.NewScanner(content)
	chunks.Buffer(nil, 2*longestChunk)
	chunks.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		var rolling uint64
		for i := shortestChunk; i < len(data); i++ {
			mixed := (uint64(data[i]) + 1) * 0x9e3779b97f4a7c15
			if rolling = rolling<<1 + (mixed^mixed>>29)*0xbf58476d1ce4e5b9; rolling>>(64-boundaryBits) == 0 || i == longestChunk {
				return i, data[:i], nil
			}
		}
		if atEnd && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	for chunks.Scan() {
		if err := visit(chunks.Bytes()); err != nil {
			return err
		}
	}
	return chunks.Err()
}

// span is where a chunk is in a file.
type span struct{ offset, length int64 }

// chunksOf finds the chunks of a file. It returns none if that can't be read.
func (t Tree) chunksOf(name string) map[chunkID]span {
	found, offset := map[chunkID]span{}, int64(0)
	entry, _, _ := t.read(name, func(content io.Reader) error {
		return eachChunk(content, func(chunk []byte) error {
			found[idOf(chunk)] = span{offset, int64(len(chunk))}
			offset += int64(len(chunk))
			return nil
		})
	})
	if entry.Kind != File {
		clear(found)
	}
	return found
}
