package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"

	"fr/state/safefs"
)

const (
	// Version is the format of every document that this release writes. A
	// document without one predates versions and has the same fields.
	Version = 1
	// maxDocument is far above any real document.
	maxDocument = 4 << 20
	// maxLargeDocument is the same for a document that lists a checkout's files.
	maxLargeDocument = 1 << 30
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
func ReadDocument[T any](path string) (T, error) { return readDocument[T](path, maxDocument) }

// ReadLargeDocument is ReadDocument for one that grows with the number of a checkout's files, and that no container can write.
func ReadLargeDocument[T any](path string) (T, error) { return readDocument[T](path, maxLargeDocument) }

func readDocument[T any](path string, limit int) (T, error) {
	var document T
	data, err := readVersioned(path, limit)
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
	return writeDocument(path, path, document, mode, maxDocument)
}

// WriteLargeDocument is WriteDocument for one that ReadLargeDocument reads.
func WriteLargeDocument[T any](path string, document T, mode fs.FileMode) error {
	return writeDocument(path, path, document, mode, maxLargeDocument)
}

// writeDocument keeps the unknown fields of the document at former.
func writeDocument[T any](path, former string, document T, mode fs.FileMode, limit int) error {
	kept := fields{}
	old, err := readVersioned(former, limit)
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
	return safefs.WriteFile(path, indented.Bytes(), mode)
}

func readVersioned(path string, limit int) ([]byte, error) {
	// Some documents are stored where a container can put a link or a pipe in their place.
	data, err := safefs.ReadFileNoFollow(path, limit)
	if unusable, ok := errors.AsType[*safefs.UnusableError](err); ok {
		return nil, &CorruptError{Path: path, Cause: unusable.Cause}
	} else if safefs.IsAbsent(err) {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	} else if err != nil {
		return nil, err
	}
	data = safefs.Decode(data)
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
