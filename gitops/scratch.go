package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/runner"
)

// Scratch is a temporary worktree in which git rebases and merges, away from anyone's files. Its HEAD is detached, so it moves no branch,
// and git does not list it. It checks out only .gitattributes files and conflicts. The objects that it writes are the repository's.
type Scratch struct {
	git    git
	gitDir string
}

// scratchSettings override those of the user's settings that would change a result, or act outside the Scratch.
var scratchSettings = []string{
	"core.sparseCheckout=true", "core.sparseCheckoutCone=false", "index.sparse=false", "core.splitIndex=false", "core.ignoreStat=false",
	"gc.auto=0", "maintenance.auto=false", "rerere.enabled=false", "submodule.recurse=false", "commit.gpgSign=false",
	"commit.cleanup=verbatim", "pull.twohead=ort", "merge.renames=true", "merge.directoryRenames=conflict", "merge.renormalize=false",
	"merge.autoStash=false", "merge.verifySignatures=false", "merge.log=false", "rebase.autoSquash=false", "rebase.autoStash=false",
	"rebase.updateRefs=false", "rebase.rebaseMerges=false", "rebase.forkPoint=false",
}

// NewScratch makes a Scratch in dir, which must be an empty folder in the common git folder, so that the operator's includeIf rules match.
// Merge drivers start in driverDir, and filters in the base checkout, so a relative path never names a file of the commits.
func (r *Repo) NewScratch(ctx context.Context, dir, driverDir string, at OID) (*Scratch, error) {
	if err := r.checkObjectPaths(); err != nil {
		return nil, err
	}
	c, err := r.Harden(ctx, Checkout{Dir: filepath.Join(dir, "files"), GitDir: filepath.Join(dir, "git")})
	if err != nil {
		return nil, err
	}
	err = errors.Join(os.Mkdir(c.Dir, 0o700), os.MkdirAll(filepath.Join(c.GitDir, "info"), 0o700), os.Mkdir(c.GitDir+"/reftable", 0o700),
		writeFiles(c.GitDir, map[string]string{"HEAD": string(at) + "\n", "commondir": r.CommonDir, sparsePatterns: ".gitattributes\n"}))
	if err != nil {
		return nil, fmt.Errorf("create a temporary worktree: %w", err)
	}
	s := &Scratch{git: c.git().withEnv("GIT_LFS_SKIP_SMUDGE=1"), gitDir: c.GitDir}
	for _, setting := range scratchSettings {
		s.git = s.git.with("-c", setting)
	}
	settings, err := r.Settings(ctx)
	for i, setting := range settings {
		if strings.HasPrefix(setting.Key, "merge.") && strings.HasSuffix(setting.Key, ".driver") {
			variable, command := fmt.Sprintf("FR_DRIVER_%d", i), relocatedDriver(setting.Value, driverDir)
			s.git = s.git.with("--config-env=" + setting.Key + "=" + variable).withEnv(variable + "=" + command)
		}
	}
	return s, err
}

// relocatedDriver returns a merge driver's command so that it starts in dir. Git names the three versions by relative paths.
func relocatedDriver(command, dir string) string {
	enter := "fr_files=$PWD; unset " + strings.Join(locationVariables, " ") + "; cd " + runner.Quote(dir) + " || exit; "
	replacements := []string{"%%", "%%"}
	for _, version := range []string{"%O", "%A", "%B"} {
		for _, quote := range []string{`"`, "'", ""} {
			replacements = append(replacements, quote+version+quote, `"$fr_files"/`+version)
		}
	}
	return strings.ReplaceAll(enter, "%", "%%") + strings.NewReplacer(replacements...).Replace(command)
}

// Stop is a rebase or merge that has stopped at a conflict.
type Stop struct {
	Operation Operation
	// Paths are the files that conflict.
	Paths []string
	// Head is the commit that is checked out, and Incoming is the one that could not be picked or merged.
	Head, Incoming OID

	// tree has the files with their conflict markers, stages has their entries in the index, and state has git's files for the operation.
	tree   OID
	stages string
	state  map[string]string
}

// Rebase copies the commits of tip that are in neither onto nor any of inherited to the top of onto, and returns the last copy. At a
// conflict it returns a Stop instead.
func (s *Scratch) Rebase(ctx context.Context, tip, onto OID, inherited []OID) (OID, *Stop, error) {
	upstream, err := s.begin(ctx, tip, onto, inherited)
	if err != nil {
		return "", nil, err
	}
	if err := s.git.do(ctx, "rebase", "--merge", "--onto", string(onto), string(upstream)); err != nil {
		stop, err := s.readStop(ctx, Rebase, err)
		return "", stop, err
	}
	result, err := s.git.resolve(ctx, "HEAD")
	return result, nil, err
}

// Merge returns a commit that merges other into tip, or a Stop. It counts the inherited commits as part of other's history, as they were
// before an amend or a squash.
func (s *Scratch) Merge(ctx context.Context, tip, other OID, inherited []OID, message string) (OID, *Stop, error) {
	incoming, err := s.begin(ctx, tip, other, inherited)
	if err != nil {
		return "", nil, err
	}
	if err := s.git.do(ctx, "merge", "--no-ff", "--no-commit", "--message", message, string(incoming)); err != nil {
		stop, err := s.readStop(ctx, Merge, err)
		if stop != nil {
			stop.Incoming = other
		}
		return "", stop, err
	}
	tree, err := s.git.line(ctx, "write-tree")
	if err != nil {
		return "", nil, err
	}
	result, err := s.git.line(ctx, "commit-tree", "-m", message, "-p", string(tip), "-p", string(other), tree)
	return OID(result), nil, err
}

