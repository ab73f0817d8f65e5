package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/gitops"
	"fr/state/safefs"
)

// headPlan is what an undo does to HEAD, the branches and an unfinished operation.
type headPlan struct {
	moves []branchMove
	// head is "" if HEAD stays as it is.
	head gitops.RefValue
	// operation replaces oldOperation.
	operation, oldOperation gitops.OperationState
	// other is the branch among moves that is not the workspace's, or "".
	other string
	// isOwn is false if the checkpoint was taken for another branch than the workspace's.
	isOwn    bool
	warnings []string
}

type branchMove struct {
	branch   string
	from, to gitops.OID
}

func (p headPlan) isEmpty() bool {
	return len(p.moves) == 0 && p.head == "" && maps.Equal(p.operation, p.oldOperation)
}

// branchFacts is what decides which branches an undo may move.
type branchFacts struct {
	// own is the workspace's branch, and mayMove another that the worktree was on when the undo began.
	own, mayMove, defaultBranch string
	tips                        map[string]gitops.OID
	// elsewhere has the branches that another checkout or workspace uses.
	elsewhere map[string]bool
	// followsRenames is false for an external checkout, whose branch changes only with an `up` of another.
	followsRenames bool
	// isForeign means that the target came from the rescue of another workspace.
	isForeign bool
}

func (u *undoer) planHead(ctx context.Context, present position) (headPlan, error) {
	p := u.w.Project
	facts := branchFacts{own: u.w.Record.Branch, mayMove: u.journal.MayMove, elsewhere: map[string]bool{}}
	facts.followsRenames, facts.isForeign = u.w.Record.Mode().OwnsWorktree(), u.target.record.Foreign
	if u.journal.Saved == 0 {
		facts.mayMove = string(present.Branch)
	}
	branches, err := p.Git.Branches(ctx)
	if err != nil {
		return headPlan{}, err
	}
	facts.tips = branches.Local
	facts.defaultBranch, _ = branches.DefaultAmong(branches.Local)
	var worktrees []gitops.Worktree
	if err := p.Store.WithGitLock(ctx, func() (err error) {
		worktrees, err = p.Git.Worktrees(ctx)
		return err
	}); err != nil {
		return headPlan{}, err
	}
	for _, worktree := range worktrees {
		if safefs.RealPath(worktree.Path) != u.checkout.Dir {
			facts.elsewhere[worktree.Branch] = true
		}
	}
	for _, branch := range []string{string(u.target.Branch), rebasedBranch(u.target.operation())} {
		if _, err := p.Store.Find(branch); branch != facts.own && !errors.Is(err, fs.ErrNotExist) {
			facts.elsewhere[branch] = true
		}
	}
	plan := decideHead(present, u.target.position, facts)
	if facts.elsewhere[facts.own] && slices.ContainsFunc(plan.moves, func(m branchMove) bool { return m.branch == facts.own }) {
		return plan, refusal.New(refusal.BranchInUse, "the undo would move %s, which another checkout is on", facts.own).
			Then("switch that checkout to another branch; `git worktree list` shows it")
	}
	// The reading leaves out a ref whose commit is gone, and that must be deleted too.
	plan.oldOperation, err = u.checkout.OperationState(ctx)
	return plan, err
}

