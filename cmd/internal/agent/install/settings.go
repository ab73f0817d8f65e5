package install

import (
	"errors"
	"io/fs"
	"os"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/textfile"
	"fr/cmd/internal/textfile/edit"
)

// settings is a harness's settings file, of which all but fr's entries is kept as it was typed.
type settings interface {
	// register adds a hook, unless its event runs that command already.
	register(registration) error
	unregister([]registration) error
	// result is the file's new text, which is "" when nothing is left in it.
	result() (text string, changed bool)
}

// editSettings adds to a plan whatever change an edit makes.
func (t Scope) editSettings(plan *Plan, apply func(settings) error) error {
	if t.Harness.HooksFormat == harness.PluginHooks {
		return nil
	}
	change := Change{Action: Update, Path: t.hooksFile()}
	text, err := textfile.Read(change.Path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		change.Action = Create
	} else if err != nil {
		return err
	}
	var document settings
	if t.Harness.HooksFormat == harness.YAMLHooks {
		document, err = parseYAML(change.Path, text)
	} else {
		document, err = parseJSON(change.Path, text)
	}
	if err != nil {
		return err
	} else if err := apply(document); err != nil {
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
	change.content = edit.LikeFile(change.Path, text)
	plan.Changes = append(plan.Changes, change)
	return nil
}
