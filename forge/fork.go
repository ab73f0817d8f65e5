package forge

import (
	"context"
	"fmt"
	"strings"
)

// FromFork returns the Forge for a user who pushes to fork and opens PRs in upstream. Its Lookup returns upstream's PRs from the
// fork's branches and no others, and its Create opens such a PR. Both arguments come from Detect. If they are the same
// repository, the result is upstream.
func FromFork(upstream, fork Forge) (Forge, error) {
	c, source := common(upstream), common(fork)
	if c.account.kind != source.account.kind || c.account.server.hostAndPath() != source.account.server.hostAndPath() {
		return nil, fmt.Errorf("%s can't have PRs from %s, which is on another server", c.name(), source.name())
	}
	if !strings.EqualFold(c.path, source.path) {
		c.fork = source.path
	}
	return c, nil
}

// ForkOf returns the fork of a Forge from FromFork, for PRs within that fork. For any other Forge it returns nil.
func ForkOf(f Forge) Forge {
	if c := common(f); c.fork != "" {
		return newForge(c.account, c.fork)
	}
	return nil
}

// identifyFork starts to look the fork up, and returns a function that waits for the answer. That is zero if there is no fork.
// PRs are matched to the fork by its id, because a remote's URL keeps working after the repository is renamed.
func (c commonForge) identifyFork(ctx context.Context) func() (identity, error) {
	if c.fork == "" {
		return func() (identity, error) { return identity{}, nil }
	}
	var fork identity
	done := make(chan error, 1)
	go func() {
		var err error
		fork, err = c.dialect.identify(ctx, c.fork)
		done <- err
	}()
	return func() (identity, error) {
		if err := <-done; err != nil {
			return identity{}, fmt.Errorf("the fork %s: %w", c.fork, err)
		}
		return fork, nil
	}
}

func (i identity) owner() string {
	owner, _, _ := strings.Cut(i.path, "/")
	return owner
}

// qualify names a branch of this fork as GitHub and Gitea do. Without a fork, it returns the branch.
func (i identity) qualify(branch string) string {
	if i.id == "" {
		return branch
	}
	return i.owner() + ":" + branch
}
