package gitops

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"fr/runner"
)

const modeFolder = "040000"

// Difference is how a draft differs from its parent.
type Difference struct {
	// Paths has each file that was added, changed or deleted, both names of one that was renamed, and each folder that is gone.
	Paths []string
	// Files is empty unless lines were counted.
	Files []FileChange
}

// FileChange is how much of one file changed.
type FileChange struct {
	Path, RenamedFrom string
	LineCount
}

// Differences compares each draft with its parent, in one process. If countLines is set, it also reads the files, and finds renames.
// paths limits the comparison, unless it is empty.
func (t *Trial) Differences(ctx context.Context, drafts []Draft, countLines bool, paths ...string) (map[Draft]Difference, error) {
	differences, byCommit := map[Draft]Difference{}, map[OID]Draft{}
	var commits []OID
	for _, draft := range drafts {
		commit, err := t.Commit(draft)
		if err != nil {
			return nil, err
		}
		if _, seen := byCommit[commit]; !seen {
			byCommit[commit], commits = draft, append(commits, commit)
		}
	}
	if len(commits) == 0 {
		return differences, nil
	}
	args := []string{"diff-tree", "--stdin", "--always", "-r", "-t", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none"}
	if countLines {
		args = append(args, "--numstat", "--find-renames")
	}
	out, err := t.history.git.lowMemory().feed(ctx, oidLines("", commits), slices.Concat(args, []string{"--"}, paths)...)
	if err != nil {
		return nil, err
	}
	for rest := splitOutput(out, "\x00"); len(rest) > 0; {
		draft := byCommit[OID(rest[0])]
		if differences[draft], rest, err = cutDifference(rest[1:]); err != nil {
			return nil, err
		}
	}
	if len(differences) != len(commits) { // diff-tree skips a commit that it can't read, and still succeeds
		return nil, fmt.Errorf("git compared only %d of %d commits", len(differences), len(commits))
	}
	return differences, nil
}

// cutDifference parses git's raw lines and line counts, up to the name of the next commit.
func cutDifference(output []string) (d Difference, rest []string, err error) {
	for rest = output; len(rest) > 0 && !OID(rest[0]).IsFull(); {
		if strings.HasPrefix(rest[0], ":") {
			var edit Edit
			if edit, rest, err = cutEdit(rest); err != nil {
				return d, nil, err
			}
			if edit.RenamedFrom != "" {
				d.Paths = append(d.Paths, edit.RenamedFrom)
			}
			if edit.After.Mode != modeFolder {
				d.Paths = append(d.Paths, edit.Path)
			}
			continue
		}
		fields := strings.SplitN(rest[0], "\t", 3)
		if len(fields) != 3 || (fields[2] == "" && len(rest) < 3) {
			return d, nil, fmt.Errorf("git described a change as %q", rest[0])
		}
		file := FileChange{Path: fields[2], LineCount: parseLineCount(fields[0], fields[1])}
		if rest = rest[1:]; file.Path == "" {
			file.RenamedFrom, file.Path, rest = rest[0], rest[1], rest[2:]
		}
		d.Files = append(d.Files, file)
	}
	return d, rest, nil
}

// DiffView says how to show a difference.
type DiffView struct {
	// From and To are commits or trees.
	From, To OID
	// Paths limits the difference, unless it is empty.
	Paths []string
	// Stat shows a summary in place of the patch.
	Stat bool
	// ForReading uses the user's pager, colours and diff settings. Otherwise the result is a patch for `git apply`, whatever they are.
	ForReading bool
}

// Show has git print a difference, and returns how git ended. It runs no external diff and no textconv filter.
func (t *Trial) Show(ctx context.Context, view DiffView, stdout, stderr *os.File) (runner.Exit, error) {
	g, args := t.history.git, []string{"diff-tree", "-r", "--find-renames", "--no-color"}
	if view.ForReading || t.repo.IsPartial() { // only the repository itself can fetch what it lacks
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(t.objects()) + `"`
		g = t.repo.git().with("--literal-pathspecs").withEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quoted)
	}
	if view.ForReading {
		args = []string{"diff", "--no-relative", "--submodule=short"}
	}
	switch {
	case view.Stat:
		args = append(args, "--stat", "--summary")
	case !view.ForReading:
		args = append(args, "--patch", "--binary")
	}
	args = append(args, "--no-ext-diff", "--no-textconv", string(view.From), string(view.To), "--")
	command := g.command(append(args, view.Paths...)...)
	command.Prompts, command.Timeout = true, 0 // a pager waits for its reader
	return runner.Foreground{Command: command, Stdout: stdout, Stderr: stderr}.Run(ctx)
}
