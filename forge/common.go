package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"fr/runner"
)

const (
	// queryTimeout covers a login check, or a whole lookup with all its pages.
	queryTimeout = 15 * time.Second
	// createTimeout is longer, since a server compares the branches before it answers.
	createTimeout = time.Minute
)

// dialect is the part of a Forge that differs between GitHub, GitLab and Gitea.
type dialect interface {
	// whoami returns the name of the logged-in user, or "" if the server treats the request as anonymous.
	whoami(ctx context.Context) (string, error)
	// identify looks up a repository on the same server.
	identify(ctx context.Context, path string) (identity, error)
	// list returns at least the PRs of the branches, in any order. It includes the feedback if the same request can.
	list(ctx context.Context, branches []string, with feedback) ([]listedPR, error)
	// get returns ErrNoPR if the repository has no such PR.
	get(ctx context.Context, number int, with feedback) (listedPR, error)
	// create opens a PR for a branch of fork, or of the repository itself if fork is zero.
	create(ctx context.Context, request Request, fork identity) (listedPR, error)
	retarget(ctx context.Context, number int, base string) (listedPR, error)
	// headRef returns the ref that holds a PR's head in the repository.
	headRef(number int) string
}

// identity is a repository's id, which outlasts a rename, and its present path.
type identity struct{ id, path string }

// listedPR is a PR with its source branch, and whether that branch is in a fork.
type listedPR struct {
	PR
	branch string
	fork   bool
	// source is the repository that has the branch. Only get is sure to fill in its path, and the title.
	source identity
	title  string
}

// isFrom reports whether the PR's branch is in fork, or in the PR's own repository if fork is zero.
func (l listedPR) isFrom(fork identity) bool {
	if fork.id == "" {
		return !l.fork
	}
	return l.source.id == fork.id
}

// validated returns the PR, or an error if the server left out a field that callers rely on.
func (l listedPR) validated() (PR, error) {
	pr := l.PR
	if pr.State == Open {
		pr.EndedAt = time.Time{} // a reopened PR may still have the time at which it was closed
	} else {
		pr.Checks, pr.Review = "", ""
	}
	known := pr.State == Open || (pr.State == Merged || pr.State == Closed) && !pr.EndedAt.IsZero()
	if !known || pr.Number <= 0 || pr.URL == "" || pr.CreatedAt.IsZero() {
		return PR{}, fmt.Errorf("the answer about PR %d (state %q) is incomplete", pr.Number, pr.State)
	}
	return pr, nil
}

// firstTime returns the first of the times that is not zero.
func firstTime(times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

// commonForge implements Forge. It wraps a dialect with what all forges share: deadlines, validation, filtering and sorting.
type commonForge struct {
	account account
	path    string
	dialect dialect
	// fork is the path of the repository that has the branches, or "" if this one has them.
	fork string
	// feedback is what a lookup reads besides the PRs.
	feedback feedback
	// The deadlines are fields so that a test need not wait them out.
	queryTimeout, createTimeout time.Duration
}

func newForge(a account, path string) Forge {
	c := commonForge{account: a, path: path, queryTimeout: queryTimeout, createTimeout: createTimeout}
	switch a.kind {
	case GitHub:
		c.dialect = github{a, path}
	case GitLab:
		c.dialect = gitlab{a, path}
	case Gitea:
		c.dialect = gitea{a, path}
	}
	return c
}

// common returns what is behind a Forge that this package made. It panics for any other.
func common(f Forge) commonForge { return f.(commonForge) }

func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w (%s)", runner.ErrTimeout, limit))
}

func (c commonForge) Repository() Repository {
	return Repository{Kind: c.account.kind, Host: c.account.server.host(), Path: c.path}
}

func (c commonForge) name() string { return c.account.server.hostAndPath() + "/" + c.path }

func (c commonForge) Login(ctx context.Context) error {
	if _, err := c.account.findClient(); err != nil {
		return err
	}
	ctx, cancel := withTimeout(ctx, c.queryTimeout)
	defer cancel()
	if user, err := c.dialect.whoami(ctx); err != nil || user == "" {
		return fmt.Errorf("%s did not confirm a login: %w\nif the server is reachable, run: %s",
			c.account.server.hostAndPath(), cmp.Or(err, errAnonymous), c.account.loginCommand())
	}
	return nil
}

func (c commonForge) Lookup(ctx context.Context, branches []string) (map[string][]PR, error) {
	ctx, cancel := withTimeout(ctx, c.queryTimeout)
	defer cancel()
	found, err := c.lookup(ctx, slices.Compact(slices.Sorted(slices.Values(branches))))
	if err != nil {
		return nil, fmt.Errorf("looking up PRs of %s: %w", c.name(), err)
	}
	return found, nil
}

func (c commonForge) lookup(ctx context.Context, branches []string) (map[string][]PR, error) {
	found := map[string][]PR{}
	if len(branches) == 0 {
		return found, nil
	}
	if err := validText(branches...); err != nil {
		return nil, err
	}
	fork := c.identifyFork(ctx)
	all, listErr := c.list(ctx, branches)
	source, err := fork()
	if err := cmp.Or(listErr, err); err != nil {
		return nil, err
	}
	seen := map[int]bool{} // if a PR is opened between two requests, another can appear on both pages
	for _, item := range all {
		if _, wanted := slices.BinarySearch(branches, item.branch); !wanted || !item.isFrom(source) || seen[item.Number] {
			continue
		}
		pr, err := item.validated()
		if err != nil {
			return nil, err
		}
		seen[pr.Number] = true
		found[item.branch] = append(found[item.branch], pr)
	}
	for _, prs := range found {
		slices.SortFunc(prs, func(a, b PR) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), b.Number-a.Number) })
	}
	c.addFeedback(ctx, found)
	return found, nil
}

func (c commonForge) Create(ctx context.Context, request Request) (PR, error) {
	ctx, cancel := withTimeout(ctx, c.createTimeout)
	defer cancel()
	pr, err := c.create(ctx, request)
	if err != nil {
		return PR{}, fmt.Errorf("opening a PR in %s: %w", c.name(), err)
	}
	return pr, nil
}

func (c commonForge) create(ctx context.Context, request Request) (PR, error) {
	if request.Branch == "" || request.Base == "" || request.Title == "" {
		return PR{}, errors.New("a branch, a base and a title are required")
	}
	if err := validText(request.Branch, request.Base, request.Title, request.Body); err != nil {
		return PR{}, err
	}
	fork, err := c.identifyFork(ctx)()
	if err != nil {
		return PR{}, err
	}
	created, err := c.dialect.create(ctx, request, fork)
	if err != nil {
		return PR{}, err
	}
	return created.validated()
}

// validText rejects invalid UTF-8, which encoding/json would silently replace.
func validText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%.60q is not valid UTF-8", text)
		}
	}
	return nil
}
