package textfile_test

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"fr/cmd/internal/textfile"
)

var saved = map[string]string{
	"plain":     "é=1\nb\n",
	"BOM":       "\ufeffé=1\nb\n",
	"two BOMs":  "\ufeff\ufeffé=1\nb\n",
	"CRLF":      "é=1\r\nb\r\n",
	"CR":        "é=1\rb\r",
	"UTF-16 LE": "\xff\xfe\xe9\x00=\x001\x00\r\x00\n\x00b\x00\n\x00",
	"UTF-16 BE": "\xfe\xff\x00\xe9\x00=\x001\x00\n\x00b\x00\n",
}

func TestDecodeReadsAnyEditorsFile(t *testing.T) {
	for name, data := range saved {
		if text, err := textfile.ReadStream("f", bytes.NewReader([]byte(data)), 100); err != nil || text != saved["plain"] {
			t.Errorf("%s: %q, %v", name, text, err)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for data, want := range map[string]string{
		"a\ncaf\xe9\n":            "f: line 2: it is not UTF-8 text",
		"a\x00b\x00":              "f: line 1: it is not UTF-8 text",
		strings.Repeat("x", 1025): "f: it is larger than the limit of 1 KiB",
	} {
		if _, err := textfile.ReadStream("f", bytes.NewReader([]byte(data)), 1024); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReadDistinguishesMissingFromUnusable(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe")
	if _, err := textfile.Read(pipe, 10); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{pipe, dir} {
		if _, err := textfile.Read(path, 10); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range saved {
		f.Add([]byte(data))
	}
	f.Add([]byte("\xff\xfe\x00\xd8x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.ReadStream("f", bytes.NewReader(data), 1<<10)
		if err == nil && (!utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\ufeff")) {
			t.Errorf("decoded to %q", text)
		}
	})
}
