package review

import (
	"context"
	"maps"
	"slices"

	"fr/gitops"
)

// change is what is known of a workspace's whole change.
type change struct {
	Size Size `json:"size"`
	// Conflicts are the files that do not merge with the base.
	Conflicts []string `json:"conflicts"`
	// Paths are those that merging it into its base would touch, under their old and their new names.
	Paths []string `json:"paths"`
	// mergeErr is why Conflicts is unknown, as when a partial clone lacks the base's version of a file.
	mergeErr error
}

// pendingFrom returns the commit after which the subject's work has yet to reach its base.
func (s *subject) pendingFrom() gitops.OID {
	if s.memory.Landed.Value == onBase {
		return s.work.head
	}
	return s.position().Base.Start
}

// measure adds the size of each subject's change, and its conflicts with the base.
func (c *comparison) measure(ctx context.Context, subjects []*subject) {
	key := func(s *subject) string {
		base := s.position().Base
		return digest(c.setting, s.work.stamp, string(base.Start), string(base.Tip), string(s.pendingFrom()))
	}
	var changed []*subject
	for _, s := range subjects {
		switch {
		case s.memory.Change.Key == key(s):
		case s.work.isCommitted() && s.work.head == s.position().Base.Start:
			s.memory.Change = remembered[change]{Key: key(s)}
		default:
			changed = append(changed, s)
		}
	}
	changed = c.snapshot(ctx, changed)
	changes, err := c.measureTogether(ctx, changed)
	for _, s := range changed {
		if err != nil && len(changed) > 1 { // one failure must not hide the other workspaces
			changes, s.err = c.measureTogether(ctx, []*subject{s})
		} else {
			s.err = err
		}
		if s.err != nil {
			continue
		}
		s.memory.Change, s.learned = remembered[change]{key(s), changes[s]}, true
		if err := changes[s].mergeErr; err != nil {
			s.doubt(err, Conflict)
			s.memory.Change.Key += " incomplete" // so that the next listing tries again
		}
	}
	for _, s := range sound(subjects) {
		found := s.memory.Change.Value
		s.Change, s.Conflicts = &found.Size, append(s.Conflicts, found.Conflicts...)
	}
}

func (c *comparison) measureTogether(ctx context.Context, subjects []*subject) (map[*subject]change, error) {
	if len(subjects) == 0 {
		return nil, nil
	}
	merges := map[*subject]gitops.TrialMerge{}
	for _, s := range subjects {
		if from, tip := s.pendingFrom(), s.position().Base.Tip; from != tip {
			merges[s] = c.moveOnto(s, from, tip)
		}
	}
	outcomes, err := c.trial.Merge(ctx, slices.Collect(maps.Values(merges)))
	if err != nil {
		return nil, err
	}
	whole, pending := map[*subject]gitops.Draft{}, map[*subject]gitops.Draft{}
	for _, s := range subjects {
		base := s.position().Base
		whole[s], pending[s] = gitops.Draft{Tree: s.tree, Parent: base.Start}, gitops.Draft{Tree: s.tree, Parent: s.pendingFrom()}
		if merge, isBehind := merges[s]; isBehind && outcomes[merge].Err == nil {
			pending[s] = gitops.Draft{Tree: outcomes[merge].Tree, Parent: base.Tip}
		}
	}
	differences, err := c.trial.Differences(ctx, slices.AppendSeq(slices.Collect(maps.Values(whole)), maps.Values(pending)), true)
	changes := map[*subject]change{}
	for _, s := range subjects {
		merged := outcomes[merges[s]]
		changes[s] = change{
			Size: sizeOf(differences[whole[s]].Files), Conflicts: storable(merged.Conflicts), mergeErr: merged.Err,
			Paths: storable(slices.Concat(differences[pending[s]].Paths, merged.Conflicts)),
		}
	}
	return changes, err
}

func sizeOf(files []gitops.FileChange) Size {
	size := Size{Files: len(files)}
	for _, file := range files {
		size.Added += file.Added
		size.Deleted += file.Deleted
	}
	return size
}