// begin checks out tip, and returns a commit that has the tree of other, and both other and inherited in its history.
func (s *Scratch) begin(ctx context.Context, tip, other OID, inherited []OID) (OID, error) {
	if err := s.checkOut(ctx, tip); err != nil {
		return "", err
	}
	extra, err := s.git.feed(ctx, oidLines("", inherited)+oidLines("^", []OID{other}), "rev-list", "--max-count=1", "--stdin")
	if err != nil || extra == "" {
		return other, err
	}
	return s.git.helperCommit(ctx, "fr sync", other, append([]OID{other}, inherited...)...)
}

func (s *Scratch) checkOut(ctx context.Context, commit OID) error {
	if err := s.git.do(ctx, "update-ref", "--no-deref", "HEAD", string(commit)); err != nil {
		return err
	}
	return s.git.do(ctx, "read-tree", "--reset", "-u", "HEAD")
}

// helperCommit makes a commit that is never published, with the tree of treeish.
func (g git) helperCommit(ctx context.Context, message string, treeish OID, parents ...OID) (OID, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	g = g.withEnv("GIT_AUTHOR_NAME=fr", "GIT_AUTHOR_EMAIL=fr@localhost", "GIT_COMMITTER_NAME=fr", "GIT_COMMITTER_EMAIL=fr@localhost")
	id, err := g.line(ctx, append(args, string(treeish)+"^{tree}")...)
	return OID(id), err
}

// readStop describes the conflict at which an operation failed. If there is none, it returns that failure.
func (s *Scratch) readStop(ctx context.Context, operation Operation, failure error) (*Stop, error) {
	if !runner.Exited(failure, 1) {
		return nil, failure
	}
	stages, err := s.git.run(ctx, "ls-files", "-z", "--unmerged")
	if err != nil || stages == "" {
		return nil, failure
	}
	stop := &Stop{Operation: operation, stages: stages, state: map[string]string{}}
	for _, stage := range splitOutput(stages, "\x00") {
		_, name, _ := strings.Cut(stage, "\t")
		stop.Paths = append(stop.Paths, name)
	}
	stop.Paths = slices.Compact(stop.Paths)
	incoming := map[Operation]string{Rebase: "REBASE_HEAD", Merge: "MERGE_HEAD"}[operation]
	out, err := s.git.run(ctx, "rev-parse", "HEAD", incoming, "AUTO_MERGE")
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	ids := parseOIDs(out)
	stop.Head, stop.Incoming, stop.tree = ids[0], ids[1], ids[2]
	names := []string{"MERGE_MSG"}
	entries, err := os.ReadDir(filepath.Join(s.gitDir, rebaseFolder))
	if err != nil && operation == Rebase {
		return nil, err
	}
	for _, entry := range entries {
		names = append(names, rebaseFolder+"/"+entry.Name())
	}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(s.gitDir, name))
		if err != nil {
			return nil, errors.Join(failure, err)
		}
		stop.state[name] = string(content)
	}
	return stop, nil
}

// Carry returns the work as it would be on top of another commit, or else the paths at which it conflicts with that commit.
func (s *Scratch) Carry(ctx context.Context, work Work, onto OID) (moved Work, conflicts []string, err error) {
	moved = Work{Head: onto}
	if moved.HeadTree, err = s.git.resolve(ctx, string(onto)+"^{tree}"); err != nil {
		return Work{}, nil, err
	}
	if moved.Index, conflicts, err = s.mergeTrees(ctx, work.HeadTree, moved.HeadTree, work.Index); err != nil {
		return Work{}, nil, err
	}
	files, unstaged, err := s.mergeTrees(ctx, work.Index, moved.Index, work.Files)
	moved.Files = files
	return moved, slices.Compact(slices.Sorted(slices.Values(append(conflicts, unstaged...)))), err
}

// mergeTrees merges three trees. Before git 2.40, merge-tree takes its base only from the history of two commits.
func (s *Scratch) mergeTrees(ctx context.Context, base, ours, theirs OID) (_ OID, conflicts []string, err error) {
	if theirs == base {
		return ours, nil, nil
	}
	if base, err = s.git.helperCommit(ctx, "base", base); err != nil {
		return "", nil, err
	}
	if ours, err = s.git.helperCommit(ctx, "ours", ours, base); err != nil {
		return "", nil, err
	}
	if theirs, err = s.git.helperCommit(ctx, "theirs", theirs, base); err != nil {
		return "", nil, err
	}
	return (&History{git: s.git}).MergeTrees(ctx, ours, theirs)
}

// EditsInMerge returns the paths at which a merge commit differs from what git makes of its parents. A rebase drops such changes.
func (s *Scratch) EditsInMerge(ctx context.Context, merge Commit) ([]string, error) {
	automatic := merge.Parents[0]
	for _, parent := range merge.Parents[1:] {
		tree, _, err := (&History{git: s.git}).MergeTrees(ctx, automatic, parent)
		if err != nil {
			return nil, err
		}
		if automatic, err = s.git.helperCommit(ctx, "merge", tree, automatic, parent); err != nil {
			return nil, err
		}
	}
	edits, err := s.git.edits(ctx, automatic, merge.ID)
	return editedPaths(edits), err
}

// edits compares two trees or commits.
func (g git) edits(ctx context.Context, from, to OID) (edits []Edit, err error) {
	if from == to {
		return nil, nil
	}
	out, err := g.run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none",
		string(from), string(to))
	for rest := splitOutput(out, "\x00"); err == nil && len(rest) > 0; {
		var edit Edit
		edit, rest, err = cutEdit(rest)
		edits = append(edits, edit)
	}
	return edits, err
}

func editedPaths(edits []Edit) []string {
	paths := make([]string, len(edits))
	for i, edit := range edits {
		paths[i] = edit.Path
	}
	return paths
}
