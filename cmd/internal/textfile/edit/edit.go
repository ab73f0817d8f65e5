// Package edit changes a part of a JSONC or YAML file, and keeps the rest as its author typed it.
package edit

import (
	"bytes"
	"os"
	"strings"
)

// MatchEncoding returns text with the byte order mark and line endings of the file at path, which the text will replace. If that
// file is missing, the text is unchanged.
func MatchEncoding(path, text string) string {
	const byteOrderMark = "\ufeff"
	old, _ := os.ReadFile(path)
	if bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(old, []byte(byteOrderMark)) {
		text = byteOrderMark + text
	}
	return text
}
