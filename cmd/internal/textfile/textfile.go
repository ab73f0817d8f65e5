// Package textfile reads files that people edit by hand, however their editor
// saved them.
package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode/utf16"
	"unicode/utf8"

	"fr/cmd/internal/refusal"
)

// Read returns a file's text as Decode does. A missing file is fs.ErrNotExist.
func Read(path string, limit int) (string, error) {
	// Without O_NONBLOCK a pipe in the file's place would hang the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", Invalid(path, 0, "it is not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return "", err
	}
	return Decode(path, data, limit)
}

// Decode turns UTF-8, or UTF-16 with a byte order mark, into text without a
// mark and with \n line ends. It refuses more than limit bytes.
func Decode(name string, data []byte, limit int) (string, error) {
	if len(data) > limit {
		return "", Invalid(name, 0, "it is larger than the limit of %d KiB", limit>>10)
	}
	text := string(data)
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) {
		text = fromUTF16(data, binary.LittleEndian)
	} else if bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		text = fromUTF16(data, binary.BigEndian)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(text, "\ufeff"))
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", Invalid(name, i+1, "it is not UTF-8 text").Then("save %s as UTF-8", name)
		}
	}
	return text, nil
}

func fromUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// Invalid is the refusal for a mistake in a file. line is 0 when it has no one place.
func Invalid(name string, line int, format string, args ...any) *refusal.Error {
	place := name
	if line > 0 {
		place = fmt.Sprintf("%s: line %d", name, line)
	}
	return refusal.New(refusal.BadFile, "%s: %s", place, fmt.Sprintf(format, args...)).
		Then("correct the file, then run the command again")
}
