package forge

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/pool"
)

// feedbackFanOut is how many PRs are asked about at once, where each needs requests of its own.
const feedbackFanOut = 4

// WithFeedback returns a Forge with which Lookup and Get also read the Checks and Review of each open PR. That costs no further request on
// GitHub and GitLab, and two for each open PR on Gitea. If they can't be read, the call still succeeds, and sets PR.FeedbackErr.
// f comes from this package.
func WithFeedback(f Forge) Forge {
	c := common(f)
	c.feedback = feedback{checks: true, review: true}
	return c
}

// feedback says what to read about a PR besides its state.
type feedback struct{ checks, review bool }

// fields returns those of the two GraphQL selections that are wanted, each after a space.
func (f feedback) fields(checks, review string) (selected string) {
	if f.checks {
		selected += " " + checks
	}
	if f.review {
		selected += " " + review
	}
	return selected
}

// feedbackReader is a dialect whose list can't include feedback.
type feedbackReader interface {
	checks(ctx context.Context, commit string) (Checks, error)
	review(ctx context.Context, number int) (Review, error)
}

// list lists the PRs of the branches, with their feedback if the dialect's list can include it.
func (c commonForge) list(ctx context.Context, branches []string) ([]listedPR, error) {
	return c.askWithFeedback(ctx, func(with feedback) ([]listedPR, error) { return c.dialect.list(ctx, branches, with) })
}

// getOne returns a PR, with its feedback if that is wanted.
func (c commonForge) getOne(ctx context.Context, number int) (listedPR, error) {
	found, err := c.askWithFeedback(ctx, func(with feedback) ([]listedPR, error) {
		pr, err := c.dialect.get(ctx, number, with)
		return []listedPR{pr}, err
	})
	pr := found[0]
	if reader, separate := c.dialect.(feedbackReader); separate && err == nil && c.feedback != (feedback{}) && pr.State == Open {
		readFeedback(ctx, reader, &pr.PR)
	}
	return pr, err
}

// askWithFeedback runs a query for PRs, with as much of the wanted feedback as it can include.
func (c commonForge) askWithFeedback(ctx context.Context, query func(with feedback) ([]listedPR, error)) ([]listedPR, error) {
	all, err := query(c.feedback)
	if _, separate := c.dialect.(feedbackReader); err == nil || separate || c.feedback == (feedback{}) || ctx.Err() != nil {
		return all, err
	}
	// One field that the token may not read, or that the server lacks, fails a whole query. So ask for each part by itself.
	all, err = query(feedback{})
	if err != nil || !slices.ContainsFunc(all, func(pr listedPR) bool { return pr.State == Open }) {
		return all, err
	}
	var checked, reviewed []listedPR
	var checksErr, reviewErr error
	var both conc.WaitGroup
	both.Go(func() { checked, checksErr = query(feedback{checks: true}) })
	both.Go(func() { reviewed, reviewErr = query(feedback{review: true}) })
	both.Wait()
	for i, pr := range all {
		if pr.State == Open {
			all[i].Checks, all[i].Review = numbered(checked, pr.Number).Checks, numbered(reviewed, pr.Number).Review
			all[i].FeedbackErr = cmp.Or(checksErr, reviewErr)
		}
	}
	return all, nil
}

// numbered returns the PR that has the number, or a zero one.
func numbered(prs []listedPR, number int) PR {
	if i := slices.IndexFunc(prs, func(pr listedPR) bool { return pr.Number == number }); i >= 0 {
		return prs[i].PR
	}
	return PR{}
}

// addFeedback reads the feedback of the open PRs, if it is wanted and the list could not include it.
func (c commonForge) addFeedback(ctx context.Context, found map[string][]PR) {
	reader, separate := c.dialect.(feedbackReader)
	if !separate || c.feedback == (feedback{}) {
		return
	}
	readers := pool.New().WithMaxGoroutines(feedbackFanOut)
	for _, prs := range found {
		for i := range prs {
			if prs[i].State == Open {
				readers.Go(func() { readFeedback(ctx, reader, &prs[i]) })
			}
		}
	}
	readers.Wait()
}

func readFeedback(ctx context.Context, reader feedbackReader, pr *PR) {
	var checksErr, reviewErr error
	var both conc.WaitGroup
	both.Go(func() { pr.Checks, checksErr = reader.checks(ctx, pr.Head) })
	both.Go(func() { pr.Review, reviewErr = reader.review(ctx, pr.Number) })
	both.Wait()
	pr.FeedbackErr = cmp.Or(checksErr, reviewErr)
}

// parseChecks reads the state of a check or a pipeline, in any forge's words. One that was skipped counts for nothing.
func parseChecks(state string) Checks {
	switch strings.ToLower(state) {
	case "", "skipped":
		return ""
	case "success", "warning":
		return ChecksPassed
	case "failure", "failed", "error", "canceled", "canceling":
		return ChecksFailed
	default: // GitLab alone has eight ways to wait
		return ChecksPending
	}
}

// parseReview reads the state of a review, in any forge's words. It returns "" for one that is no verdict, such as a comment.
func parseReview(state string) Review {
	switch state {
	case "APPROVED":
		return Approved
	case "CHANGES_REQUESTED", "REQUESTED_CHANGES", "REQUEST_CHANGES":
		return ChangesRequested
	default:
		return ""
	}
}

// and sums up two results.
func (c Checks) and(other Checks) Checks {
	if other == ChecksFailed || other == ChecksPending && c != ChecksFailed {
		return other
	}
	return cmp.Or(c, other)
}

// and sums up the verdicts of two reviewers.
func (r Review) and(other Review) Review {
	if other == ChangesRequested {
		return other
	}
	return cmp.Or(r, other)
}
