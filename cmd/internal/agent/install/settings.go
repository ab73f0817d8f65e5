package install

import (
	"errors"
	"io/fs"
	"os"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/textfile"
	"fr/cmd/internal/textfile/edit"
)

// settings is a harness's parsed settings file. Editing it changes only fr's entries, and keeps the rest as it was typed.
type settings interface {
	// register adds a hook, unless its event runs that command already.
	register(registration) error
	unregister([]registration) error
	// result is the file's new text, which is "" when nothing is left in it.
	result() (text string, changed bool)
}

// planSettings calls apply on the parsed settings file, and adds the resulting change, if there is one, to the plan.
func (sc Scope) planSettings(plan *Plan, apply func(settings) error) error {
	if sc.Harness.HooksFormat == harness.PluginHooks {
		return nil
	}
	change := Change{Action: Update, Path: sc.hooksFile()}
	text, err := textfile.Read(change.Path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		change.Action = Create
	} else if err != nil {
		return err
	}
	var document settings
	if sc.Harness.HooksFormat == harness.YAMLHooks {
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
	} else if text == "" { // keep the user's symbolic link, and leave valid settings in its target
		text = "{}\n"
	}
	change.content = edit.MatchEncoding(change.Path, text)
	plan.Changes = append(plan.Changes, change)
	return nil
}
