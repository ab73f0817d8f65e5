package job

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// A log is a series of numbered files, of which only the newest are kept.
const (
	partSize  = 2 << 20
	keptParts = 4
)

func (f folder) part(id string, number int) string {
	return filepath.Join(string(f), fmt.Sprintf("%s.%d.log", id, number))
}

// begin stores the record of a new run, and deletes the log of the one before.
func (f folder) begin(record Record) (*logWriter, error) {
	log := &logWriter{folder: f, id: record.ID}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	if err := log.open(0); err != nil {
		return nil, err
	}
	_ = os.Remove(f.recordFile()) // it may be damaged
	err := f.write(record)
	entries, listErr := os.ReadDir(string(f))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".log" && !strings.HasPrefix(entry.Name(), record.ID) {
			err = errors.Join(err, os.Remove(filepath.Join(string(f), entry.Name())))
		}
	}
	return log, errors.Join(err, listErr)
}

// logWriter writes a log. It drops what the disk does not take, because a full disk should not end a server. It is safe for concurrent use.
type logWriter struct {
	folder folder
	id     string

	mu           sync.Mutex
	file         *os.File
	number, size int
}

func (l *logWriter) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for rest := data; len(rest) > 0; {
		fits := rest[:min(len(rest), partSize-l.size)]
		isFull := len(fits) < len(rest)
		if end := bytes.LastIndexByte(fits, '\n'); isFull && end >= 0 { // the oldest part that is kept then starts with a whole line
			fits = fits[:end+1]
		}
		written, _ := l.file.Write(fits)
		l.size, rest = l.size+written, rest[len(fits):]
		if isFull && l.open(l.number+1) != nil {
			break
		}
	}
	return len(data), nil
}

// open starts a part, and deletes the one that is then too old.
func (l *logWriter) open(number int) error {
	_ = os.Remove(l.folder.part(l.id, number-keptParts))
	file, err := os.OpenFile(l.folder.part(l.id, number), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_ = l.file.Close() // there is none before the first part
	l.file, l.number, l.size = file, number, 0
	return nil
}

func (l *logWriter) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.file.Close()
}
