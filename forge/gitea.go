package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sourcegraph/conc/pool"
)

const (
	// giteaPageSize is the server's default cap; it may be set lower.
	giteaPageSize = 50
	// giteaMaxPRs bounds a repository, since Gitea can't filter by branch.
	giteaMaxPRs = 5000
	giteaFanOut = 4
)

// tea prints the status and the headers on stderr.

type gitea struct {
	account
	path string
}

type giteaBranch struct {
	// Label stays the branch's name after it is deleted; "ref" does not.
	Label, SHA string
	RepoID     int64 `json:"repo_id"`
}

type giteaPR struct {
	Number     int
	State      string
	Merged     bool
	Head, Base giteaBranch
	URL        string    `json:"html_url"`
	CreatedAt  time.Time `json:"created_at"`
	MergedAt   time.Time `json:"merged_at"`
	ClosedAt   time.Time `json:"closed_at"`
}

func (p giteaPR) listed() listed {
	state := State(strings.ToUpper(p.State))
	if p.Merged {
		state = Merged
	}
	return listed{
		PR: PR{
			Number: p.Number, State: state, URL: p.URL, Head: p.Head.SHA, Base: p.Base.Label,
			CreatedAt: p.CreatedAt, EndedAt: firstTime(p.MergedAt, p.ClosedAt),
		},
		branch: p.Head.Label, fork: p.Head.RepoID != p.Base.RepoID,
	}
}

// rest decodes an answer into result and returns its headers. tea exits with 0
// whatever the status is.
func (g gitea) rest(ctx context.Context, dir string, result any, endpoint string, flags ...string) ([]byte, error) {
	statusLine := regexp.MustCompile(`(?m)^HTTP/\S+ (\d{3}[^\r\n]*)`)
	args := append([]string{"--include"}, flags...)
	if !g.named {
		args = append(args, "--login="+g.key) // else tea takes any login
	}
	out, err := g.api(ctx, dir, nil, append(args, endpoint)...)
	if err != nil {
		return nil, err
	}
	status := statusLine.FindSubmatch(out.Stderr)
	if status == nil {
		return nil, unexpected(slices.Concat(out.Stderr, out.Stdout))
	}
	if status[1][0] != '2' {
		return nil, fmt.Errorf("tea api %s: HTTP %s\n%.500s", endpoint, status[1], strings.TrimSpace(string(out.Stdout)))
	}
	if err := json.Unmarshal(out.Stdout, result); err != nil {
		return nil, unexpected(out.Stdout)
	}
	return out.Stderr, nil
}

func (g gitea) whoami(ctx context.Context) error {
	var user struct{ Login string }
	if _, err := g.rest(ctx, nowhere, &user, "/user"); err != nil {
		return err
	}
	if user.Login == "" {
		return errAnonymous
	}
	return nil
}

// list reads every PR of the repository. Only the list gives a merged PR's true
// head: the single-PR endpoint follows later pushes to the branch.
func (g gitea) list(ctx context.Context, _ []string) ([]listed, error) {
	all, total, err := g.page(ctx, 1)
	if err != nil {
		return nil, err
	}
	if total > giteaMaxPRs {
		return nil, fmt.Errorf("the repository has %d PRs, which is past the limit of %d", total, giteaMaxPRs)
	}
	rest := pool.NewWithResults[[]listed]().WithContext(ctx).WithMaxGoroutines(giteaFanOut).WithCancelOnError().WithFirstError()
	for number, size := 2, len(all); size > 0 && (number-1)*size < total; number++ {
		rest.Go(func(ctx context.Context) ([]listed, error) {
			prs, _, err := g.page(ctx, number)
			return prs, err
		})
	}
	pages, err := rest.Wait()
	if err != nil {
		return nil, err
	}
	all = append(all, slices.Concat(pages...)...)
	numbers := map[int]bool{}
	for _, pr := range all {
		if pr.Number > 0 {
			numbers[pr.Number] = true
		}
	}
	if len(numbers) < total {
		return nil, fmt.Errorf("the server listed only %d of its %d PRs", len(numbers), total)
	}
	return all, nil
}

// page reads oldest first, so that a PR opened meanwhile moves no other.
func (g gitea) page(ctx context.Context, number int) (prs []listed, total int, err error) {
	totalHeader := regexp.MustCompile(`(?mi)^X-Total-Count: *(\d+)`)
	var answer []giteaPR
	headers, err := g.rest(ctx, nowhere, &answer, fmt.Sprintf("/repos/%s/pulls?state=all&sort=oldest&limit=%d&page=%d", g.path, giteaPageSize, number))
	if err != nil {
		return nil, 0, err
	}
	count := totalHeader.FindSubmatch(headers)
	if count == nil {
		return nil, 0, errors.New("the server's answer has no X-Total-Count header")
	}
	for _, pr := range answer {
		prs = append(prs, pr.listed())
	}
	total, err = strconv.Atoi(string(count[1]))
	return prs, total, err
}

func (g gitea) create(ctx context.Context, request Request) (listed, error) {
	if request.Draft {
		request.Title = "WIP: " + request.Title
	}
	// tea splits an argument at its commas, but takes a file as it is, less one
	// final newline. It runs beside the files, since their path may have a comma too.
	dir, err := os.MkdirTemp("", "fr-pr-")
	if err != nil {
		return listed{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	flags := []string{"--method", "POST"}
	for _, field := range []struct{ name, text string }{
		{"head", request.Branch}, {"base", request.Base}, {"title", request.Title}, {"body", request.Body},
	} {
		if err := os.WriteFile(filepath.Join(dir, field.name), []byte(field.text+"\n"), 0o600); err != nil {
			return listed{}, err
		}
		flags = append(flags, "-F", field.name+"=@"+field.name)
	}
	var pr giteaPR
	_, err = g.rest(ctx, dir, &pr, "/repos/"+g.path+"/pulls", flags...)
	return pr.listed(), err
}
