// Package textfile reads the text, JSONC and YAML files that people write, however their editor saved them.
// A mistake in a file is a refusal that names the file and the line.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"fr/cmd/internal/refusal"
	"fr/state/safefs"
)

// Read returns the text of a file of up to limit bytes, as Decode does. A missing file is fs.ErrNotExist.
func Read(path string, limit int) (string, error) {
	data, err := safefs.ReadFile(path, limit)
	if err != nil {
		return "", refuseUnusable(err)
	}
	return Decode(path, data)
}

// ReadStream is Read for a stream. name is for messages.
func ReadStream(name string, stream io.Reader, limit int) (string, error) {
	data, err := safefs.ReadAll(name, stream, limit)
	if err != nil {
		return "", refuseUnusable(err)
	}
	return Decode(name, data)
}

func refuseUnusable(err error) error {
	if unusable, ok := errors.AsType[*safefs.UnusableError](err); ok {
		return Invalid(unusable.Path, 0, "%v", unusable.Cause)
	}
	return err
}

// Text decodes a file's bytes, and makes each line end a \n. Bytes that are not UTF-8 stay as they are.
func Text(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(safefs.Decode(data)), "\r\n", "\n"), "\r", "\n")
}

// Decode is Text that refuses a file in any other encoding, whose values would be misread.
func Decode(name string, data []byte) (string, error) {
	text := Text(data)
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", Invalid(name, i+1, "it is not UTF-8 text").Then("save %s as UTF-8", name)
		}
	}
	return text, nil
}

// LineAt returns the number of the line that holds a byte offset.
func LineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// Invalid is the refusal for a mistake in a file. line is 0 when it has no one place.
func Invalid(name string, line int, format string, args ...any) *refusal.Error {
	place := name
	if line > 0 {
		place = fmt.Sprintf("%s: line %d", name, line)
	}
	return refusal.New(refusal.BadFile, "%s: %s", place, fmt.Sprintf(format, args...)).
		Then("correct the file, then run the command again")
}
