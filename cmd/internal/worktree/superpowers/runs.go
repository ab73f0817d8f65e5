package superpowers

import (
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
	runsFolder = recordsFolder + "runs"
	// maxRun is far above any real run file.
	maxRun = 1 << 20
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

// ActiveRuns returns the runs of a branch that removing its worktree would end.
// Runs that name another branch came with the checkout, and are not among them.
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
	if info, err := folder.Lstat(runsFolder); snapshot.Absent(err) || (err == nil && !info.IsDir()) {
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
	run = Run{ID: strings.TrimSuffix(path.Base(name), ".yaml"), File: name}
	var file struct {
		Run, Branch, Cursor string
		Steps               map[string]struct{ State string }
	}
	text, err := textfile.ReadStream(name, content, maxRun)
	if err == nil {
		err = yaml.Unmarshal([]byte(text), &file)
	}
	if file.Run != "" {
		run.ID = file.Run
	}
	run.Cursor, run.Active = file.Cursor, err != nil
	for _, step := range file.Steps {
		run.Active = run.Active || step.State != "done"
	}
	return run, file.Branch
}
