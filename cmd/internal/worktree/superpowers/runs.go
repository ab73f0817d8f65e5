package superpowers

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fr/cmd/internal/textfile"
	"fr/cmd/internal/worktree/snapshot"
	"fr/gitops"
)

const (
	runsFolder = Folder + "runs"
	// maxRunFile is the size limit of a run's file, far above that of any real one.
	maxRunFile = 1 << 20
)

// Run is a pipeline run, as its file describes it.
type Run struct {
	ID     string `json:"id"`
	Cursor string `json:"cursor"`
	// Active means that a step is not done, or that the file can't be understood.
	Active bool `json:"active"`
	// File is relative to the worktree.
	File string `json:"file"`
}

// ActiveRuns returns the unfinished runs of a branch, which removing its worktree would end. It skips a run that names
// another branch, since that file merely came with the checkout.
func ActiveRuns(worktree, branch string) ([]Run, error) {
	runs, err := readRuns(worktree, branch)
	return slices.DeleteFunc(runs, func(run Run) bool { return !run.Active }), err
}

func readRuns(worktree, branch string) ([]Run, error) {
	folder, err := snapshot.Open(worktree, gitops.SHA1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer folder.Close()
	if info, err := folder.Lstat(runsFolder); snapshot.IsAbsent(err) || (err == nil && !info.IsDir()) {
		return nil, nil
	}
	entries, err := os.ReadDir(folder.Path(runsFolder))
	if err != nil {
		return nil, err
	}
	var runs []Run
	for _, entry := range entries {
		if path.Ext(entry.Name()) != ".yaml" || !entry.Type().IsRegular() {
			continue
		}
		name := path.Join(runsFolder, entry.Name())
		if _, err := folder.Stream(name, func(content snapshot.Content) error {
			if run, owner := parseRun(name, content); owner == "" || owner == branch {
				runs = append(runs, run)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func parseRun(name string, content io.Reader) (run Run, branch string) {

	var file struct {
		Run, Branch, Cursor string
		Steps               map[string]struct{ State string }
	}
	text, err := textfile.ReadStream(name, content, maxRunFile)
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &file)
	}
	id := cmp.Or(file.Run, strings.TrimSuffix(path.Base(name), ".yaml"))
	run = Run{ID: id, Cursor: file.Cursor, Active: err != nil, File: name}
	for _, step := range file.Steps {
		run.Active = run.Active || step.State != "done"
	}
	return run, file.Branch
}
