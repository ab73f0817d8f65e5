package closeout

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/landed"
	"fr/cmd/internal/repo/upstream"
	"fr/forge"
	"fr/gitops"
	"fr/state"
)

// Verify tells whether a branch is merged for good into origin's branch trunk,
// which is "" for the default one. What can't be found out is a verdict of no.
func Verify(ctx context.Context, p *repo.Project, name, trunk string) (Verdict, error) {
	if err := cmp.Or(branch.CheckName(ctx, name), branch.CheckName(ctx, cmp.Or(trunk, name))); err != nil {
		return Verdict{}, err
	}
	f, err := gather(ctx, p, name, trunk)
	if err = cmp.Or(context.Cause(ctx), err); err != nil { // an interrupted question is not a verdict
		return Verdict{}, err
	}
	return judge(f), nil
}

func gather(ctx context.Context, p *repo.Project, name, trunk string) (facts, error) {
	b, err := fetchBranch(ctx, p, name, trunk)
	f := facts{branch: name, trunk: cmp.Or(b.trunk.Name, trunk)}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		f.obstacle = refused
		return f, nil
	} else if err != nil {
		return f, err
	}
	record, err := p.Store.Find(name)
	if errors.Is(err, fs.ErrNotExist) {
		record = state.Record{Branch: name}
	} else if err != nil {
		return f, err
	}
	f.pr, f.prErr = upstream.Of(ctx, p, name).PR(ctx, record)
	heads, err := foremost(ctx, p.Git, b.heads())
	if err != nil {
		return f, err
	}
	for _, h := range heads {
		f.copies = append(f.copies, examine(ctx, p, h, b.trunk, f.pr))
	}
	if len(heads) == 1 && heads[0].local != "" && f.pr == nil {
		start, err := landed.Start(ctx, p.Git, name)
		if err != nil {
			return f, err
		} else if start == b.local && f.copies[0].answer.Landed {
			p.Log.Warnf("%s has not moved since it was made, so it may hold no work of its own", name)
		}
	}
	return f, nil
}

// foremost drops a copy that is only behind the other. Its drafts, which the
// other may have rewritten since, need not have landed.
func foremost(ctx context.Context, repo *gitops.Repo, heads []head) ([]head, error) {
	if len(heads) < 2 {
		return heads, nil
	}
	for i, h := range heads {
		if ahead, err := repo.Descends(ctx, h.tip, heads[1-i].tip); ahead || err != nil {
			return []head{h}, err
		}
	}
	return heads, nil
}

func examine(ctx context.Context, p *repo.Project, h head, trunk upstream.DefaultBranch, pr *forge.PR) examined {
	question, result := trunk.Question(h.tip, pr), examined{head: h}
	if result.answer, result.err = landed.Check(ctx, p.Git, question); result.answer.Landed {
		result.reverted, result.err = landed.Reverted(ctx, p.Git, question)
	}
	return result
}
