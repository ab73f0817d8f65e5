package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

const (
	// Version is the format of every document that this release writes. A
	// document without one predates versions and has the same fields.
	Version = 1
	// maxDocument is far above any real document.
	maxDocument = 4 << 20
)

// CorruptError reports a stored document that can't be understood.
type CorruptError struct {
	Path  string
	Cause error
}

func (e *CorruptError) Error() string { return fmt.Sprintf("%s is damaged: %v", e.Path, e.Cause) }
func (e *CorruptError) Unwrap() error { return e.Cause }

// NewerError reports a document from a later release.
type NewerError struct {
	Path    string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this fr reads up to %d", e.Path, e.Version, Version)
}

// fields is a JSON object, undecoded.
type fields map[string]json.RawMessage

// ReadDocument reads a versioned JSON object into the struct T. A missing file
// is fs.ErrNotExist; see also CorruptError and NewerError.
func ReadDocument[T any](path string) (T, error) {
	var document T
	data, err := readVersioned(path)
	if err != nil {
		return document, err
	}
	if err := json.Unmarshal(data, &document); err != nil {
		return document, &CorruptError{Path: path, Cause: err}
	}
	return document, nil
}

// WriteDocument replaces a document atomically, keeping the fields of the old
// one that T does not know. It never replaces one from a later release.
func WriteDocument[T any](path string, document T, mode fs.FileMode) error {
	kept := fields{}
	old, err := readVersioned(path)
	if _, newer := errors.AsType[*NewerError](err); newer {
		return err
	}
	if err == nil {
		if kept, err = unknownFields[T](old); err != nil {
			return err
		}
	}
	kept["version"] = fmt.Append(nil, Version)
	data, err := marshalWith(document, kept)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, append(data, '\n'), "", "  "); err != nil {
		return err
	}
	return WriteFile(path, indented.Bytes(), mode)
}

// WriteFile replaces a file atomically, making its folders. A link at path is
// replaced, not followed.
func WriteFile(path string, data []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// RemoveFile removes a file or an empty folder, if it is there.
func RemoveFile(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Exists reports whether something is at path. An error means that nobody knows.
func Exists(path string) (bool, error) {
	_, err := os.Lstat(path)
	if isAbsent(err) {
		return false, nil
	}
	return err == nil, err
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}

func readVersioned(path string) ([]byte, error) {
	// Some documents lie where a container can put a link or a pipe in their place.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	switch {
	case isAbsent(err):
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	case errors.Is(err, syscall.ELOOP):
		return nil, &CorruptError{Path: path, Cause: errors.New("it is a link")}
	case err != nil:
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, &CorruptError{Path: path, Cause: errors.New("it is not a regular file")}
	}
	data, err := io.ReadAll(io.LimitReader(file, maxDocument+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxDocument {
		return nil, &CorruptError{Path: path, Cause: fmt.Errorf("it is larger than %d MiB", maxDocument>>20)}
	}
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	var header *struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil || header == nil {
		return nil, &CorruptError{Path: path, Cause: notAnObject(data, err)}
	}
	if header.Version > Version {
		return nil, &NewerError{Path: path, Version: header.Version}
	}
	return data, nil
}

func notAnObject(data []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	return errors.New("it is not a JSON object with a whole number as its version")
}

// unknownFields returns the members of an object that the struct T has no field for.
func unknownFields[T any](data []byte) (fields, error) {
	all := fields{}
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, err
	}
	for field := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		delete(all, name)
	}
	return all, nil
}

// marshalWith encodes a struct as an object that also has the extra members.
func marshalWith[T any](value T, extra fields) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil || len(extra) == 0 {
		return data, err
	}
	all := fields{}
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, err
	}
	for name, member := range extra {
		all[name] = member
	}
	return json.Marshal(all)
}

// ClearUnfinished removes the temporary files of writers that were killed. The
// caller holds the lock that the writers of the folder's documents take.
func ClearUnfinished(dir string) {
	const fewestDigits = 10       // of renameio's random number
	entries, _ := os.ReadDir(dir) // they are only litter
	for _, entry := range entries {
		name := entry.Name()
		if target := strings.TrimRight(name, "0123456789"); name[0] == '.' && len(name)-len(target) >= fewestDigits && strings.HasSuffix(target, ".json") {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}
