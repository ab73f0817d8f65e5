// Package recovery runs a command on an exact copy of a checkout, called the source, and then merges, keeps or discards
// what the command changed.
//
// A recovery consists of a record in the fr home, a detached worktree, and private refs. The refs hold the raw bytes of
// two snapshots: the baseline, which is the source at the start, and the result. Every command that works on a recovery
// first finishes any work that a killed command left undone.
package recovery

import (
	"cmp"
	"path/filepath"
	"time"

	"fr/cmd/internal/worktree/running"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Lifetime is how long a closed recovery is kept.
const Lifetime = 30 * 24 * time.Hour

// State is the stage that a recovery has reached.
type State string

// A recovery is open in the first three states, and closed in the others.
const (
	Active    State = "active"
	Ready     State = "ready"
	Failed    State = "failed"
	Merged    State = "merged"
	Kept      State = "kept"
	Discarded State = "discarded"
)

// Closed reports whether the user has decided on the result.
func (s State) Closed() bool { return s == Merged || s == Kept || s == Discarded }

// pendingStep is work that has begun on a recovery. It is recorded first, so that the next command can finish it after a kill.
type pendingStep string

const (
	nothingPending pendingStep = ""
	// settingUp means that no command has run yet, so the whole recovery can be deleted.
	settingUp pendingStep = "setup"
	// recreating means that the worktree is being written from the stored result.
	recreating pendingStep = "revival"
	// creatingBranch means that Keep may or may not have created its branch.
	creatingBranch pendingStep = "branch"
	// rescuing means that the recovery is closed and its worktree is still intact.
	rescuing pendingStep = "rescue"
	// removing means that the rescue is done, so the worktree can be deleted.
	removing pendingStep = "removal"
)

// Summary is what a listing shows of a recovery.
type Summary struct {
	ID       string `json:"id"`
	State    State  `json:"state"`
	Source   string `json:"source"`
	Worktree string `json:"worktree"`
	// Base is the source's HEAD at the start. It is empty on a branch without commits.
	Base    gitops.OID `json:"base"`
	Command []string   `json:"command"`
	// ExitCode is nil while the command runs, and stays nil if fr is killed during the run.
	ExitCode  *int      `json:"exit_code"`
	CreatedAt time.Time `json:"created_at"`
	Profile   string    `json:"profile,omitempty"`
	// Branch is the branch that Keep created for the result.
	Branch string `json:"branch,omitempty"`
	// Unchanged means that the last stored result has no changed file and no commit, so there is nothing to decide.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Record is what fr stores about one recovery.
type Record struct {
	Summary      `json:"summary"`
	GitCommonDir string `json:"git_common_dir"`
	SourceGitDir string `json:"source_git_dir"`
	// TrustedAs is the path under which the repository is trusted.
	TrustedAs string `json:"trusted_as"`

	// Baseline and Result are commits of the files' raw bytes. Result is either Baseline or a child of it.
	Baseline gitops.OID `json:"baseline"`
	Result   gitops.OID `json:"result"`
	// Head is the worktree's HEAD at the time Result was stored.
	Head gitops.OID `json:"head"`
	// Placeholder is an empty commit. The worktree is added at it when the source has no commits.
	Placeholder gitops.OID `json:"placeholder,omitempty"`
	BranchTip   gitops.OID `json:"branch_tip,omitempty"`

	ClosedAt time.Time `json:"closed_at,omitzero"`
	// Rescue is the id of the rescue that saved the worktree's files and commits that were not in the result.
	Rescue  string      `json:"rescue,omitempty"`
	Pending pendingStep `json:"chore,omitempty"`

	// movedFrom is the stored path of the worktree, if the fr home has been moved since and a link left in its place.
	movedFrom string
}

// WorktreeID names the recovery's worktree in Docker labels and in fr's cache.
func (r Record) WorktreeID() string { return state.WorktreeID(cmp.Or(r.movedFrom, r.Worktree)) }

func (r Record) isOpen() bool { return !r.State.Closed() && r.Pending != settingUp }

// idleState is the state of an open recovery in which no command runs.
func (r Record) idleState() State {
	if r.ExitCode != nil && *r.ExitCode == 0 {
		return Ready
	}
	return Failed
}

// refName is the last part of one of a recovery's private refs.
type refName string

const (
	baselineRef    refName = "baseline"
	resultRef      refName = "result"
	headRef        refName = "head"
	placeholderRef refName = "placeholder"
)

func (r Record) ref(name refName) string { return "refs/fr/recovery/" + r.ID + "/" + string(name) }

// recordFolder holds one recovery's record, locks and journal. No container can reach it.
type recordFolder string

func recordsFolder(home state.Home) string { return filepath.Join(home.Cache, "recoveries") }

func worktreesFolder(home state.Home) string {
	return safefs.RealPath(filepath.Join(home.Cache, "recovery-worktrees"))
}

func recordFolderOf(home state.Home, id string) recordFolder {
	return recordFolder(filepath.Join(recordsFolder(home), id))
}

func (f recordFolder) record() string      { return filepath.Join(string(f), "recovery.json") }
func (f recordFolder) sourceIndex() string { return filepath.Join(string(f), "source-index") }
func (f recordFolder) permissions() string { return filepath.Join(string(f), "permissions.json") }
func (f recordFolder) included() string    { return filepath.Join(string(f), "included.json") }
func (f recordFolder) journal() string     { return filepath.Join(string(f), "merge") }

func (f recordFolder) commands() running.Notes {
	return running.Notes(filepath.Join(string(f), "commands"))
}

// changeLock is held by the fr command that is working on the recovery. runLock is held for as long as the user's
// command runs. A process must hold changeLock before it tries runLock.
func (f recordFolder) changeLock() string { return filepath.Join(string(f), "change.lock") }
func (f recordFolder) runLock() string    { return filepath.Join(string(f), "run.lock") }
