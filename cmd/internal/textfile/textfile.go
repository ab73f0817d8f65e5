// Package textfile reads the text, JSONC and YAML files that people write, however their editor saved them.
// A mistake in a file is a refusal that names the file and the line.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"fr/cmd/internal/refusal"
	"fr/state/safefs"
)

// Read reads a file of up to limit bytes and decodes it with Decode. If the file is missing, the error is fs.ErrNotExist.
func Read(path string, limit int) (string, error) {
	data, err := safefs.ReadFile(path, limit)
	if err != nil {
		return "", refuseUnusable(err)
	}
	return Decode(path, data)
}

// ReadStream is Read for a stream. name identifies the stream in errors.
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

// Text decodes UTF-8, or UTF-16 with a byte order mark, and converts every line ending to \n. Invalid UTF-8 is left as it
// is.
func Text(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(safefs.Decode(data)), "\r\n", "\n"), "\r", "\n")
}

// Decode is like Text, but refuses a file in any other encoding, because its values would be misread.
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

// splitLineNumber splits a parser's message with a pattern whose two groups are the line number and the cause.
// If the pattern does not match, it returns 0 and the whole message.
func splitLineNumber(pattern, message string) (line int, cause string) {
	found := regexp.MustCompile(pattern).FindStringSubmatch(message)
	if found == nil {
		return 0, message
	}
	line, _ = strconv.Atoi(found[1])
	return line, found[2]
}

// Invalid returns the refusal for a mistake in a file. line is 0 if the mistake is not on a particular line.
func Invalid(name string, line int, format string, args ...any) *refusal.Error {
	place := name
	if line > 0 {
		place = fmt.Sprintf("%s: line %d", name, line)
	}
	return refusal.New(refusal.BadFile, "%s: %s", place, fmt.Sprintf(format, args...)).
		Then("correct the file, then run the command again")
}
