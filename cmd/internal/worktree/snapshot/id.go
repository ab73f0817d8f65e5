package snapshot

import (
	"crypto/rand"
	"encoding/hex"
)

// NewID returns a short random id for a saved snapshot.
func NewID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}