// decideHead moves the workspace's own branch. It moves another only if the worktree is on it both in the target and at present, so that
// the checkpoint of the present has its commit. Where a branch can't be had at the target's commit, HEAD is detached there.
func decideHead(present, target position, facts branchFacts) headPlan {
	plan, branch := headPlan{operation: target.operation()}, string(target.Branch)
	// The workspace may have had another name. If that branch is still there, it was not a rename.
	then := string(target.Own)
	isOwn := then == facts.own || (facts.followsRenames && !facts.isForeign && facts.tips[then] == "")
	plan.isOwn = isOwn
	if isOwn && branch == then {
		branch = facts.own
	}
	if isOwn && target.Tip != "" && facts.tips[facts.own] != target.Tip {
		plan.moves = append(plan.moves, branchMove{branch: facts.own, from: facts.tips[facts.own], to: target.Tip})
	}
	reason := ""
	switch tip := facts.tips[branch]; {
	case branch == "":
	case facts.isForeign && !isOwn && branch == then && branch != string(present.Branch):
		reason = "was another workspace's"
	case facts.elsewhere[branch] && (branch != string(present.Branch) || tip != target.Commit):
		reason = "is in use elsewhere"
	case tip == target.Commit, isOwn && branch == facts.own:
	case branch == facts.mayMove && branch != facts.defaultBranch && target.Commit != "":
		plan.other, plan.moves = branch, append(plan.moves, branchMove{branch: branch, from: tip, to: target.Commit})
	case tip == "":
		reason = "has been deleted"
	default:
		reason = "has moved since"
	}
	head := gitops.SymbolicTo(gitops.LocalRef(branch))
	if branch == "" || reason != "" {
		head = gitops.RefValue(target.Commit)
	}
	if reason != "" {
		plan.warnings = append(plan.warnings, fmt.Sprintf("the checkpoint was on the branch %s, which %s; that stays as it is, "+
			"and HEAD is detached at %s", branch, reason, cmp.Or(target.Commit, present.Commit).Short()))
		head = cmp.Or(head, gitops.RefValue(present.Commit))
	}
	if head != present.head() {
		plan.head = head
	}
	// Git moves this branch at the end of a rebase, and back to orig-head if that is aborted.
	for _, name := range rebasedBranchFiles {
		rebased, reason := rebasedBranch(gitops.OperationState{name: plan.operation[name]}), ""
		start := gitops.OID(strings.TrimSpace(plan.operation[path.Join(path.Dir(name), "orig-head")]))
		switch {
		case rebased == "":
		case isOwn && rebased == then:
			plan.operation[name] = gitops.LocalRef(facts.own) + "\n"
		case facts.elsewhere[rebased]:
			reason = "is in use elsewhere"
		case facts.tips[rebased] != start:
			reason = "has changed since"
		case rebased == facts.defaultBranch && rebased != rebasedBranch(present.operation()):
			reason = "is the default branch"
		}
		if reason != "" {
			plan.operation[name] = "detached HEAD\n"
			plan.warnings = append(plan.warnings, fmt.Sprintf("the checkpoint was rebasing the branch %s, which %s; that stays as it is, "+
				"and the rebase goes on with a detached HEAD", rebased, reason))
		}
	}
	return plan
}

func (p position) head() gitops.RefValue {
	if p.Branch == "" {
		return gitops.RefValue(p.Commit)
	}
	return gitops.SymbolicTo(gitops.LocalRef(string(p.Branch)))
}

var rebasedBranchFiles = []string{"rebase-merge/head-name", "rebase-apply/head-name"}

// rebasedBranch returns the branch that an operation rebases, or "".
func rebasedBranch(operation gitops.OperationState) string {
	for _, name := range rebasedBranchFiles {
		if branch, found := strings.CutPrefix(strings.TrimSpace(operation[name]), gitops.LocalRef("")); found {
			return branch
		}
	}
	return ""
}

// reportOperation says which unfinished operation the undo has ended, and which it has reopened.
func (u *undoer) reportOperation(plan headPlan) {
	if maps.Equal(plan.operation, plan.oldOperation) {
		return
	}
	if ended := plan.oldOperation.Operation(); ended != gitops.NoOperation {
		u.w.Project.Log.Noticef("ended the unfinished %s, which checkpoint %s keeps", ended, u.result.Saved)
	}
	if reopened := plan.operation.Operation(); reopened != gitops.NoOperation {
		u.w.Project.Log.Noticef("reopened the checkpoint's unfinished %s; `git status` says how to go on", reopened)
	}
}

func (u *undoer) writeHead(ctx context.Context, plan headPlan) error {
	reason := workspace.UndoAction + ": back to checkpoint " + u.target.record.ID.String()
	for _, move := range plan.moves {
		if err := u.w.Project.Git.ReplaceTip(ctx, move.branch, move.from, move.to, reason); err != nil {
			tip, tipErr := u.w.Project.Git.BranchTip(ctx, move.branch)
			return errors.Join(err, changedIf(tipErr == nil && tip != move.from))
		}
	}
	if err := u.checkout.SetOperationState(ctx, plan.oldOperation, plan.operation, reason); err != nil || plan.head == "" {
		return err
	}
	return u.checkout.SetOwnRef(ctx, "HEAD", plan.head, reason)
}
