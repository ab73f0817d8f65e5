package forgebed

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"sync"

	"fr/forge"
)

func (g *gitea) setCheck(path, commit, name string, state forge.Checks) error {
	states := map[forge.Checks]string{forge.ChecksPassed: "success", forge.ChecksPending: "pending", forge.ChecksFailed: "failure"}
	return g.call(http.MethodPost, "/repos/"+path+"/statuses/"+commit, fields{"context": name, "state": states[state]}, nil)
}

// review acts as the reviewer through sudo, which the user may do as the server's administrator.
func (g *gitea) review(path string, number int, reviewer string, verdict Verdict) error {
	if verdict == Dismiss {
		return g.dismiss(path, number, reviewer)
	}
	addAccount, _ := g.reviewers.LoadOrStore(reviewer, sync.OnceValue(func() error {
		return g.call(http.MethodPost, "/admin/users", fields{
			"username": reviewer, "email": reviewer + "@example.invalid", "password": rand.Text(), "must_change_password": false,
		}, nil)
	}))
	if err := addAccount.(func() error)(); err != nil {
		return err
	}
	if err := g.call(http.MethodPut, "/repos/"+path+"/collaborators/"+reviewer, fields{"permission": "write"}, nil); err != nil {
		return err
	}
	event := map[Verdict]string{Approve: "APPROVED", RequestChanges: "REQUEST_CHANGES", Comment: "COMMENT"}[verdict]
	return g.call(http.MethodPost, pullEndpoint(path, number)+"/reviews?sudo="+reviewer, fields{"event": event, "body": "A review."}, nil)
}

func (g *gitea) dismiss(path string, number int, reviewer string) error {
	endpoint := pullEndpoint(path, number) + "/reviews"
	last := 0
	for page, more := 1, true; more; page++ {
		var reviews []struct {
			ID    int
			State string
			User  struct{ Login string }
		}
		if err := g.call(http.MethodGet, fmt.Sprint(endpoint, "?page=", page), nil, &reviews); err != nil {
			return err
		}
		for _, review := range reviews {
			if review.User.Login == reviewer && review.State != "COMMENT" {
				last = max(last, review.ID)
			}
		}
		more = len(reviews) > 0
	}
	return g.call(http.MethodPost, fmt.Sprintf("%s/%d/dismissals", endpoint, last), fields{"message": "Dismissed."}, nil)
}
