// Package edit changes a part of a JSONC or YAML file, and keeps the rest as its author typed it.
package edit

import (
	"bytes"
	"os"
	"strings"
)

// LikeFile gives text the byte order mark and the line ends of the file that it will replace, if there is one.
func LikeFile(path, text string) string {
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
