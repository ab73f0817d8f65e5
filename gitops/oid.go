package gitops

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"hash"
	"strings"
)

// OID is the full name of a git object. The zero value means no object.
type OID string

// Short returns the abbreviation that messages show.
func (id OID) Short() string { return string(id[:min(len(id), 10)]) }

// IsFull reports whether id is a complete SHA-1 or SHA-256 object name in lower case.
func (id OID) IsFull() bool {
	return (len(id) == 40 || len(id) == 64) && strings.Trim(string(id), "0123456789abcdef") == ""
}

// IsEmptyBlob reports whether id names the empty file, in either object format.
func (id OID) IsEmptyBlob() bool {
	return id == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391" || id == "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
}

func parseOIDs(text string) []OID {
	var ids []OID
	for id := range strings.FieldsSeq(text) {
		ids = append(ids, OID(id))
	}
	return ids
}

// oidLines formats object names as input for git, one to a line, each after prefix.
func oidLines(prefix string, ids []OID) string {
	var lines strings.Builder
	for _, id := range ids {
		lines.WriteString(prefix + string(id) + "\n")
	}
	return lines.String()
}

// ObjectFormat is the hash algorithm of a repository's object names.
type ObjectFormat string

// The formats that git supports.
const (
	SHA1   ObjectFormat = "sha1"
	SHA256 ObjectFormat = "sha256"
)

// Format infers the object format from the length of id.
func (id OID) Format() ObjectFormat {
	if len(id) == 2*sha256.Size {
		return SHA256
	}
	return SHA1
}

// BlobID returns the name of the blob with that content.
func (f ObjectFormat) BlobID(content []byte) OID {
	sum := f.NewBlob(int64(len(content)))
	_, _ = sum.Write(content)
	return OID(fmt.Sprintf("%x", sum.Sum(nil)))
}

// NewBlob returns a hash for a blob of size bytes. Once the content is written to it, its sum is the blob's name.
func (f ObjectFormat) NewBlob(size int64) hash.Hash {
	sum := sha1.New()
	if f == SHA256 {
		sum = sha256.New()
	}
	_, _ = fmt.Fprintf(sum, "blob %d\x00", size)
	return sum
}
