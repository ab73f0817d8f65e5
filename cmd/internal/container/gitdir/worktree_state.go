package gitdir

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/gitops"
	"fr/state"
)

const worktreeConfig = "config.worktree"

// The parts of a worktree's git folder that are carried, besides the index. Each is a file or a folder, and is carried whole.
var (
	// ownRefs are refs, which the host may keep in a reftable. HEAD comes last, so that it moves after the operation that explains it.
	ownRefs = []string{
		"ORIG_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "AUTO_MERGE", "MERGE_AUTOSTASH", "BISECT_HEAD",
		"BISECT_EXPECTED_REV", "refs/bisect", "refs/rewritten", "refs/worktree", "HEAD",
	}
	ownFiles = []string{
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "SQUASH_MSG", "rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG", "BISECT_START",
		"BISECT_TERMS", "BISECT_NAMES", "BISECT_ANCESTORS_OK", "BISECT_FIRST_PARENT", "info/sparse-checkout", worktreeConfig,
	}
	allParts = slices.Concat(ownFiles, ownRefs)
	// folderParts are those that take more than one write.
	folderParts = []string{"rebase-merge", "rebase-apply", "sequencer", "refs/bisect", "refs/rewritten", "refs/worktree"}
)

// worktreeState is a worktree's HEAD, the operation under way in it, and its sparse checkout. It maps the name of each file to its content,
// and the name of each ref to its value.
type worktreeState map[string]string

func (s worktreeState) head() gitops.RefValue { return gitops.RefValue(s["HEAD"]) }

func (s worktreeState) isRebasing() bool {
	return s["rebase-merge/head-name"]+s["rebase-apply/head-name"] != ""
}

// part returns the files of one of ownRefs or ownFiles.
func (s worktreeState) part(name string) worktreeState {
	part := worktreeState{}
	for file, content := range s {
		if file == name || strings.HasPrefix(file, name+"/") {
			part[file] = content
		}
	}
	return part
}

// objects returns the words that may name objects. A to-do list names a commit, perhaps abbreviated, at the start of a line or after a
// command.
func (s worktreeState) objects() (names []gitops.OID) {
	const shortest = 7
	for name, content := range s {
		for line := range strings.Lines(content) {
			words := strings.Fields(line)
			for _, word := range words[:min(len(words), 3)] {
				if len(word) >= shortest && strings.Trim(word, "0123456789abcdef") == "" && path.Base(name) != "patch" {
					names = append(names, gitops.OID(word))
				}
			}
		}
	}
	return names
}

func (s worktreeState) digest(name string) string {
	part, text := s.part(name), ""
	if len(part) == 0 {
		return ""
	}
	for _, file := range slices.Sorted(maps.Keys(part)) {
		text += file + "\x00" + state.Digest(part[file])
	}
	return state.Digest(text)
}

// readState reads the state in the folder dir. It leaves out a ref that is malformed.
func readState(from fs.FS, dir string) (worktreeState, error) {
	found := worktreeState{}
	for _, part := range allParts {
		files, err := readFiles(from, dir, part)
		if err != nil {
			return nil, err
		}
		for name, content := range files {
			value := gitops.ParseRefValue(content)
			switch {
			case (name == part) == slices.Contains(folderParts, part): // as a file, refs/bisect would be a ref that all worktrees share
			case !slices.Contains(ownRefs, part):
				found[name] = content
			case name == "HEAD" && strings.HasPrefix(value.Target(), headsPrefix),
				value.ID() != "" && (name == part || gitops.IsRefName(name)):
				found[name] = string(value)
			}
		}
	}
	return found, nil
}

func (r *run) readHostState(ctx context.Context) (worktreeState, error) {
	found, err := readState(r.host, ".")
	if err != nil || !exists(r.realPath("reftable")) {
		return found, err
	}
	values, err := r.checkout.ReftableRefs(ctx, ownRefs...)
	for name, value := range values {
		found[name] = string(value)
	}
	return found, err
}

// hostSwitched reports whether the host's HEAD has changed since it was last carried.
func (r *run) hostSwitched() bool { return r.hostState.digest("HEAD") != r.ledger.Seen["HEAD"].Host }

// hostCommit returns the commit that the host has checked out in the worktree, or "".
func (r *run) hostCommit() gitops.OID {
	head := r.hostState.head()
	return cmp.Or(head.ID(), r.hostRefs.Values[head.Target()].ID())
}

// insideCommit returns the commit that the container has checked out, or "".
func (r *run) insideCommit() gitops.OID {
	head := r.insideState.head()
	return cmp.Or(head.ID(), r.insideRefs.values[head.Target()].ID())
}
