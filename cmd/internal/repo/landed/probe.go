package landed

import (
	"context"

	"fr/gitops"
)

const (
	// maxMerges bounds the trial merges for one file.
	maxMerges = 4096
	// firstBatch is how many trial merges a file may request in the first round. Each round allows more, so an
	// early answer is cheap and a late one takes few rounds.
	firstBatch = 16
)

// probe tests whether versions of one file hold a change. If a test needs a merge that git has not run yet, the
// probe answers false and adds the merge to wanted. See decideInBatches.
type probe struct {
	*file
	merged map[gitops.FileMerge]gitops.Entry
	wanted map[gitops.FileMerge]bool
	quota  int
}

// holds reports whether merging a change into a version is clean and leaves it as it is.
func (p *probe) holds(v gitops.Entry, c change) bool {
	if c.from == c.to || v == c.to {
		return true
	}
	merge := gitops.FileMerge{Base: c.from, Ours: v, Theirs: c.to}
	if !merge.Base.Exists() {
		merge.Base = p.inBase
	}
	switch {
	case !merge.Base.Regular() || !merge.Ours.Regular() || !merge.Theirs.Regular() || merge.Ours == merge.Base:
		return false
	case merge.Theirs == merge.Base:
		return true
	}
	result, known := p.merged[merge]
	if !known && len(p.wanted) < p.quota {
		p.wanted[merge] = true
	}
	return result == v
}

// holdsAll reports whether a version holds every change. It does not stop at the first false, so that all the
// merges that it needs are requested in one batch.
func (p *probe) holdsAll(v gitops.Entry, changes []change) bool {
	all := true
	for _, c := range changes {
		all = p.holds(v, c) && all
	}
	return all
}

// firstHolding finds the oldest version, from index start on, that holds c and every change in also.
func (p *probe) firstHolding(start int, c change, also ...change) (index int, found bool) {
	for i := start; i < len(p.versions); i++ {
		if v := p.versions[i].Entry; p.holds(v, c) && p.holdsAll(v, also) {
			return i, true
		}
	}
	return 0, false
}

// decideInBatches calls decide on each file, runs the merges that the calls requested, and repeats until a call
// requests none. This lets decide be a plain function while git merges in batches. A file that needs more than
// maxMerges is left out of the result.
func decideInBatches[T any](ctx context.Context, history *gitops.History, files []*file, decide func(*probe) T) (map[*file]T, error) {
	decided := make(map[*file]T, len(files))
	open := make([]*probe, len(files))
	for i, f := range files {
		open[i] = &probe{file: f, merged: map[gitops.FileMerge]gitops.Entry{}}
	}
	for batch := firstBatch; ; batch = min(4*batch, maxMerges) {
		var merges []gitops.FileMerge
		var askers, waiting []*probe
		for _, p := range open {
			p.wanted, p.quota = map[gitops.FileMerge]bool{}, max(1, min(batch, maxMerges-len(p.merged)))
			decision := decide(p)
			if len(p.wanted) == 0 {
				decided[p.file] = decision
			} else if len(p.merged) < maxMerges {
				waiting = append(waiting, p)
				for merge := range p.wanted {
					merges, askers = append(merges, merge), append(askers, p)
				}
			}
		}
		if len(waiting) == 0 {
			return decided, nil
		}
		results, err := history.MergeFiles(ctx, merges)
		if err != nil {
			return nil, err
		}
		for i, p := range askers {
			p.merged[merges[i]] = results[i]
		}
		open = waiting
	}
}
