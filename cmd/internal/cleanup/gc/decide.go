package gc

import (
	"time"

	"fr/cmd/internal/ui"
	"fr/forge"
)

const (
	// sessionGrace is how long a bound session keeps a workspace after its last use.
	sessionGrace = 24 * time.Hour
	// detachedGrace is how long any use keeps a workspace from a sweep that nobody asked for.
	detachedGrace = 15 * time.Minute
)

// facts is what a verdict on a workspace with a worktree depends on.
type facts struct {
	// unknown is why the forge, origin, git or the engine gave no answer.
	unknown error
	pr      *forge.PR

	noOrigin, onTrunk, ownWork, landed bool

	bound bool
	idle  time.Duration
}

// decide returns the verdict, and why the workspace stays; "" if it may go.
func decide(f facts) (verdict Verdict, keep string) {
	verdict = NoPR
	if f.pr != nil && f.pr.State == forge.Merged && f.ownWork && !f.onTrunk {
		verdict = Merged
	}
	switch {
	case f.pr != nil && f.pr.State == forge.Open:
		return Open, f.pr.URL
	case f.unknown != nil:
		return Unverifiable, ui.OneLine(f.unknown)
	case f.noOrigin:
		return verdict, "there is no origin to land on"
	case f.onTrunk:
		return verdict, "it is on the default branch"
	case !f.ownWork:
		return verdict, "it has no commits of its own"
	case !f.landed:
		return verdict, "it has work that has not landed"
	}
	if verdict != Merged {
		verdict = MergedByContent
	}
	if f.bound && f.idle < sessionGrace {
		return verdict, "a bound session used it in the last day"
	}
	return verdict, ""
}
