package snapshot

import (
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

// NewID returns a short random id for a saved snapshot.
func NewID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// Name is a file name that survives JSON, which can't hold invalid UTF-8. Such
// a name is written in quotes, with escapes.
type Name string

// Names converts a list of names.
func Names(names []string) []Name {
	converted := make([]Name, len(names))
	for i, name := range names {
		converted[i] = Name(name)
	}
	return converted
}

// MarshalText leaves an ordinary name as it is.
func (n Name) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(n)) && !strings.HasPrefix(string(n), `"`) {
		return []byte(n), nil
	}
	return []byte(strconv.Quote(string(n))), nil
}

// UnmarshalText reverses MarshalText.
func (n *Name) UnmarshalText(text []byte) (err error) {
	name := string(text)
	if strings.HasPrefix(name, `"`) {
		name, err = strconv.Unquote(name)
	}
	*n = Name(name)
	return err
}
