package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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
	// giteaMaxPRs is the most PRs that a repository may have. Gitea can't filter by branch, so a lookup reads them all.
	giteaMaxPRs = 5000
	// giteaFanOut is how many pages are requested at once.
	giteaFanOut = 4
)

type gitea struct {
	account
	path string
}

type giteaBranch struct {
	// Label is still the branch's name after the branch is deleted, unlike the "ref" field.
	Label, SHA string
	RepoID     int64 `json:"repo_id"`
	Repo       giteaRepository
}

type giteaRepository struct {
	ID       int64
	FullName string `json:"full_name"`
}

// errGiteaNotFound is a 404.
var errGiteaNotFound = errors.New("HTTP 404 Not Found")

type giteaPR struct {
	Number       int
	State, Title string
	Merged       bool
	Head, Base   giteaBranch
	URL          string    `json:"html_url"`
	CreatedAt    time.Time `json:"created_at"`
	MergedAt     time.Time `json:"merged_at"`
	ClosedAt     time.Time `json:"closed_at"`
}

func (p giteaPR) listed() listedPR {
	state := State(strings.ToUpper(p.State))
	if p.Merged {
		state = Merged
	}
	return listedPR{
		PR: PR{
			Number: p.Number, State: state, URL: p.URL, Head: p.Head.SHA, Base: p.Base.Label,
			CreatedAt: p.CreatedAt, EndedAt: firstTime(p.MergedAt, p.ClosedAt),
		},
		branch: p.Head.Label, fork: p.Head.RepoID != p.Base.RepoID,
		source: identity{strconv.FormatInt(p.Head.RepoID, 10), p.Head.Repo.FullName}, title: p.Title,
	}
}

// rest calls an endpoint, decodes the answer into result, and returns the headers. tea exits with 0 whatever the HTTP status
// is, so rest reads the status from stderr, where tea prints it with the headers.
func (g gitea) rest(ctx context.Context, dir string, result any, endpoint string, flags ...string) ([]byte, error) {
	statusLine := regexp.MustCompile(`(?m)^HTTP/\S+ (\d{3}[^\r\n]*)`)
	args := append([]string{"--include"}, flags...)
	if !g.fromEnv {
		args = append(args, "--login="+g.key) // otherwise tea picks a login itself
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
		failure := fmt.Errorf("HTTP %s", status[1])
		if bytes.HasPrefix(status[1], []byte("404")) {
			failure = errGiteaNotFound
		}
		return nil, fmt.Errorf("tea api %s: %w\n%.500s", endpoint, failure, strings.TrimSpace(string(out.Stdout)))
	}
	if err := json.Unmarshal(out.Stdout, result); err != nil {
		return nil, unexpected(out.Stdout)
	}
	return out.Stderr, nil
}

func (g gitea) whoami(ctx context.Context) (string, error) {
	var user struct{ Login string }
	_, err := g.rest(ctx, neutralDir, &user, "/user")
	return user.Login, err
}

// list reads every PR of the repository. Only the list gives a merged PR's true
// head: the single-PR endpoint follows later pushes to the branch.
func (g gitea) list(ctx context.Context, _ []string, _ feedback) ([]listedPR, error) {
	all, total, err := g.page(ctx, 1)
	if err != nil {
		return nil, err
	}
	if total > giteaMaxPRs {
		return nil, fmt.Errorf("the repository has %d PRs, which is past the limit of %d", total, giteaMaxPRs)
	}
	rest := pool.NewWithResults[[]listedPR]().WithContext(ctx).WithMaxGoroutines(giteaFanOut).WithCancelOnError().WithFirstError()
	for number, size := 2, len(all); size > 0 && (number-1)*size < total; number++ {
		rest.Go(func(ctx context.Context) ([]listedPR, error) {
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

// page reads one page of PRs. They are sorted oldest first, so that a PR opened in the meantime does not shift the pages.
func (g gitea) page(ctx context.Context, number int) (prs []listedPR, total int, err error) {
	var answer []giteaPR
	headers, err := g.rest(ctx, neutralDir, &answer,
		fmt.Sprintf("/repos/%s/pulls?state=all&sort=oldest&limit=%d&page=%d", g.path, giteaPageSize, number))
	if err != nil {
		return nil, 0, err
	}
	for _, pr := range answer {
		prs = append(prs, pr.listed())
	}
	total, err = totalCount(headers)
	return prs, total, err
}

// totalCount returns the length of the whole list that an answer is one page of.
func totalCount(headers []byte) (int, error) {
	count := regexp.MustCompile(`(?mi)^X-Total-Count: *(\d+)`).FindSubmatch(headers)
	if count == nil {
		return 0, errors.New("the server's answer has no X-Total-Count header")
	}
	return strconv.Atoi(string(count[1]))
}

func (g gitea) identify(ctx context.Context, path string) (identity, error) {
	var found giteaRepository
	_, err := g.rest(ctx, neutralDir, &found, "/repos/"+path)
	if errors.Is(err, errGiteaNotFound) || err == nil && found.ID == 0 {
		err = errNotVisible
	}
	return identity{strconv.FormatInt(found.ID, 10), found.FullName}, err
}

func (gitea) headRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (g gitea) pullEndpoint(number int) string {
	return fmt.Sprintf("/repos/%s/pulls/%d", g.path, number)
}

func (g gitea) get(ctx context.Context, number int, _ feedback) (listedPR, error) {
	var pr giteaPR
	_, err := g.rest(ctx, neutralDir, &pr, g.pullEndpoint(number))
	if errors.Is(err, errGiteaNotFound) { // either the PR or the repository is missing
		_, err = g.identify(ctx, g.path)
		return listedPR{}, cmp.Or(err, ErrNoPR)
	} else if err != nil || pr.State != "closed" {
		return pr.listed(), err
	}
	// The answer follows later pushes to the branch, while the PR's ref stays at the head that was merged or closed.
	var refs []struct{ Object struct{ SHA string } }
	_, err = g.rest(ctx, neutralDir, &refs, "/repos/"+g.path+"/git/"+g.headRef(number))
	if err != nil && !errors.Is(err, errGiteaNotFound) {
		return listedPR{}, err
	}
	pr.Head.SHA = ""
	if len(refs) == 1 {
		pr.Head.SHA = refs[0].Object.SHA
	}
	return pr.listed(), nil
}

func (g gitea) create(ctx context.Context, request Request, fork identity) (listedPR, error) {
	if request.Draft {
		request.Title = "WIP: " + request.Title
	}
	return g.write(ctx, "POST", "/repos/"+g.path+"/pulls",
		map[string]string{"head": fork.qualify(request.Branch), "base": request.Base, "title": request.Title, "body": request.Body})
}

func (g gitea) retarget(ctx context.Context, number int, base string) (listedPR, error) {
	return g.write(ctx, "PATCH", g.pullEndpoint(number), map[string]string{"base": base})
}

// write sends fields to an endpoint that answers with a PR.
func (g gitea) write(ctx context.Context, method, endpoint string, fields map[string]string) (listedPR, error) {
	// The fields are passed in files, because tea splits an argument at its commas but reads a file unchanged, except for
	// one final newline. tea runs in the files' folder, because the folder's path may contain a comma too.
	dir, err := os.MkdirTemp("", "fr-pr-")
	if err != nil {
		return listedPR{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	flags := []string{"--method", method}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(fields[name]+"\n"), 0o600); err != nil {
			return listedPR{}, err
		}
		flags = append(flags, "-F", name+"=@"+name)
	}
	var pr giteaPR
	_, err = g.rest(ctx, dir, &pr, endpoint, flags...)
	return pr.listed(), err
}
