package upstream

import (
	"context"
	"slices"

	"fr/gitops"
	"fr/state"
)

// Base is the branch that a workspace's change is measured against, and that its PR goes into.
type Base struct {
	// Name is how the user would name it to git, such as origin/main. Branch is its name on the forge, such as main.
	Name, Branch string
	Tip          gitops.OID
	// Start is the commit after which the workspace's own change begins. It is "" if the two share no history.
	Start gitops.OID
	// Inherited are the newest commits of the branch that are not its own: Start, and more if it has merged several bases.
	Inherited []gitops.OID
	// Stacked is set if the base is a parent branch, and not the default branch. Below are then that parent's own parents.
	Stacked bool
	Below   []string
	// Left are the parents that are no longer the base, the nearest first.
	Left []FormerParent

	parentLasts, parentOnUpstream bool
	// leftTips are the last commits of those in Left, as far as they are known.
	leftTips []gitops.OID
}

// FormerParent is a parent branch that has landed, or else was deleted.
type FormerParent struct {
	Branch string
	Landed bool
}

// Base returns the base of a workspace's branch, as last fetched: its nearest parent that has not landed, or else the default branch. It
// asks neither origin nor the forge. Its Tip is "" if there is no base.
func (l *Lookup) Base(ctx context.Context, record state.Record) (Base, error) {
	return l.base(ctx, record, false)
}

// ConfirmedBase is like Base, but also asks the forge whether a parent was merged. The Lookup must be for the parents' branches.
func (l *Lookup) ConfirmedBase(ctx context.Context, record state.Record) (Base, error) {
	return l.base(ctx, record, true)
}

func (l *Lookup) base(ctx context.Context, record state.Record, asksForge bool) (Base, error) {
	known, err := l.branches()
	if err != nil {
		return Base{}, err
	}
	base, err := l.DefaultBase(ctx)
	if err != nil {
		return Base{}, err
	}
	tip := known.Local[record.Branch]
	if record.Parent == "" && record.ParentSHA == "" {
		if tip != "" && base.Tip != "" {
			base.Start, err = l.project.Git.ForkPoint(ctx, tip, base.Tip)
		}
		if base.Start != "" {
			base.Inherited = []gitops.OID{base.Start}
		}
		return base, err
	}
	parents, err := l.parents(ctx, record, known, base)
	if err != nil {
		return Base{}, err
	}
	stack := stack{Lookup: l, record: record, parents: parents, bottom: base, asksForge: asksForge}
	if base, err = stack.chooseBase(ctx); err != nil || tip == "" || base.Tip == "" {
		return base, err
	}
	if base.Inherited, err = stack.inherited(ctx, tip, base); err != nil || len(base.Inherited) == 0 {
		return base, err
	}
	base.Start = base.Inherited[0]
	if len(base.Inherited) > 1 {
		shared, err := l.project.Git.ForkPoint(ctx, tip, base.Tip)
		if slices.Contains(base.Inherited, shared) {
			base.Start = shared
		}
		return base, err
	}
	return base, nil
}

// DefaultBase returns the base of a branch that has no parent, without its Start. That is the default branch as last fetched. If none was
// fetched, it is the local default branch, or else the base checkout's branch.
func (l *Lookup) DefaultBase(ctx context.Context) (Base, error) {
	known, err := l.branches()
	if err != nil {
		return Base{}, err
	}
	if fetched := known.Default(); fetched.Tip != "" {
		return Base{Name: fetched.String(), Branch: fetched.Name, Tip: fetched.Tip}, nil
	}
	name, _ := known.DefaultAmong(known.Local)
	if name == "" {
		name, err = l.project.Git.Store().QuickBranch(ctx)
	}
	return Base{Name: name, Branch: name, Tip: known.Local[name]}, err
}

// Keep stores in a record what is known of its base, so that the answer outlasts the parents' branches and records.
func (b Base) Keep(record *state.Record) {
	record.ParentLasts, record.ParentOnUpstream = b.parentLasts, b.parentOnUpstream
	record.Parent, record.Grandparents, record.ParentSHA = "", b.Below, string(b.Start)
	if b.Stacked {
		record.Parent = b.Branch
	}
	for _, parent := range b.Left {
		if parent.Landed && !slices.Contains(record.LandedParents, parent.Branch) {
			record.LandedParents = append(record.LandedParents, parent.Branch)
		}
	}
}
