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

// Verify reports whether a branch is merged into defaultBranch on the upstream, and has not been reverted. defaultBranch is
// "" for the upstream's own default. If a remote, the forge or the landed check gives no answer, the branch is not verified.
func Verify(ctx context.Context, p *repo.Project, name, defaultBranch string) (Verdict, error) {
	if err := cmp.Or(branch.CheckName(ctx, name), branch.CheckName(ctx, cmp.Or(defaultBranch, name))); err != nil {
		return Verdict{}, err
	}
	f, err := gather(ctx, p, name, defaultBranch)
	if err = cmp.Or(context.Cause(ctx), err); err != nil { // an interrupted check must not be reported as "not merged"
		return Verdict{}, err
	}
	return judge(f), nil
}

func gather(ctx context.Context, p *repo.Project, name, defaultBranch string) (facts, error) {
	b, err := fetchBranch(ctx, p, name, defaultBranch)
	f := facts{branch: name, remote: b.defaultBranch.Remote, defaultBranch: cmp.Or(b.defaultBranch.Name, defaultBranch)}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		f.fetchRefusal = refused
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
	f.pr, f.prErr = upstream.OfRecords(ctx, p, record).PR(ctx, record)
	copies, err := dropAncestor(ctx, p.Git, b.copies())
	if err != nil {
		return f, err
	}
	for _, c := range copies {
		f.copies = append(f.copies, checkCopy(ctx, p, c, b.defaultBranch, f.pr))
	}
	if len(copies) == 1 && copies[0].local != "" && f.pr == nil {
		start, err := landed.Start(ctx, p.Git, name)
		if err != nil {
			return f, err
		} else if start == b.local && f.copies[0].answer.Landed {
			p.Log.Warnf("%s has not moved since it was made, so it may hold no work of its own", name)
		}
	}
	return f, nil
}

// dropAncestor leaves out a copy that is an ancestor of the other. The newer copy may have rewritten the older one's
// changes, so those need not have landed.
func dropAncestor(ctx context.Context, repo *gitops.Repo, copies []branchCopy) ([]branchCopy, error) {
	if len(copies) < 2 {
		return copies, nil
	}
	for i, c := range copies {
		if ahead, err := repo.Descends(ctx, c.tip, copies[1-i].tip); ahead || err != nil {
			return []branchCopy{c}, err
		}
	}
	return copies, nil
}

func checkCopy(ctx context.Context, p *repo.Project, c branchCopy, defaultBranch upstream.DefaultBranch, pr *forge.PR) checkedCopy {
	question, result := defaultBranch.Question(c.tip, pr), checkedCopy{branchCopy: c}
	result.answer, result.err = landed.Check(ctx, p, question)
	if result.answer.Landed {
		result.reverted, result.err = landed.Reverted(ctx, p, question)
	}
	return result
}
