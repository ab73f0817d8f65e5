package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// DiffRequest says what to compare a workspace with.
type DiffRequest struct {
	// Against is another workspace's branch, or any revision. If it is "", the comparison is with the start of the workspace's change.
	Against string
	// Since, unless it is 0, is a checkpoint to compare with instead.
	Since checkpoint.ID
	// Paths are as the user typed them.
	Paths []string
	// Exact reads every file, however large, so that the patch can be applied.
	Exact bool
}

// Diff is a comparison that is ready to be shown. Close it after use.
type Diff struct {
	branch, against string
	trial           *gitops.Trial
	// from is a commit, and to is a tree.
	from, to gitops.OID
	paths    []string
}

// OpenDiff takes a snapshot of a workspace, and of what it is to be compared with.
func OpenDiff(ctx context.Context, w workspace.Workspace, request DiffRequest) (*Diff, error) {
	d, err := openDiff(ctx, w, request)
	if _, explained := errors.AsType[*refusal.Error](err); err != nil && !explained {
		return nil, cmp.Or(w.CheckReady(), err) // a diff takes no lock, so the workspace may have been removed under it
	}
	return d, err
}

func openDiff(ctx context.Context, w workspace.Workspace, request DiffRequest) (_ *Diff, err error) {
	d := &Diff{branch: w.Record.Branch, against: request.Against}
	if d.paths, err = pathsIn(w, request.Paths); err != nil {
		return nil, err
	}
	if request.Since != 0 {
		since, err := checkpoint.Of(w).Compare(ctx, request.Since, request.Exact)
		d.against, d.trial, d.from, d.to = "checkpoint "+request.Since.String(), since.Trial, since.Then, since.Now
		return d, err
	}
	own, err := currentWork(ctx, w)
	if err != nil {
		return nil, err
	}
	if d.trial, err = w.Project.Git.OpenTrial(own.head); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			d.Close()
		}
	}()
	if request.Against == "" {
		var base upstream.Base
		base, err = baseOf(ctx, upstream.Of(ctx, w.Project), w, own.head)
		d.against, d.from = base.Name, base.Start
	} else {
		d.from, err = d.resolve(ctx, w, own, request)
	}
	if err != nil {
		return nil, err
	}
	d.to, err = d.snapshot(ctx, w, own, request)
	return d, err
}

// Close deletes the snapshots.
func (d *Diff) Close() { d.trial.Close() }

// pathsIn makes typed paths relative to the top of the worktree. They are meant from the current folder if that is in a checkout of the
// repository, and otherwise from the top.
func pathsIn(w workspace.Workspace, typed []string) (paths []string, err error) {
	prefix := currentFolder(w)
	for _, name := range typed {
		relative := filepath.Join(prefix, name)
		if filepath.IsAbs(name) {
			relative, _ = filepath.Rel(w.Record.Worktree, filepath.Join(safefs.RealPath(filepath.Dir(name)), filepath.Base(name)))
		}
		if name == "" || !filepath.IsLocal(relative) {
			return nil, refusal.New(refusal.BadPath, "%q is not a path in the worktree of %s", name, w.Record.Branch).
				Then("give a path inside %s", w.Record.Worktree)
		}
		paths = append(paths, relative)
	}
	return paths, nil
}

// PathFromHere returns what to type, in the current folder, for a path that is relative to the top of the worktree.
func PathFromHere(w workspace.Workspace, name string) string {
	typed, _ := filepath.Rel(currentFolder(w), name) // both are below the top
	return typed
}

func currentFolder(w workspace.Workspace) string {
	prefix, _ := safefs.Within(cmp.Or(w.Project.Git.Here.Dir, w.Project.Dir), w.Project.Dir)
	return prefix
}

// currentWork reads a workspace's work, and says if it is not what is in the worktree.
func currentWork(ctx context.Context, w workspace.Workspace) (work, error) {
	w.SyncGitOrWarn(ctx)
	tip, err := w.Project.Git.BranchTip(ctx, w.Record.Branch)
	if err != nil {
		return work{}, err
	}
	files, err := w.Files(ctx)
	if err != nil {
		return work{}, fmt.Errorf("read the worktree of %s: %w", w.Record.Branch, err)
	}
	if err := w.CheckReady(); err != nil {
		w.Project.Log.Noticef("%v, so this shows only its commits", err)
	} else if files.Operation == gitops.Rebase {
		w.Project.Log.Noticef("%s is in the middle of a rebase, so this shows its commits from before that", w.Record.Branch)
	}
	found, err := readWork(ctx, w, files, tip)
	if err == nil && found.offBranch {
		w.Project.Log.Noticef("the workspace of %s is off its branch, so this shows what is checked out there", w.Record.Branch)
	}
	return found, err
}

