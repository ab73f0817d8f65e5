package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
)

// ErrNoPR means that the repository exists, and has no PR with the number that was asked for.
var ErrNoPR = errors.New("there is no such PR")

// Details is a PR with what is needed to check it out. Anyone who can open a PR chooses its Title and Branch.
type Details struct {
	PR
	Title string
	// Branch is the name of the PR's branch. It may have been deleted, and is "" for a PR that was pushed without one.
	Branch string
	// CrossRepository is set if Branch is not in the PR's own repository. Source is then the path of the repository that has it,
	// such as "owner/name", or "" if that is deleted or hidden.
	CrossRepository bool
	Source          string
	// Own is set if Branch is in the repository whose branches Lookup asks about: the fork, for a Forge from FromFork.
	Own bool
	// Ref is where git can fetch the PR's head from the PR's own repository. After a push it can briefly lag behind Head.
	Ref string
}

// Get returns the PR with the given number, whoever opened it. If there is none, the error is ErrNoPR. f comes from this package.
func Get(ctx context.Context, f Forge, number int) (Details, error) {
	c := common(f)
	ctx, cancel := withTimeout(ctx, c.queryTimeout)
	defer cancel()
	details, err := c.get(ctx, number)
	if err != nil {
		return Details{}, fmt.Errorf("looking up PR %d of %s: %w", number, c.name(), err)
	}
	return details, nil
}

func (c commonForge) get(ctx context.Context, number int) (Details, error) {
	if number <= 0 || number > math.MaxInt32 { // GraphQL's integers have 32 bits
		return Details{}, ErrNoPR
	}
	identified := c.identifyFork(ctx)
	found, getErr := c.getOne(ctx, number)
	fork, err := identified()
	if err := cmp.Or(getErr, err); err != nil {
		return Details{}, err
	}
	details := Details{
		Title: found.title, Branch: found.branch, CrossRepository: found.fork, Own: found.isFrom(fork), Ref: c.dialect.headRef(number),
	}
	if found.fork {
		details.Source = found.source.path
	}
	details.PR, err = found.validated()
	return details, err
}

// Retarget changes the base branch of an open PR, and returns the PR as it then is. f comes from this package.
func Retarget(ctx context.Context, f Forge, number int, base string) (PR, error) {
	c := common(f)
	ctx, cancel := withTimeout(ctx, c.createTimeout)
	defer cancel()
	pr, err := c.retarget(ctx, number, base)
	if err != nil {
		return PR{}, fmt.Errorf("changing the base of PR %d in %s to %s: %w", number, c.name(), base, err)
	}
	return pr, nil
}

func (c commonForge) retarget(ctx context.Context, number int, base string) (PR, error) {
	if base == "" {
		return PR{}, errors.New("a base is required")
	}
	if err := validText(base); err != nil {
		return PR{}, err
	}
	changed, err := c.dialect.retarget(ctx, number, base)
	if err != nil {
		return PR{}, err
	}
	pr, err := changed.validated()
	if err == nil && pr.Base != base { // GitLab and Gitea ignore the request for a PR that has ended
		return PR{}, fmt.Errorf("the server kept the base %s", pr.Base)
	}
	return pr, err
}
