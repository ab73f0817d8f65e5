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

// managedFile is a file that fr writes whole. Its last line has a digest of the
// rest, by which any release can tell that nobody has changed it since.
type managedFile struct {
	text string
	// comment is the format of a comment in the file's language.
	comment    string
	executable bool
}

func (f managedFile) withDigest(text string) string {
	return text + fmt.Sprintf(f.comment, "fr agent install "+state.Digest(text)[:12]) + "\n"
}

// fileState is whose file is at a path.
type fileState int

const (
	absent fileState = iota
	current
	// outdated is another release's.
	outdated
	// foreign was written or edited by someone else.
	foreign
)

func (f managedFile) stateAt(path string) (fileState, error) {
	text, err := textfile.Read(path, maxFileSize)
	_, notText := errors.AsType[*refusal.Error](err)
	switch body := text[:strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')+1]; {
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
