package down

import (
	"context"
	"errors"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/session"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state/safefs"
)

// removal holds the state of one workspace's removal, or of its preview.
type removal struct {
	workspace.Workspace
	options  Options
	lookup   *upstream.Lookup
	checkout gitops.Checkout
	// owned means that fr can prove that it created the folder.
	owned bool
	// containersGone means that the removal is past the point at which it can be refused.
	containersGone bool
	// endedJobs means that the removal has passed its first check, and has ended jobs.
	endedJobs bool
	// swept means that this is gc's preview, for which the branches that it has just listed will do.
	swept bool
	// tip is the branch's commit when checkLanded last ran.
	tip gitops.OID
	facts
}

func newRemoval(ctx context.Context, w workspace.Workspace, lookup *upstream.Lookup, options Options) (*removal, error) {
	r := &removal{Workspace: w, options: options, lookup: lookup, facts: facts{branch: w.Record.Branch, noCheckout: true}}
	if !w.Record.Mode().OwnsWorktree() {
		return r, nil
	}
	err := w.CheckOwner()
	if err != nil {
		return nil, err
	}
	if r.checkout, err = w.Project.Checkout(ctx, w.Record); err != nil {
		return nil, err
	}
	vacant, err := safefs.IsVacant(w.Record.Worktree)
	if err != nil {
		return nil, err
	}
	if vacant {
		r.mountErr = w.CheckMounted()
	}
	if r.owned, err = w.Worktree().IsOwned(); err != nil {
		return nil, err
	}
	if r.obstacles, err = w.Worktree().Obstacles(); err != nil {
		return nil, err
	}
	r.noCheckout, r.mayBecomeReadable = vacant || w.Record.Pending || !r.owned, w.Record.Mode().HasContainer()
	return r, nil
}

// gather collects the facts. It asks origin and the forge first, unless Force is set. It inspects the worktree last, so
// that it does not miss files that are written during those slow calls.
func (r *removal) gather(ctx context.Context) {
	r.commands, r.commandsErr = r.Commands(ctx)
	r.agents = session.Launched(r.Runtime())
	if len(r.obstacles) > 0 { // what is in the folder may be someone else's, and of any size
		r.noCheckout = true
		return
	}
	sync := r.SyncGit
	if r.options.Unattended {
		sync = r.SyncGitQuietly
	}
	_ = sync(ctx) // inspectWorktree reports a failure
	if !r.noCheckout && !r.options.Force {
		var fetching conc.WaitGroup
		fetching.Go(func() { _, _ = r.lookup.DefaultBranch() }) // the lookup keeps the result for checkLanded
		r.pr, r.prErr = r.lookup.PR(ctx, r.Record)
		fetching.Wait()
		r.checkLanded(ctx)
		r.checkOnlyPR(ctx)
	}
	r.inspectWorktree(ctx)
}

// checkLanded finds out whether the branch has landed. If the branch has not moved since the last call, it keeps that
// call's answer.
func (r *removal) checkLanded(ctx context.Context) {
	defaultBranch, err := r.lookup.DefaultBranch()
	if errors.Is(err, upstream.ErrNoOrigin) {
		r.landed = landedNoOrigin
		return
	}
	var tip gitops.OID
	if err == nil && r.swept {
		var known gitops.Branches
		known, err = r.lookup.Branches()
		tip = known.Local[r.branch]
	} else if err == nil {
		tip, err = r.Project.Git.BranchTip(ctx, r.branch)
	}
	if err == nil && tip == "" {
		err = errors.New("the branch no longer exists")
	}
	if err == nil && tip == r.tip {
		return
	}
	var answer landed.Answer
	if err == nil {
		answer, err = landed.Check(ctx, r.Project, defaultBranch.Question(tip, r.pr))
	}
	r.tip, r.defaultBranch, r.missing, r.landedErr = tip, defaultBranch.String(), answer.Missing, err
	switch {
	case err != nil:
		r.landed = landedUnknown
	case answer.Landed:
		r.landed = landedYes
	default:
		r.landed = landedNo
	}
}

// checkOnlyPR finds out whether the workspace was made to check out a PR, and has no commits besides those of that PR.
func (r *removal) checkOnlyPR(ctx context.Context) {
	if r.Record.PR == 0 {
		return
	}
	tip, err := r.Project.Git.BranchTip(ctx, r.branch)
	// After a `git pull`, the branch is at a later head than the recorded one.
	pulled := r.pr != nil && string(tip) == r.pr.Head && !r.madeCommits(ctx)
	r.onlyPR = err == nil && tip != "" && (string(tip) == r.Record.BaseSHA || pulled)
	if r.onlyPR && !r.options.Unattended {
		r.prErr = nil
	}
}

// madeCommits reports whether commits were made on the branch, or that is unknown.
func (r *removal) madeCommits(ctx context.Context) bool {
	own, err := landed.HasOwnWork(ctx, r.Project, r.branch, gitops.OID(r.Record.BaseSHA), landed.Question{Tip: gitops.OID(r.pr.Head)})
	return own || err != nil
}

// inspectWorktree finds what would be lost with the worktree, and which branch it has checked out.
func (r *removal) inspectWorktree(ctx context.Context) {
	if r.owned && !r.options.NoPreserve {
		r.loss, r.lossErr = r.findLoss(ctx, r.checkout)
		r.wouldLoseLarge = !r.loss.CanKeepLarge(r.Project.Home)
	} else if r.owned {
		unsaved, _ := r.Assess(ctx, r.checkout, rescue.Options{}) // this is the way out for a worktree that can't be read
		r.loss.Obstacles = unsaved.Obstacles
	}
	if r.lossErr == nil && !r.noCheckout && r.checkout.GitDir != "" {
		r.checkedOut = r.branch
		if !r.checkout.IsOn(r.branch) {
			r.checkedOut, r.lossErr = r.checkout.Branch(ctx)
		}
	}
}

// findLoss finds what would be lost with a checkout. If checkout has no Dir, it looks only for commits; if it has no
// GitDir, it looks only for files.
func (r *removal) findLoss(ctx context.Context, checkout gitops.Checkout) (rescue.Loss, error) {
	private, err := r.CollectWork(ctx, r.containersGone)
	if err != nil {
		return rescue.Loss{}, err
	}
	return r.Assess(ctx, checkout, rescue.Options{Private: private, OnlyHistory: checkout.Dir == ""})
}
