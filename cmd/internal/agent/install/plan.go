package install

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"fr/state/safefs"
)

// Action is what a plan does to a file.
type Action string

// The actions. Keep reports a file that is at the path of one of fr's, but that someone else wrote or edited.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
	Keep   Action = "keep"
)

// Change is one step of a plan.
type Change struct {
	Action Action `json:"action"`
	Path   string `json:"path"`

	content    string
	executable bool
}

// Plan is the changes of an install or an uninstall. It is complete before anything is written, so a refusal changes nothing.
type Plan struct {
	Changes []Change
	// KeptStatusLine means that the user has a status line of their own, which fr did not replace.
	KeptStatusLine bool
	// Routes means that the harness will send commands to the container. LacksWorktrees means that it was not given their folder.
	Routes, LacksWorktrees bool
	// NonStandardJSON is the path of the settings file if it has comments or trailing commas, which a harness may reject.
	NonStandardJSON string

	// roots are the outermost folders that an install may create. An uninstall removes no folder outside them.
	roots []string
}

// Apply carries out the plan. Each file is replaced atomically, and running the command again finishes an interrupted plan.
func (p Plan) Apply() (err error) {
	for _, change := range p.Changes {
		switch change.Action {
		case Create, Update:
			err = change.write()
		case Remove:
			err = p.remove(change.Path)
		case Keep:
		}
		if err != nil {
			return fmt.Errorf("change the harness's configuration: %w", err)
		}
	}
	return nil
}

// write follows a symbolic link, such as one into a dotfiles repository, and keeps the mode of an existing file.
func (c Change) write() error {
	path, err := filepath.Abs(c.Path)
	if err != nil {
		return err
	}
	path, mode := safefs.Destination("/", path), fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	} else if c.executable {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil { // WriteFile would make the folders private
		return err
	}
	return safefs.WriteFile(path, []byte(c.content), mode)
}

// remove deletes a file, and then each folder within the plan's roots that this leaves empty.
func (p Plan) remove(path string) error {
	if err := safefs.RemoveFile(path); err != nil {
		return err
	}
	for _, root := range p.roots {
		for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
			if _, inside := safefs.Within(root, dir); !inside || syscall.Rmdir(dir) != nil {
				break
			}
		}
	}
	return nil
}
