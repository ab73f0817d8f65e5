package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/textfile"
)

const byteOrderMark = "\ufeff"

// settings is a harness's settings file, of which all but fr's entries is kept as it was typed.
type settings interface {
	// register adds a hook, unless its event runs that command already.
	register(registration) error
	unregister([]registration) error
	// result is the file's new text, which is "" when nothing is left in it.
	result() (text string, changed bool)
}

// editSettings adds to a plan whatever change an edit makes.
func (t Target) editSettings(plan *Plan, edit func(settings) error) error {
	if t.Harness == harness.OpenCode { // it loads each file in its plugin folder
		return nil
	}
	change := Change{Action: Update, Path: t.hooksFile()}
	text, err := textfile.Read(change.Path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		change.Action = Create
	} else if err != nil {
		return err
	}
	var document settings
	if t.Harness == harness.Hermes {
		document, err = parseYAML(change.Path, text)
	} else {
		document, err = parseJSON(change.Path, text)
	}
	if err != nil {
		return err
	} else if err := edit(document); err != nil {
		return err
	}
	text, changed := document.result()
	if !changed {
		return nil
	}
	if info, err := os.Lstat(change.Path); text == "" && err == nil && info.Mode().IsRegular() {
		change.Action = Remove
	} else if text == "" { // the link is the user's, and what it leads to must still parse
		text = "{}\n"
	}
	change.content = asSaved(change.Path, text)
	plan.Changes = append(plan.Changes, change)
	return nil
}

// asSaved gives text the byte order mark and the line ends of the file that it replaces.
func asSaved(path, text string) string {
	old, _ := os.ReadFile(path) // there may be none
	if bytes.Contains(old, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(old, []byte(byteOrderMark)) {
		text = byteOrderMark + text
	}
	return text
}
