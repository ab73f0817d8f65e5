package review

import (
	"context"
	"fmt"
	"slices"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/workspace"
	"fr/gitops"
)

// position is how a workspace's commits stand to its base and to origin.
type position struct {
	Base     upstream.Base `json:"base"`
	Ahead    int           `json:"ahead"`
	Behind   int           `json:"behind"`
	Unpushed int           `json:"unpushed"`
	// NeedsForce means that origin's copy has commits that a push would replace.
	NeedsForce bool `json:"needs_force"`
}

// locate reads a subject's work and position.
func (c *comparison) locate(ctx context.Context, s *subject) (err error) {
	record := s.Workspace.Record
	if s.work, err = readWork(ctx, s.Workspace, s.Seen.Files, c.known.Local[record.Branch]); err != nil {
		return err
	}
	s.OffBranch = s.work.offBranch
	// A parent can land or move without any sign in this workspace, so only a base without one is remembered.
	base, mayHaveParent := c.mainline, record.Parent != "" || record.ParentSHA != ""
	if mayHaveParent {
		if base, err = baseOf(ctx, c.lookup, s.Workspace, s.work.head); err != nil {
			return err
		}
	}
	pushed := c.pushed(s)
	key := digest(c.setting, fmt.Sprint(s.work.head, base, pushed))
	if s.memory.Position.Key != key {
		if !mayHaveParent {
			if base, err = baseOf(ctx, c.lookup, s.Workspace, s.work.head); err != nil {
				return err
			}
		}
		found, err := c.count(ctx, s.work.head, base, pushed)
		if err != nil {
			return err
		}
		if onOrigin := c.known.Origin[record.Branch]; onOrigin != "" && found.Unpushed > 0 {
			isAhead, err := c.project.Git.Descends(ctx, s.work.head, onOrigin)
			if err != nil {
				return err
			}
			found.NeedsForce = !isAhead
		}
		s.memory.Position, s.learned = remembered[position]{key, found}, true
	}
	at := s.position()
	s.Base, s.Ahead, s.Behind, s.Unpushed, s.NeedsForce = at.Base.Name, &at.Ahead, &at.Behind, &at.Unpushed, at.NeedsForce
	return nil
}

// baseOf returns a workspace's base, with the Start of head, which need not be the tip of its branch. It refuses if there is none.
func baseOf(ctx context.Context, lookup *upstream.Lookup, w workspace.Workspace, head gitops.OID) (upstream.Base, error) {
	base, err := lookup.Base(ctx, w.Record)
	if err != nil {
		return base, err
	}
	if base.Tip == "" {
		return base, refusal.New(refusal.BadBase, "there is no default branch to compare %s with", w.Record.Branch).
			Then("run `git fetch`, or name a revision with `%s`", w.CommandLine("diff", "--against", "REVISION"))
	}
	if known, _ := lookup.Branches(); head != known.Local[w.Record.Branch] { // Base has reported any failure
		if base.Start, err = w.Project.Git.ForkPoint(ctx, head, base.Tip); err != nil {
			return base, err
		}
	}
	if base.Start == "" {
		return base, refusal.New(refusal.BadBase, "%s shares no history with %s", w.Record.Branch, base.Name).
			Then("in a shallow clone run `git fetch --unshallow`; or name a revision with `%s`",
				w.CommandLine("diff", "--against", "REVISION"))
	}
	return base, nil
}

// pushed returns the commits of a subject's branch that a remote is known to have. Without a remote there is nowhere to push to, so
// that is the head itself.
func (c *comparison) pushed(s *subject) (commits []gitops.OID) {
	record := s.Workspace.Record
	if len(c.known.Origin) == 0 && c.mainline.Name == c.mainline.Branch {
		return []gitops.OID{s.work.head}
	}
	commits = append(commits, c.known.Origin[record.Branch])
	if record.PR != 0 {
		commits = append(commits, gitops.OID(record.BaseSHA))
	}
	if pr := s.Seen.PR; pr != nil {
		commits = append(commits, gitops.OID(pr.Head))
	}
	return slices.DeleteFunc(commits, func(id gitops.OID) bool { return !id.IsFull() })
}

// count counts commits, and starts git only for what does not follow from their names.
func (c *comparison) count(ctx context.Context, head gitops.OID, base upstream.Base, pushed []gitops.OID) (at position, err error) {
	at.Base = base
	if head != base.Tip {
		if at.Ahead, at.Behind, err = c.project.Git.Divergence(ctx, head, base.Tip); err != nil {
			return at, err
		}
	}
	countOwn := func(held ...gitops.OID) (int, error) {
		held = slices.Concat(held, base.Inherited, []gitops.OID{base.Tip})
		commits, err := c.project.Git.Store().Unheld(ctx, []gitops.OID{head}, held, false)
		return len(commits), err
	}
	if at.Ahead > 0 && at.Behind > 0 && (base.Stacked || len(base.Left) > 0) { // it may have commits of a parent that was since rewritten
		if at.Ahead, err = countOwn(); err != nil {
			return at, err
		}
	}
	switch {
	case at.Ahead == 0, slices.Contains(pushed, head):
	case len(pushed) == 0:
		at.Unpushed = at.Ahead
	default:
		at.Unpushed, err = countOwn(pushed...)
	}
	return at, err
}
