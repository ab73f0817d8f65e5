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
	// askTimeout covers a whole lookup, with all its pages.
	askTimeout = 15 * time.Second
	// createTimeout is longer, since a server compares the branches before it answers.
	createTimeout = time.Minute
)

// dialect is what differs between the forges.
type dialect interface {
	// whoami fails unless the server accepts the login.
	whoami(ctx context.Context) error
	// list returns at least the PRs of the branches, in any order.
	list(ctx context.Context, branches []string) ([]listed, error)
	create(ctx context.Context, request Request) (listed, error)
}

// listed is a PR and where it comes from.
type listed struct {
	PR
	branch string
	fork   bool
}

// checked returns the PR, unless the server left out what a caller relies on.
func (l listed) checked() (PR, error) {
	pr := l.PR
	if pr.State == Open {
		pr.EndedAt = time.Time{} // one that was reopened may still carry it
	}
	known := pr.State == Open || (pr.State == Merged || pr.State == Closed) && !pr.EndedAt.IsZero()
	if !known || pr.Number <= 0 || pr.URL == "" || pr.CreatedAt.IsZero() {
		return PR{}, fmt.Errorf("the answer about PR %d (state %q) is incomplete", pr.Number, pr.State)
	}
	return pr, nil
}

// firstTime returns the first time that the server gave.
func firstTime(times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

// calls adds what the forges share to a dialect: deadlines, filtering and order.
type calls struct {
	account account
	path    string
	dialect dialect
	// The deadlines are fields so that a test need not wait them out.
	askTimeout, createTimeout time.Duration
}

func newForge(a account, path string) Forge {
	c := calls{account: a, path: path, askTimeout: askTimeout, createTimeout: createTimeout}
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

func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w (%s)", runner.ErrTimeout, limit))
}

func (c calls) Repository() Repository {
	return Repository{Kind: c.account.kind, Host: c.account.server.host(), Path: c.path}
}

func (c calls) name() string { return c.account.server.site() + "/" + c.path }

func (c calls) Login(ctx context.Context) error {
	if _, err := c.account.program(); err != nil {
		return err
	}
	ctx, cancel := within(ctx, c.askTimeout)
	defer cancel()
	if err := c.dialect.whoami(ctx); err != nil {
		return fmt.Errorf("%s did not confirm a login: %w\nif the server is reachable, run: %s",
			c.account.server.site(), err, c.account.loginCommand())
	}
	return nil
}

func (c calls) Lookup(ctx context.Context, branches []string) (map[string][]PR, error) {
	ctx, cancel := within(ctx, c.askTimeout)
	defer cancel()
	found, err := c.lookup(ctx, slices.Compact(slices.Sorted(slices.Values(branches))))
	if err != nil {
		return nil, fmt.Errorf("looking up PRs of %s: %w", c.name(), err)
	}
	return found, nil
}

func (c calls) lookup(ctx context.Context, branches []string) (map[string][]PR, error) {
	found := map[string][]PR{}
	if len(branches) == 0 {
		return found, nil
	}
	if err := validText(branches...); err != nil {
		return nil, err
	}
	all, err := c.dialect.list(ctx, branches)
	if err != nil {
		return nil, err
	}
	seen := map[int]bool{} // a PR opened between two pages pushes another onto both
	for _, item := range all {
		if _, wanted := slices.BinarySearch(branches, item.branch); !wanted || item.fork || seen[item.Number] {
			continue
		}
		pr, err := item.checked()
		if err != nil {
			return nil, err
		}
		seen[pr.Number] = true
		found[item.branch] = append(found[item.branch], pr)
	}
	for _, prs := range found {
		slices.SortFunc(prs, func(a, b PR) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), b.Number-a.Number) })
	}
	return found, nil
}

func (c calls) Create(ctx context.Context, request Request) (PR, error) {
	ctx, cancel := within(ctx, c.createTimeout)
	defer cancel()
	pr, err := c.create(ctx, request)
	if err != nil {
		return PR{}, fmt.Errorf("opening a PR in %s: %w", c.name(), err)
	}
	return pr, nil
}

func (c calls) create(ctx context.Context, request Request) (PR, error) {
	if request.Branch == "" || request.Base == "" || request.Title == "" {
		return PR{}, errors.New("a branch, a base and a title are required")
	}
	if err := validText(request.Branch, request.Base, request.Title, request.Body); err != nil {
		return PR{}, err
	}
	created, err := c.dialect.create(ctx, request)
	if err != nil {
		return PR{}, err
	}
	return created.checked()
}

// validText refuses what JSON would silently turn into other text.
func validText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%.60q is not valid UTF-8", text)
		}
	}
	return nil
}
