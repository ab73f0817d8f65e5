package review

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/upstream"
	"fr/gitops"
)

// comparison is one look at all the workspaces of a repository. Each of its steps asks git once for all that need it.
type comparison struct {
	project *repo.Project
	lookup  *upstream.Lookup
	known   gitops.Branches
	// mainline is the base of a branch that has no parent.
	mainline upstream.Base
	// setting is a digest of what, besides commits and files, can change a result.
	setting string
	// trial is nil until it is needed. trees has the trees of the commits that were asked for so far.
	trial *gitops.Trial
	trees map[gitops.OID]gitops.OID
}

// subject is a workspace in a comparison.
type subject struct {
	*Row
	listed bool
	work   work
	memory memory
	// learned means that memory has changed.
	learned bool
	// tree is the snapshot of work, once it has been made.
	tree gitops.OID
	// err is why the change is unknown.
	err error
}

func (s *subject) branch() string     { return s.Workspace.Record.Branch }
func (s *subject) position() position { return s.memory.Position.Value }

// compareAll adds to the listed rows how each workspace stands to its base, to origin and to the others.
func compareAll(ctx context.Context, p *repo.Project, lookup *upstream.Lookup, listed, unlisted []*Row) {
	var subjects []*subject
	for i, row := range slices.Concat(listed, unlisted) {
		subjects = append(subjects, &subject{Row: row, listed: i < len(listed)})
	}
	c, err := newComparison(ctx, p, lookup)
	defer c.close()
	iter.ForEach(subjects, func(each **subject) {
		s := *each
		s.err = cmp.Or(err, s.Seen.FilesErr)
		if s.err == nil {
			s.memory = recall(s.Workspace.Runtime())
			s.err = c.locate(ctx, s)
		}
		s.doubt(s.err, Unpushed, Merged)
		s.doubt(s.Seen.FilesErr, Rebasing)
	})
	c.findLanded(ctx, sound(subjects))
	c.measure(ctx, sound(subjects))
	c.findOverlaps(ctx, sound(subjects))
	for _, s := range subjects {
		s.doubt(s.err, Conflict, Overlap)
		if s.learned && ctx.Err() == nil {
			s.memory.store(s.Workspace.Runtime())
		}
	}
}

// sound returns the subjects about which nothing has failed.
func sound(subjects []*subject) []*subject {
	return slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.err != nil })
}

func newComparison(ctx context.Context, p *repo.Project, lookup *upstream.Lookup) (c *comparison, err error) {
	c = &comparison{project: p, lookup: lookup, trees: map[gitops.OID]gitops.OID{}}
	if c.known, err = lookup.Branches(); err != nil {
		return c, err
	}
	if c.mainline, err = lookup.DefaultBase(ctx); err != nil {
		return c, err
	}
	settings, err := p.Git.Settings(ctx)
	parts := []string{rules, stampOf(filepath.Join(p.Git.CommonDir, "shallow")), p.Git.TrialAttributes()}
	for _, setting := range settings {
		if strings.HasPrefix(setting.Key, "core.") || strings.HasPrefix(setting.Key, "filter.") {
			parts = append(parts, setting.Key, setting.Value)
		}
	}
	c.setting = digest(parts...)
	return c, err
}

// prepare opens the trial repository if need be, and looks up the trees of the commits, of which there is at least one.
func (c *comparison) prepare(ctx context.Context, commits ...gitops.OID) (err error) {
	if c.trial == nil {
		if c.trial, err = c.project.Git.OpenTrial(commits[0]); err != nil {
			return err
		}
	}
	trees, err := c.trial.Trees(ctx, slices.DeleteFunc(commits, func(id gitops.OID) bool { return c.trees[id] != "" })...)
	maps.Copy(c.trees, trees)
	return err
}

func (c *comparison) close() {
	if c.trial != nil {
		c.trial.Close()
	}
}

// snapshot gives each subject its tree, and looks up that of its base. It returns those for which that worked.
func (c *comparison) snapshot(ctx context.Context, subjects []*subject) []*subject {
	if len(subjects) == 0 {
		return nil
	}
	var commits []gitops.OID
	for _, s := range subjects {
		commits = append(commits, s.work.head, s.position().Base.Tip)
	}
	err := c.prepare(ctx, commits...)
	iter.ForEach(subjects, func(each **subject) {
		switch s := *each; {
		case err != nil:
			s.err = err
		case s.work.isCommitted():
			s.tree = c.trees[s.work.head]
		case s.tree == "":
			s.tree, s.err = s.work.snapshot(ctx, c.trial, listingLimits)
		}
	})
	return sound(subjects)
}

// moveOnto returns the merge that applies the subject's change since from to another commit, whose tree must have been looked up.
func (c *comparison) moveOnto(s *subject, from, onto gitops.OID) gitops.TrialMerge {
	return gitops.TrialMerge{Ours: gitops.Draft{Tree: s.tree, Parent: from}, Theirs: gitops.Draft{Tree: c.trees[onto], Parent: from}}
}
