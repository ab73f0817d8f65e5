package forgebed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"fr/forge"
)

// gitea drives a real server through its REST API.
type gitea struct {
	http.Handler
	client      *http.Client
	accessToken string
	// reviewers has a function for each reviewer, which makes their account once.
	reviewers sync.Map
}

// fields is the body of a request.
type fields map[string]any

func (g *gitea) token() string { return g.accessToken }
func (*gitea) pageSize() int   { return giteaPageSize }

// call decodes the answer into result, unless that is nil.
func (g *gitea) call(method, endpoint string, body fields, result any) error {
	content, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, "http://127.0.0.1/api/v1"+endpoint, bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+g.accessToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, endpoint, response.Status, answer)
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer, result)
}

func (g *gitea) create(owner, name string) (string, error) {
	endpoint := "/orgs/" + owner + "/repos"
	if owner == user {
		endpoint = "/user/repos"
	}
	return owner + "/" + name, g.call(http.MethodPost, endpoint,
		fields{"name": name, "private": true, "auto_init": true, "readme": "Default", "default_branch": DefaultBranch}, nil)
}

func (g *gitea) fork(path, owner string) (string, error) {
	var fork struct {
		FullName string `json:"full_name"`
	}
	body := fields{}
	if owner != user {
		body["organization"] = owner
	}
	err := g.call(http.MethodPost, "/repos/"+path+"/forks", body, &fork)
	return fork.FullName, err
}

func (g *gitea) rename(path, name string) error {
	return g.call(http.MethodPatch, "/repos/"+path, fields{"name": name}, nil)
}

func (g *gitea) deleteBranch(path, branch string) error {
	return g.call(http.MethodDelete, "/repos/"+path+"/branches/"+url.PathEscape(branch), nil, nil)
}

func (g *gitea) open(path, source, branch, base string) (int, error) {
	head := branch
	if source != path {
		owner, _, _ := strings.Cut(source, "/")
		head = owner + ":" + branch
	}
	var pr struct{ Number int }
	err := g.call(http.MethodPost, "/repos/"+path+"/pulls", fields{"head": head, "base": base, "title": branch}, &pr)
	return pr.Number, err
}

func pullEndpoint(path string, number int) string {
	return fmt.Sprintf("/repos/%s/pulls/%d", path, number)
}

// head waits until a PR has caught up with its branch, which Gitea sees to
// in the background. Merged before that, it would keep an earlier head for good.
func (g *gitea) head(path string, number int) (string, error) {
	var pr struct {
		State string
		Head  struct{ SHA string }
	}
	if err := g.call(http.MethodGet, pullEndpoint(path, number), nil, &pr); err != nil {
		return "", err
	}
	if pr.State != "open" {
		return "", fmt.Errorf("PR %d of %s is not open", number, path)
	}
	return pr.Head.SHA, retry(func() (bool, error) {
		var refs []struct{ Object struct{ SHA string } }
		if err := g.call(http.MethodGet, fmt.Sprintf("/repos/%s/git/refs/pull/%d/head", path, number), nil, &refs); err != nil {
			return false, err
		}
		if len(refs) != 1 || refs[0].Object.SHA != pr.Head.SHA {
			return true, fmt.Errorf("PR %d of %s is at %v, and its branch at %s", number, path, refs, pr.Head.SHA)
		}
		return false, nil
	})
}

// merge waits out the check for conflicts that follows each push.
func (g *gitea) merge(path string, number int, method Method) error {
	if _, err := g.head(path, number); err != nil {
		return err
	}
	return retry(func() (bool, error) {
		err := g.call(http.MethodPost, pullEndpoint(path, number)+"/merge", fields{"Do": method}, nil)
		return err != nil && strings.Contains(err.Error(), "try again later"), err
	})
}

func (g *gitea) close(path string, number int) error {
	return g.call(http.MethodPatch, pullEndpoint(path, number), fields{"state": "closed"}, nil)
}

func (g *gitea) pr(path string, number int) (PR, error) {
	var pr struct {
		State, Title, Body string
		Merged, Draft      bool
		Head, Base         struct {
			Label string
			Repo  struct {
				FullName string `json:"full_name"`
			}
		}
	}
	if err := g.call(http.MethodGet, pullEndpoint(path, number), nil, &pr); err != nil {
		return PR{}, err
	}
	state := forge.State(strings.ToUpper(pr.State))
	if pr.Merged {
		state = forge.Merged
	}
	if pr.Head.Repo == pr.Base.Repo {
		pr.Head.Repo.FullName = ""
	}
	return PR{
		State: state, Fork: pr.Head.Repo.FullName, Branch: pr.Head.Label, Base: pr.Base.Label,
		Title: strings.TrimPrefix(pr.Title, "WIP: "), Body: pr.Body, Draft: pr.Draft,
	}, nil
}
