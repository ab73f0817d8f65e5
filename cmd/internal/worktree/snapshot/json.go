package snapshot

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"fr/state"
	"fr/state/safefs"
)

// Name is a file name that can be stored in JSON, which can't hold invalid UTF-8. Such a name is stored as a quoted Go string.
type Name string

// Names converts strings to Names. The result is never nil.
func Names(names []string) []Name {
	converted := make([]Name, len(names))
	for i, name := range names {
		converted[i] = Name(name)
	}
	return converted
}

// MarshalText quotes a name that is invalid UTF-8 or starts with a quote, and leaves any other as it is.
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

// WriteJSON atomically writes a private JSON file that describes a snapshot's files. Such a file grows with the
// number of files, so it can't be a state document, whose size is limited.
func WriteJSON(file string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return safefs.WriteFile(file, data, 0o600)
}

// ReadJSON reads a file from WriteJSON. Any failure, even a missing file, is a state.CorruptError.
func ReadJSON[T any](file string) (value T, err error) {
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		return value, &state.CorruptError{Path: file, Cause: err}
	}
	return value, nil
}
