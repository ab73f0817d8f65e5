package gc

import (
	"time"

	"fr/cmd/internal/ui"
	"fr/forge"
)

const (
	// sessionGrace is how long after its last use a workspace is kept if a session is bound to it.
	sessionGrace = 24 * time.Hour
	// detachedGrace is how long after its last use any workspace is safe from a background sweep.
	detachedGrace = 15 * time.Minute
)

// facts is everything that the verdict on a workspace depends on, if its worktree exists.
type facts struct {
	// lookupErr is the failure of a query to the forge, origin or git. If it is set, the other facts are incomplete.
	lookupErr error
	pr        *forge.PR

	noOrigin, onDefaultBranch, ownWork, landed bool

	bound, detached bool
	// idle is the time since the workspace was used, or its files edited.
	idle time.Duration
}

// decide returns the verdict on a workspace and the reason to keep it. keep is "" if it may be removed.
func decide(f facts) (verdict Verdict, keep string) {
	verdict = NoPR
	if f.pr != nil && f.pr.State == forge.Merged && f.ownWork && !f.onDefaultBranch {
		verdict = Merged
	}
	closed := ""
	if f.pr != nil && f.pr.State == forge.Closed {
		closed = ", and its PR was closed without a merge: " + f.pr.URL
	}
	switch {
	case f.pr != nil && f.pr.State == forge.Open:
		return Open, f.pr.URL
	case f.lookupErr != nil:
		return Unverifiable, ui.OneLine(f.lookupErr)
	case f.noOrigin:
		return verdict, "there is no origin to land on"
	case f.onDefaultBranch:
		return verdict, "it is on the default branch" + closed
	case !f.ownWork:
		return verdict, "it has no commits of its own" + closed
	case !f.landed:
		return verdict, "it has work that has not landed" + closed
	}
	if verdict != Merged {
		verdict = MergedByContent
	}
	if f.bound && f.idle < sessionGrace {
		return verdict, "a bound session used it in the last day"
	}
	if f.detached && f.idle < detachedGrace {
		return verdict, "its files were edited in the last minutes"
	}
	return verdict, ""
}