// resolve returns a commit for request.Against: the present state of the workspace with that branch, or else the revision.
func (d *Diff) resolve(ctx context.Context, w workspace.Workspace, own work, request DiffRequest) (gitops.OID, error) {
	other, findErr := workspace.ForBranch(w.Project, request.Against)
	if findErr == nil && other.Record.Branch != w.Record.Branch {
		theirs, err := currentWork(ctx, other)
		if err != nil {
			return "", err
		}
		tree, err := d.snapshot(ctx, other, theirs, request)
		if err != nil {
			return "", err
		}
		return d.trial.Commit(gitops.Draft{Tree: tree, Parent: theirs.head})
	} else if findErr != nil && !workspace.IsAbsent(findErr) {
		return "", findErr
	}
	commit, err := w.Project.Git.Resolve(ctx, anchor(request.Against, w.Record.Branch, own.head))
	if err != nil || commit != "" {
		return commit, err
	}
	refused := refusal.New(refusal.BadBase, "%s is not a workspace, a branch or a commit", request.Against)
	if absent, found := errors.AsType[*refusal.Error](findErr); found {
		refused.Details = absent.Details // the workspaces with similar names
	}
	return "", refused.Then("see `fr ls` and `git branch --all`")
}

// anchor makes a revision that starts at HEAD, or at the current branch, start at the workspace's, wherever the command runs.
func anchor(revision, branch string, head gitops.OID) string {
	if strings.HasPrefix(revision, "@{") && !strings.HasPrefix(revision, "@{-") {
		return branch + revision
	}
	for _, name := range []string{"HEAD", "@"} {
		if rest, found := strings.CutPrefix(revision, name); found && (rest == "" || strings.ContainsAny(rest[:1], "~^")) {
			return string(head) + rest
		}
	}
	return revision
}

func (d *Diff) snapshot(ctx context.Context, w workspace.Workspace, found work, request DiffRequest) (gitops.OID, error) {
	if request.Exact {
		return found.snapshot(ctx, d.trial, noLimits)
	}
	if names := found.tooLarge(readingLimits); len(names) > 0 {
		w.Project.Log.Noticef("too large to read, and so shown as small binary files: %s of %s", ui.ShortList(names), w.Record.Branch)
	}
	return found.snapshot(ctx, d.trial, readingLimits)
}

// Show prints the patch, or with stat a summary. forReading uses the user's pager, colours and diff settings.
func (d *Diff) Show(ctx context.Context, stat, forReading bool, stdout, stderr *os.File) (runner.Exit, error) {
	return d.trial.Show(ctx, gitops.DiffView{From: d.from, To: d.to, Paths: d.paths, Stat: stat, ForReading: forReading}, stdout, stderr)
}

// Summary lists the files of a Diff.
type Summary struct {
	Branch  string `json:"branch"`
	Against string `json:"against"`
	Change  Size   `json:"change"`
	Files   []File `json:"files"`
}

// File is how much of one file changed.
type File struct {
	Path        string `json:"path"`
	RenamedFrom string `json:"renamed_from,omitempty"`
	Added       int    `json:"added"`
	Deleted     int    `json:"deleted"`
	Binary      bool   `json:"binary"`
}

// Summary counts the lines that changed in each file.
func (d *Diff) Summary(ctx context.Context) (Summary, error) {
	draft := gitops.Draft{Tree: d.to, Parent: d.from}
	differences, err := d.trial.Differences(ctx, []gitops.Draft{draft}, true, d.paths...)
	summary := Summary{Branch: d.branch, Against: d.against, Change: sizeOf(differences[draft].Files), Files: []File{}}
	for _, f := range differences[draft].Files {
		summary.Files = append(summary.Files, File{
			Path: f.Path, RenamedFrom: f.RenamedFrom, Added: f.Added, Deleted: f.Deleted, Binary: f.Binary,
		})
	}
	return summary, err
}
