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

// planSettings calls apply on a parsed settings file, and adds the resulting change, if there is one, to the plan.
func (sc Scope) planSettings(plan *Plan, path string, apply func(settings) error) error {
	if sc.Harness.HooksFormat == harness.PluginHooks {
		return nil
	}
	return planText(plan, path, "{}\n", func(text string) (_ string, err error) {
		var document settings
		if sc.Harness.HooksFormat == harness.YAMLHooks {
			document, err = parseYAML(path, text)
		} else {
			document, err = parseJSON(path, text, sc.Harness.HooksFormat)
		}
		if err != nil {
			return "", err
		} else if err := apply(document); err != nil {
			return "", err
		} else if result, changed := document.result(); changed {
			text = result
		}
		return text, nil
	})
}

// planText adds to the plan the change, if any, that rewrite makes to a file's text. A file that is left without text is removed, unless
// it is the user's symbolic link, whose target then gets the text empty.
func planText(plan *Plan, path, empty string, rewrite func(string) (string, error)) error {
	change := Change{Action: Update, Path: path}
	old, err := textfile.Read(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		change.Action = Create
	} else if err != nil {
		return err
	}
	text, err := rewrite(old)
	if err != nil || text == old {
		return err
	}
	if info, err := os.Lstat(path); text == "" && err == nil && info.Mode().IsRegular() {
		change.Action = Remove
	} else if text == "" {
		text = empty
	}
	change.content = edit.MatchEncoding(path, text)
	plan.Changes = append(plan.Changes, change)
	return nil
}
