package landed

import (
	"context"
	"slices"

	"fr/gitops"
)

// checkContent looks for each file's change among its versions on the default
// branch. end is the place of the mainline's newest commit.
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

// landingIndex returns the place by which the mainline had held each changed file,
// or end when there is no such place.
func landingIndex(ctx context.Context, history *gitops.History, files []*file, end int) (int, error) {
	changed := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.net.from == f.net.to })
	places, err := decideInBatches(ctx, history, changed, func(p *probe) int {
		if i, found := p.firstHolding(0, p.net); found {
			return p.versions[i].since
		}
		return end
	})
	if len(places) == 0 || len(places) < len(changed) {
		return end, err
	}
	latest := 0
	for _, place := range places {
		latest = max(latest, place)
	}
	return latest, nil
}

// landed returns how the file landed, or "".
func (p *probe) landed(landedAt int) Method {
	// The very file is looked for first: that takes no merge, and no content,
	// which a partial clone may lack.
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
	// The default branch began with a restored file as the tip has it. What
	// counts is whether it still had that when the rest of the branch arrived.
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

// withdrawnDrafts returns the drafts that the branch later rewrote or took back. The
// net change is silent about lines that were put back as they began, yet the
// default branch may have been given the draft.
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

// lastToGainDraft returns the last version to take in one of the drafts, or 0. An
// older version that looks like the tip is only a state that the branch has gone back to.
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

// landedInPieces looks for a chain of changes from the base through drafts to
// the tip, each held no earlier than the one before. That is what is left when
// commits are picked one by one, and an early one is edited before the last arrives.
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
