package install

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/textfile"
	"fr/state"
)

// managedFile is a file whose whole content fr writes. Its last line is a comment with a digest of the rest, from which
// any release of fr can tell whether someone has edited it.
type managedFile struct {
	text string
	// comment is the format of a comment in the file's language.
	comment    string
	executable bool
}

// withDigest appends the digest line to text.
func (f managedFile) withDigest(text string) string {
	return text + fmt.Sprintf(f.comment, "fr agent install "+state.Digest(text)[:12]) + "\n"
}

// fileState is how the file at a path compares with a managedFile.
type fileState int

const (
	absent fileState = iota
	current
	// outdated is a file that another release of fr wrote, and that nobody has edited.
	outdated
	// foreign is a file that someone else wrote or edited.
	foreign
)

func (f managedFile) stateAt(path string) (fileState, error) {
	text, err := textfile.Read(path, maxFileSize)
	_, notText := errors.AsType[*refusal.Error](err)
	body := text[:strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')+1] // all but the last line
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return absent, nil
	case err != nil && !notText:
		return foreign, err
	case text != f.withDigest(body):
		return foreign, nil
	case body != f.text:
		return outdated, nil
	}
	return current, nil
}
