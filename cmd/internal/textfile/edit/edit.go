// Package edit changes a part of a JSONC or YAML file, and keeps the rest as its author typed it.
package edit

import (
	"bytes"
	"os"
	"strings"
)

// MatchLineEndings returns text with the line endings of the file at path, which the text will replace. If that file is missing, the
// text is unchanged.
func MatchLineEndings(path, text string) string {
	if old, _ := os.ReadFile(path); bytes.Contains(old, []byte("\r\n")) {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// MatchEncoding is MatchLineEndings that also keeps the file's byte order mark.
func MatchEncoding(path, text string) string {
	const byteOrderMark = "\ufeff"
	if old, _ := os.ReadFile(path); bytes.HasPrefix(old, []byte(byteOrderMark)) {
		text = byteOrderMark + text
	}
	return MatchLineEndings(path, text)
}
