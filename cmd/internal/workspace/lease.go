package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/gitops"
)

// tookIn stands in the reflog message of a sync before the commit of origin's that it took in.
const tookIn = "fr sync with "

// UndoAction is how the reflog message of an undo starts.
const UndoAction = "fr undo"

// SyncAction returns how the reflog message of a sync starts. takenIn is the commit of origin's that it takes in, or "".
func SyncAction(takenIn gitops.OID) string {
	if takenIn == "" {
		return "fr sync"
	}
	return tookIn + string(takenIn)
}

// PastTips returns the commits that the branch is at, has been at, or has had copied into it by a sync. What a sync took in from origin
// no longer counts once that sync is undone, or the next forced push would delete it.
func (w Workspace) PastTips(ctx context.Context) ([]gitops.OID, error) {
	git := w.Project.Git
	tip, err := git.BranchTip(ctx, w.Record.Branch)
	if err != nil || tip == "" {
		return nil, err
	}
	reflog, err := git.Reflog(ctx, w.Record.Branch)
	const most = 500 // they all go on one command line
	reflog = reflog[max(0, len(reflog)-most):]
	past, recorded := []gitops.OID{tip}, gitops.OID(w.Record.TakenIn)
	for i := 0; i < len(reflog); i++ {
		past = append(past, reflog[i].To)
		taken := takenInBy(reflog[i])
		if taken == "" || i == 0 {
			continue
		}
		undo := slices.IndexFunc(reflog[i+1:], func(later gitops.ReflogEntry) bool {
			isEarlier := func(earlier gitops.ReflogEntry) bool { return earlier.To == later.To }
			isUndo := strings.HasPrefix(later.Message, UndoAction) // it may go back further than the sync
			return later.To == reflog[i-1].To || (isUndo && slices.ContainsFunc(reflog[:i], isEarlier))
		})
		if undo < 0 {
			past = append(past, taken)
			continue
		}
		if slices.ContainsFunc(reflog[i:i+1+undo], func(undone gitops.ReflogEntry) bool { return takenInBy(undone) == recorded }) {
			recorded = ""
		}
		past, i = past[:len(past)-1], i+undo
	}
	return append(past, recorded), err
}

// takenInBy returns the commit of origin's that a reflog entry's sync took in, or "".
func takenInBy(entry gitops.ReflogEntry) gitops.OID {
	rest, found := strings.CutPrefix(entry.Message, tookIn)
	if end := strings.IndexAny(rest, " :"); found && end > 0 {
		return gitops.OID(rest[:end])
	}
	return ""
}

// fetchPushed fetches origin's copy of the branch. It returns its tip, or "", and those of its commits that the local branch has never
// had, either themselves or as a cherry-pick. It goes by the branch's reflog, so a fetch in the background changes nothing.
func (w Workspace) fetchPushed(ctx context.Context) (tip gitops.OID, unseen []gitops.Commit, err error) {
	git, branch := w.Project.Git, w.Record.Branch
	remote, err := w.Project.Remote(ctx)
	if err != nil {
		return "", nil, err
	}
	answer, err := remote.Ask(ctx, branch)
	if err != nil || answer.Tips[branch] == "" {
		return "", nil, err
	}
	if tip, err = remote.Update(ctx, answer, branch); err != nil {
		return "", nil, err
	}
	past, err := w.PastTips(ctx)
	if err != nil {
		return "", nil, err
	}
	seen, err := git.ForkPoints(ctx, tip, past...)
	if err != nil {
		return "", nil, err
	}
	if unseen, err = git.CommitsOnlyIn(ctx, tip, seen...); err != nil || len(unseen) == 0 {
		return tip, nil, err
	}
	picked, err := git.PickedInto(ctx, branch, tip)
	return tip, slices.DeleteFunc(unseen, func(c gitops.Commit) bool { return slices.Contains(picked, c.ID) }), err
}

// lease returns the commit of origin's branch that a push may overwrite, or "" if origin has no such branch.
func (w Workspace) lease(ctx context.Context) (gitops.OID, error) {
	tip, unseen, err := w.fetchPushed(ctx)
	if err == nil && len(unseen) > 0 {
		return "", w.originIsAhead(unseen)
	}
	return tip, err
}

func (w Workspace) originIsAhead(unseen []gitops.Commit) error {
	return refusal.New(refusal.PushRejected, "not pushed: origin/%s has %s that the local branch has never had",
		w.Record.Branch, ui.Count(len(unseen), "new commit")).
		Listing(DescribeCommits(unseen)...).Then("run `%s` to take in origin's commits, then push again", w.CommandLine("sync"))
}

// explainRejection says why git would not overwrite origin's branch.
func (w Workspace) explainRejection(ctx context.Context, options PushOptions, rejection error) error {
	_, unseen, err := w.fetchPushed(ctx)
	switch {
	case err != nil:
		return errors.Join(rejection, err)
	case len(unseen) > 0:
		return w.originIsAhead(unseen)
	case options.ForceWithLease:
		return refusal.New(refusal.PushRejected, "not pushed: origin/%s moved during the push", w.Record.Branch).
			Because(rejection).Then("run the command again")
	}
	return refusal.New(refusal.PushRejected, "not pushed: that would replace commits on origin/%s", w.Record.Branch).
		Then("the branch was rebased; run `%s`", w.CommandLine("push", "--force-with-lease"))
}

// DescribeCommits returns a line for each of the first few commits.
func DescribeCommits(commits []gitops.Commit) (lines []string) {
	const most = 10
	for _, commit := range commits[:min(most, len(commits))] {
		lines = append(lines, commit.ID.Short()+" "+commit.Subject())
	}
	if len(commits) > most {
		lines = append(lines, "and "+ui.Count(len(commits)-most, "other"))
	}
	return lines
}
