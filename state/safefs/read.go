package safefs

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotRegular is the cause of an UnusableError for a folder, a pipe, a device or an unwanted link.
var ErrNotRegular = errors.New("it is not a regular file")

// UnusableError reports a file that exists, but is of the wrong kind or too large.
type UnusableError struct {
	Path  string
	Cause error
}

func (e *UnusableError) Error() string { return fmt.Sprintf("%s: %v", e.Path, e.Cause) }

func (e *UnusableError) Unwrap() error { return e.Cause }

// readFlags has O_NONBLOCK, without which a pipe in the file's place would hang the open.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// ReadFile reads a regular file of up to limit bytes.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return nil, err
	}
	return readRegular(path, file, limit)
}

// ReadFileNoFollow is ReadFile that refuses a link in the file's place.
func ReadFileNoFollow(path string, limit int) ([]byte, error) {
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, &UnusableError{Path: path, Cause: ErrNotRegular}
	}
	file, err := os.OpenFile(path, readFlags|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	return readRegular(path, file, limit)
}

// ReadFileIn is ReadFile for a name within dir. It follows no link that leads out of dir.
func ReadFileIn(dir, name string, limit int) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	return readRegular(name, file, limit)
}

// readRegular closes the file.
func readRegular(name string, file *os.File, limit int) ([]byte, error) {
	defer file.Close()
	if !isRegular(file) {
		return nil, &UnusableError{Path: name, Cause: ErrNotRegular}
	}
	return ReadAll(name, file, limit)
}

func isRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// ReadAll reads a stream of up to limit bytes to its end. name is for messages.
func ReadAll(name string, stream io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, int64(limit)+1))
	if len(data) <= limit {
		return data, err
	}
	size := fmt.Sprintf("%d KiB", limit>>10)
	if limit >= 1<<20 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return nil, &UnusableError{Path: name, Cause: errors.New("it is larger than the limit of " + size)}
}

// DigestFile returns the SHA-256 of a regular file in hex, or "" if there is none that can be read.
func DigestFile(path string) string {
	file, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if !isRegular(file) {
		return ""
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// DecodeStream turns UTF-8, or UTF-16 with a byte order mark, into UTF-8 without a mark.
// It is fr's only text decoder.
func DecodeStream(stream io.Reader) io.Reader {
	return transform.NewReader(stream, unicode.BOMOverride(transform.Nop))
}

// Decode is DecodeStream for a whole file. It drops the further marks that some Windows tools add, and the half character that
// `echo >>` leaves at the end of a UTF-16 file.
func Decode(data []byte) []byte {
	text, _ := io.ReadAll(DecodeStream(bytes.NewReader(data))) // neither the reader nor the decoder can fail
	return bytes.TrimSuffix(bytes.TrimLeft(text, "\ufeff"), []byte("\ufffd"))
}
