package snapshot

import (
	"strconv"
	"strings"
	"unicode/utf8"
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
