package closeout

import (
	"errors"
	"fmt"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/ui"
	"fr/forge"
)

// Verdict says whether all of a branch is merged, and has not been reverted.
type Verdict struct {
	Branch string `json:"branch"`
	// Remote is the one that has DefaultBranch, or "" if there is no origin. DefaultBranch is "" if the remote did not report one.
	Remote        string `json:"remote"`
	DefaultBranch string `json:"default_branch"`
	Verified      bool   `json:"verified"`
	// Landed is the evidence for each copy of the branch that has landed.
	Landed []Evidence `json:"landed"`
	// PR is the URL of its PR, or "".
	PR      string   `json:"pr"`
	Reasons []Reason `json:"reasons"`
}

// Evidence is how one copy of a branch was found on the default branch.
type Evidence struct {
	Ref    string        `json:"ref"`
	Commit string        `json:"commit"`
	How    landed.Method `json:"how"`
}

// Cause is the stable name of a reason why a branch is not verified.
type Cause string

// The causes.
const (
	NoOrigin     Cause = "no_origin"
	NoBranch     Cause = "no_branch"
	Unverifiable Cause = "unverifiable"
	PROpen       Cause = "open_pr"
	PRClosed     Cause = "closed_pr"
	PRUnknown    Cause = "unknown_pr"
	NotLanded    Cause = "not_landed"
	Reverted     Cause = "reverted"
)

// Reason is one reason why a branch is not verified, with the next step to take.
type Reason struct {
	Cause  Cause    `json:"cause"`
	Detail string   `json:"detail"`
	Paths  []string `json:"paths,omitempty"`
	Next   string   `json:"next"`
}

// facts is everything that a verdict depends on.
type facts struct {
	branch, remote, defaultBranch string
	// fetchRefusal says why the branch could not be fetched. If it is set, there are no copies.
	fetchRefusal *refusal.Error
	copies       []checkedCopy
	pr           *forge.PR
	prErr        error
}

// checkedCopy is one copy of the branch, with whether it has landed and which of its paths were reverted since.
type checkedCopy struct {
	branchCopy
	answer   landed.Answer
	reverted []string
	err      error
}

func judge(f facts) Verdict {
	v := Verdict{Branch: f.branch, Remote: f.remote, DefaultBranch: f.defaultBranch, Landed: []Evidence{}, Reasons: []Reason{}}
	add := func(cause Cause, paths []string, next, format string, args ...any) {
		v.Reasons = append(v.Reasons, Reason{Cause: cause, Detail: fmt.Sprintf(format, args...), Paths: paths, Next: next})
	}
	if f.fetchRefusal != nil {
		add(causeOf(f.fetchRefusal.Code), nil, f.fetchRefusal.Next, "%s", ui.OneLine(f.fetchRefusal))
	}
	if f.pr != nil {
		v.PR = f.pr.URL
	}
	switch {
	case f.prErr != nil:
		add(PRUnknown, nil, "run `fr doctor` to check the forge login", "the state of its PR is unknown: %s", ui.OneLine(f.prErr))
	case f.pr == nil || f.pr.State == forge.Merged:
	case f.pr.State == forge.Open:
		add(PROpen, nil, "merge the PR", "its PR is still open: %s", f.pr.URL)
	default:
		add(PRClosed, nil, "reopen the PR and merge it", "its PR was closed without a merge: %s", f.pr.URL)
	}
	for _, c := range f.copies {
		switch {
		case c.err != nil:
			next := "check the repository with `git fsck`, then run the command again"
			if refused, ok := errors.AsType[*refusal.Error](c.err); ok {
				next = refused.Next
			}
			add(Unverifiable, nil, next, "%s can't be checked: %s", c.label, ui.OneLine(c.err))
		case !c.answer.Landed:
			add(NotLanded, c.answer.Missing, "get those changes merged; after a merged PR, that takes a new branch",
				"%s has changes that %s/%s lacks: %s", c.label, f.remote, f.defaultBranch, ui.ShortList(c.answer.Missing))
		case len(c.reverted) > 0:
			add(Reverted, c.reverted, "find out why, and land the changes again from a new branch",
				"%s was merged, then reverted on %s/%s: %s", c.label, f.remote, f.defaultBranch, ui.ShortList(c.reverted))
		default:
			v.Landed = append(v.Landed, Evidence{Ref: c.label, Commit: string(c.tip), How: c.answer.How})
		}
	}
	v.Verified = len(v.Reasons) == 0 && len(v.Landed) > 0
	return v
}

func causeOf(code refusal.Code) Cause {
	switch code {
	case refusal.NoOrigin:
		return NoOrigin
	case refusal.NoBranch:
		return NoBranch
	default:
		return Unverifiable
	}
}
