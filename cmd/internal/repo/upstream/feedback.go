package upstream

import (
	"context"
	"sync"

	"fr/cmd/internal/repo"
	"fr/forge"
	"fr/state"
)

// WithFeedback is like OfRecords, and also asks for the CI results and the reviews of each open PR.
func WithFeedback(ctx context.Context, p *repo.Project, records ...state.Record) *Lookup {
	l := OfRecords(ctx, p, records...)
	l.prs = sync.OnceValues(func() (map[string][]forge.PR, error) {
		server, err := p.Forge(ctx)
		if err != nil || server == nil {
			return nil, err
		}
		var branches []string
		for _, record := range records {
			branches = append(branches, record.Branch)
		}
		return forge.WithFeedback(server).Lookup(ctx, branches)
	})
	return l
}

// ReusePRs makes l answer with the PRs of an earlier Lookup for the same workspaces, in place of asking the forge.
func (l *Lookup) ReusePRs(earlier *Lookup) { l.prs = earlier.prs }
