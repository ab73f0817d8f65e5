package upstream

import (
	"context"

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
}

// Base returns the base of a workspace's branch, as last fetched. It contacts nothing. Its Tip is "" if there is no base.
func (l *Lookup) Base(ctx context.Context, record state.Record) (base Base, err error) {
	known, err := l.branches()
	if err != nil {
		return Base{}, err
	}
	base.Branch, base.Tip = known.DefaultAmong(known.Origin)
	base.Name = "origin/" + base.Branch
	if tip := known.Local[record.Branch]; tip != "" && base.Tip != "" {
		base.Start, err = l.project.Git.ForkPoint(ctx, tip, base.Tip)
	}
	return base, err
}
