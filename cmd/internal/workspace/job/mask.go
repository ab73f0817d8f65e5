package job

import (
	"bytes"
	"io"
)

const maskText = "********"

// masker hides secrets in a stream. It holds back only what may be the start of one, so that a line without an end, such as a progress
// bar, reaches the log at once.
type masker struct {
	out io.Writer
	// secrets maps a byte to the secrets that start with it, longest first.
	secrets [256][][]byte
	held    []byte
}

// newMasker takes the secrets longest first.
func newMasker(out io.Writer, secrets []string) *masker {
	m := &masker{out: out}
	for _, secret := range secrets {
		m.secrets[secret[0]] = append(m.secrets[secret[0]], []byte(secret))
	}
	return m
}

func (m *masker) Write(data []byte) (int, error) {
	m.held = append(m.held, data...)
	return len(data), m.emit(false)
}

// flush writes what was held back, at the end of the stream.
func (m *masker) flush() { _ = m.emit(true) } // a log's writer does not fail

func (m *masker) emit(atEnd bool) error {
	masked, rest := make([]byte, 0, len(m.held)), m.held
scan:
	for len(rest) > 0 {
		for _, secret := range m.secrets[rest[0]] {
			if bytes.HasPrefix(rest, secret) {
				masked, rest = append(masked, maskText...), rest[len(secret):]
				continue scan
			} else if !atEnd && bytes.HasPrefix(secret, rest) {
				break scan
			}
		}
		masked, rest = append(masked, rest[0]), rest[1:]
	}
	m.held = append(m.held[:0], rest...)
	_, err := m.out.Write(masked)
	return err
}
