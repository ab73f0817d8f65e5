package landed

import (
	"context"
	"maps"
	"slices"

	"fr/gitops"
)

// checkContent looks for each file's change among its versions on the default
// branch. end is the index of the mainline's newest commit.
func checkContent(ctx context.Context, history *gitops.History, files []*file, end int) (Answer, error) {
	landedAt := end
	if slices.ContainsFunc(files, (*file).restored) {
		var err error
		if landedAt, err = landingIndex(ctx, history, files, end); err != nil {
			return Answer{}, err
		}
	}
	methods, err := decideInBatches(ctx, history, files, func(p *probe) Method { return p.landed(landedAt) })
	if err != nil {
		return Answer{}, err
	}
	how := Content
	var missing []string
	for _, f := range files {
		switch methods[f] {
		case "":
			missing = append(missing, f.path)
		case Patches:
			how = Patches
		default:
		}
	}
	return answer(how, missing), nil
}

// restored reports whether the branch changed the file and then put it back.
func (f *file) restored() bool { return f.net.from == f.net.to && f.net.to == f.original() }

// landingIndex returns the mainline index by which every changed file's change had arrived, or end if some change never did.
func landingIndex(ctx context.Context, history *gitops.History, files []*file, end int) (int, error) {
	changed := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.net.from == f.net.to })
	indexes, err := decideInBatches(ctx, history, changed, func(p *probe) int {
		if i, found := p.firstHolding(0, p.net); found {
			return p.versions[i].since
		}
		return end
	})
	if len(indexes) == 0 || len(indexes) < len(changed) {
		return end, err
	}
	return slices.Max(slices.Collect(maps.Values(indexes))), nil
}

// landed returns how the file landed, or "".
func (p *probe) landed(landedAt int) Method {
	// Look for an identical file first. That needs no merge and no file content, which a partial clone may lack.
	newest := p.versions[len(p.versions)-1].Entry
	if newest == p.net.to {
		return Content
	}
	drafts := p.withdrawnDrafts()
	var corrections []change
	for _, draft := range drafts {
		corrections = append(corrections, change{draft.to, p.net.to})
	}
	if len(corrections) == 0 && !p.restored() && slices.ContainsFunc(p.versions, func(v version) bool { return v.Entry == p.net.to }) {
		return Content
	}
	if p.holds(newest, p.net) && p.holdsAll(newest, corrections) {
		return Content
	}
	start := p.lastToGainDraft(drafts)
	// A file that the branch changed and restored matches the default branch's oldest version, which proves
	// nothing. What counts is whether it still matched when the rest of the branch arrived.
	for p.restored() && start+1 < len(p.versions) && p.versions[start+1].since <= landedAt {
		start++
	}
	if _, found := p.firstHolding(start, p.net, corrections...); found {
		return Content
	}
	if p.landedInPieces(start, corrections) {
		return Patches
	}
	return ""
}

// withdrawnDrafts returns the changes that the branch made and later rewrote or reverted. The net change does
// not show lines that were restored, but the default branch may have received such a draft.
func (p *probe) withdrawnDrafts() []change {
	drafts := slices.Clone(p.beforeRename)
	for _, s := range p.steps {
		drafts = append(drafts, s.change)
		if s.afterBase && s.from.Exists() {
			// A merge that discards the default branch's side shows in no step of its own.
			drafts = append(drafts, change{p.net.from, s.from})
		}
	}
	return slices.DeleteFunc(drafts, func(draft change) bool { return p.holds(p.net.to, draft) })
}

// lastToGainDraft returns the index of the newest version that gained one of the drafts, or 0. An older version
// that matches the tip is no evidence: the branch has only returned to that state.
func (p *probe) lastToGainDraft(drafts []change) int {
	for i := len(p.versions) - 1; i > 0; i-- {
		if slices.ContainsFunc(drafts, func(draft change) bool {
			return p.holds(p.versions[i].Entry, draft) && !p.holds(p.versions[i-1].Entry, draft)
		}) {
			return i
		}
	}
	return 0
}

// landedInPieces looks for a chain of changes from the merge base, through intermediate commits, to the tip, in
// which each change arrived no earlier than the one before. This finds commits that were cherry-picked one by
// one, where an early one was edited before the last arrived.
func (p *probe) landedInPieces(start int, corrections []change) bool {
	reached := map[gitops.Entry]int{p.net.from: 0}
	for _, s := range p.steps {
		for _, piece := range []change{s.change, {p.net.from, s.to}} {
			after, ok := reached[piece.from]
			if _, done := reached[piece.to]; !ok || done {
				continue
			}
			i, found := p.firstHolding(after, piece)
			if !found {
				continue
			}
			reached[piece.to] = i
			if _, found := p.firstHolding(max(i, start), change{piece.to, p.net.to}, corrections...); found {
				return true
			}
		}
	}
	return false
}
