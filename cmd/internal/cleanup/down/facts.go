package down

import (
	"context"
	"errors"
	"slices"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/rescue"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// removal is one workspace on its way out.
type removal struct {
	workspace.Workspace
	options  Options
	view     *upstream.Lookup
	checkout gitops.Checkout
	// owned means that the folder is provably one that fr made.
	owned bool
	// tip is the commit of the branch that the facts are about.
	tip gitops.OID
	facts
}

func newRemoval(ctx context.Context, w workspace.Workspace, view *upstream.Lookup, options Options) (*removal, error) {
	r := &removal{Workspace: w, options: options, view: view, facts: facts{branch: w.Record.Branch, hollow: true}}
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
		r.unmounted = w.CheckMounted()
	}
	if r.owned, err = w.Worktree().IsOwned(); err != nil {
		return nil, err
	}
	r.hollow = vacant || w.Record.Pending || !r.owned
	return r, nil
}

// gather asks origin and the forge, which Force does without. It looks at the
// worktree last, or it would miss what is written while they take their time.
func (r *removal) gather(ctx context.Context) {
	if !r.hollow && !r.options.Force {
		var fetching conc.WaitGroup
		fetching.Go(func() { _, _ = r.view.DefaultBranch() })
		r.pr, r.prErr = r.view.PR(ctx, r.Record)
		fetching.Wait()
		r.checkLanded(ctx)
	}
	r.assess(ctx)
}

func (r *removal) checkLanded(ctx context.Context) {
	trunk, err := r.view.DefaultBranch()
	if errors.Is(err, upstream.ErrNoOrigin) {
		r.landed = nowhereToLand
		return
	}
	var tip gitops.OID
	if err == nil {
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
		answer, err = landed.Check(ctx, r.Project.Git, trunk.Question(tip, r.pr))
	}
	r.tip, r.trunk, r.missing, r.landingErr = tip, trunk.Name, answer.Missing, err
	switch {
	case err != nil:
		r.landed = landedUnknown
	case answer.Landed:
		r.landed = landedYes
	default:
		r.landed = landedNo
	}
}

// assess finds what would go with the worktree.
func (r *removal) assess(ctx context.Context) {
	if r.owned && !r.options.NoPreserve {
		r.loss, r.lossErr = r.findLoss(ctx, r.checkout)
	}
	if r.lossErr == nil && !r.hollow && r.checkout.GitDir != "" {
		r.checkedOut, r.lossErr = r.checkout.Branch(ctx)
	}
}

// findLoss takes a checkout without a Dir for its commits alone, and one without a GitDir for its files alone.
func (r *removal) findLoss(ctx context.Context, checkout gitops.Checkout) (rescue.Loss, error) {
	base, err := r.Project.Base(ctx)
	if err != nil {
		return rescue.Loss{}, err
	}
	private, err := r.CollectWork()
	if err != nil {
		return rescue.Loss{}, err
	}
	generated := r.Evidence().Disposable()
	disposable := func(name string) bool {
		return name == state.MarkerName || generated(name) || ignored.Unchanged(base, checkout.Dir, name)
	}
	loss, err := rescue.Assess(ctx, r.Project.Git, checkout, rescue.Options{ExtraTips: private, OnlyHistory: checkout.Dir == "", Disposable: disposable})
	if r.Record.Pending { // those files were never written
		loss.Changes = slices.DeleteFunc(loss.Changes, func(change gitops.Change) bool { return change.Kind == gitops.Deleted })
	}
	return loss, err
}
