package upstream

import (
	"context"
	"sync"

	"fr/cmd/internal/repo"
	"fr/forge"
	"fr/state"
)

// prCache asks the forge each question once.
type prCache struct {
	project *repo.Project
	// withFeedback also asks for CI results and reviews. It is set before the first question.
	withFeedback bool
	byBranch     func() (map[string][]forge.PR, error)

	mu sync.Mutex
	// numbered has the PRs that were asked for by their number.
	numbered map[int]func() (*forge.PR, error)
}

func newPRCache(ctx context.Context, p *repo.Project, branches []string) *prCache {
	c := &prCache{project: p, numbered: map[int]func() (*forge.PR, error){}}
	c.byBranch = sync.OnceValues(func() (map[string][]forge.PR, error) {
		server, err := c.server(ctx)
		if err != nil || server == nil {
			return nil, err
		}
		return server.Lookup(ctx, branches)
	})
	return c
}

// server returns nil if the repository has no forge.
func (c *prCache) server(ctx context.Context) (forge.Forge, error) {
	server, err := c.project.Forge(ctx)
	if err != nil || server == nil || !c.withFeedback {
		return server, err
	}
	return forge.WithFeedback(server), nil
}

func (c *prCache) byNumber(ctx context.Context, number int) (*forge.PR, error) {
	c.mu.Lock()
	if c.numbered[number] == nil {
		c.numbered[number] = sync.OnceValues(func() (*forge.PR, error) {
			server, err := c.server(ctx)
			if err != nil || server == nil {
				return nil, err
			}
			details, err := forge.Get(ctx, server, number)
			if err != nil {
				return nil, err
			}
			return &details.PR, nil
		})
	}
	get := c.numbered[number]
	c.mu.Unlock()
	return get()
}

// WithFeedback is like OfRecords, and also asks for the CI results and the reviews of each open PR.
func WithFeedback(ctx context.Context, p *repo.Project, records ...state.Record) *Lookup {
	l := OfRecords(ctx, p, records...)
	l.prs.withFeedback = true
	return l
}

// ReusePRs makes l answer with the PRs of an earlier Lookup for the same workspaces, in place of asking the forge.
func (l *Lookup) ReusePRs(earlier *Lookup) { l.prs = earlier.prs }
