package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
)

type giteaStatus struct{ Status string }

type giteaReview struct {
	ID        int64
	State     string
	Dismissed bool
	User      struct{ ID int64 }
}

// checks sums up the latest status of each check itself, because the server's own sum covers only one page of them.
func (g gitea) checks(ctx context.Context, commit string) (sum Checks, err error) {
	if commit == "" {
		return "", nil
	}
	statuses, err := giteaPages(ctx, g, "/repos/"+g.path+"/commits/"+url.PathEscape(commit)+"/status",
		func(page struct{ Statuses []giteaStatus }) []giteaStatus { return page.Statuses })
	for _, status := range statuses {
		sum = sum.and(parseChecks(status.Status))
	}
	return sum, err
}

// review sums up each reviewer's last verdict. As on the server's own pages, a new request for their review replaces it.
func (g gitea) review(ctx context.Context, number int) (sum Review, err error) {
	reviews, err := giteaPages(ctx, g, g.pullEndpoint(number)+"/reviews", func(page []giteaReview) []giteaReview { return page })
	slices.SortFunc(reviews, func(a, b giteaReview) int { return cmp.Compare(a.ID, b.ID) })
	latest := map[int64]giteaReview{}
	for _, review := range reviews {
		if parseReview(review.State) != "" || review.State == "REQUEST_REVIEW" {
			latest[review.User.ID] = review
		}
	}
	for _, review := range latest {
		if !review.Dismissed {
			sum = sum.and(parseReview(review.State))
		}
	}
	return sum, err
}

// giteaPages reads a short list, page by page. items takes the list's items from one answer.
func giteaPages[Page, Item any](ctx context.Context, g gitea, endpoint string, items func(Page) []Item) ([]Item, error) {
	var all []Item
	for number := 1; number <= maxPages; number++ {
		var page Page
		headers, err := g.rest(ctx, neutralDir, &page, fmt.Sprintf("%s?limit=%d&page=%d", endpoint, giteaPageSize, number))
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
		// The total may be missing, or count items that this login can't see. An empty page ends the list then.
		if total, err := totalCount(headers); len(items(page)) == 0 || err == nil && len(all) >= total {
			return all, nil
		}
	}
	return nil, fmt.Errorf("%s has more than %d pages, which is past the limit", endpoint, maxPages)
}
