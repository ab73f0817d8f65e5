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

// ownFile is a file that fr writes whole. Its last line has a digest of the
// rest, by which any release can tell that nobody has changed it since.
type ownFile struct {
	text string
	// comment is the format of a comment in the file's language.
	comment    string
	executable bool
}

func (f ownFile) stamped(text string) string {
	return text + fmt.Sprintf(f.comment, "fr agent install "+state.Digest(text)[:12]) + "\n"
}

// authorship is whose file is at a path.
type authorship int

const (
	absent authorship = iota
	current
	// outdated is another release's.
	outdated
	// theirs was written or edited by someone else.
	theirs
)

func (f ownFile) authorshipAt(path string) (authorship, error) {
	text, err := textfile.Read(path, maxFile)
	_, notText := errors.AsType[*refusal.Error](err)
	switch body := text[:strings.LastIndexByte(strings.TrimSuffix(text, "\n"), '\n')+1]; {
	case errors.Is(err, fs.ErrNotExist):
		return absent, nil
	case err != nil && !notText:
		return theirs, err
	case text != f.stamped(body):
		return theirs, nil
	case body != f.text:
		return outdated, nil
	}
	return current, nil
}
