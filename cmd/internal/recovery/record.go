// Package recovery runs a command on an exact copy of a checkout, and then
// merges, keeps or discards what it did.
//
// A recovery is a record in fr's home, a detached worktree, and private refs
// that hold the raw bytes of the checkout at the start and of the result. Each
// command that works on one first finishes whatever a killed command left.
package recovery

import (
	"path/filepath"
	"time"

	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Lifetime is how long a closed recovery is kept.
const Lifetime = 30 * 24 * time.Hour

// State is how far a recovery has come.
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

// chore is work that was begun on a recovery, for the next command to finish.
type chore string

const (
	noChore chore = ""
	// settingUp has run no command yet, so all of it can go.
	settingUp chore = "setup"
	// reviving has a worktree that is being written from the result.
	reviving chore = "revival"
	// branching may or may not have made its branch.
	branching chore = "branch"
	// rescuing is closed, and its worktree is still whole.
	rescuing chore = "rescue"
	// removing has nothing left in its worktree that is not saved.
	removing chore = "removal"
)

// Summary is what a listing shows of a recovery.
type Summary struct {
	ID       string `json:"id"`
	State    State  `json:"state"`
	Source   string `json:"source"`
	Worktree string `json:"worktree"`
	// Base is the source's HEAD at the start; none on a branch without commits.
	Base    gitops.OID `json:"base"`
	Command []string   `json:"command"`
	// ExitCode is nil while the command runs, and when fr was killed meanwhile.
	ExitCode  *int      `json:"exit_code"`
	CreatedAt time.Time `json:"created_at"`
	Profile   string    `json:"profile,omitempty"`
	// Branch holds a result that was kept.
	Branch string `json:"branch,omitempty"`
}

// Record is fr's memory of one recovery.
type Record struct {
	Summary      `json:"summary"`
	GitCommonDir string `json:"git_common_dir"`
	SourceGitDir string `json:"source_git_dir"`
	// TrustedAs is the path under which the repository is trusted.
	TrustedAs string `json:"trusted_as"`

	// Baseline and Result are commits of raw bytes. Result is Baseline or its child.
	Baseline gitops.OID `json:"baseline"`
	Result   gitops.OID `json:"result"`
	// Head is the worktree's HEAD when Result was taken.
	Head gitops.OID `json:"head"`
	// Placeholder is the empty commit that stands in for a HEAD without commits.
	Placeholder gitops.OID `json:"placeholder,omitempty"`
	BranchTip   gitops.OID `json:"branch_tip,omitempty"`

	ClosedAt time.Time `json:"closed_at,omitzero"`
	// Rescue holds what the worktree had beyond the result when it was removed.
	Rescue string `json:"rescue,omitempty"`
	Chore  chore  `json:"chore,omitempty"`
}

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

// folder is where the files of one recovery are, out of any container's reach.
type folder string

func recordsIn(home state.Home) string { return filepath.Join(home.Cache, "recoveries") }

func worktreesIn(home state.Home) string {
	return safefs.RealPath(filepath.Join(home.Cache, "recovery-worktrees"))
}

func folderOf(home state.Home, id string) folder { return folder(filepath.Join(recordsIn(home), id)) }

func (f folder) record() string      { return filepath.Join(string(f), "recovery.json") }
func (f folder) sourceIndex() string { return filepath.Join(string(f), "source-index") }
func (f folder) permissions() string { return filepath.Join(string(f), "permissions.json") }
func (f folder) journal() string     { return filepath.Join(string(f), "merge") }

// changeLock is held by whichever command works on the recovery, and runLock
// for as long as the user's command runs. Only a holder of the first tries the second.
func (f folder) changeLock() string { return filepath.Join(string(f), "change.lock") }
func (f folder) runLock() string    { return filepath.Join(string(f), "run.lock") }
