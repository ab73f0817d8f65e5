package closeout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/repo/landed"
	"fr/gitops"
)

const (
	recordsFolder = "docs/superpowers/"
	archiveFolder = recordsFolder + "implemented/"
)

// isRecord reports whether a path lies in docs/superpowers/<kind>/, and is not archived.
func isRecord(path string) bool {
	rest, inside := strings.CutPrefix(path, recordsFolder)
	return inside && strings.Contains(rest, "/") && !strings.HasPrefix(path, archiveFolder)
}

// work is what is left to archive for a branch.
type work struct {
	finishedBranch
	// records are the files that the branch added, and that are or will be on the trunk.
	records map[string]gitops.Entry
	// landed means that no record is still on its way there.
	landed bool
	// chore is the branch that archives them; committed means that it has done so.
	chore     string
	committed bool
}

// findWork uses git alone, and asks no forge.
func findWork(ctx context.Context, p *repo.Project, name string) (w work, err error) {
	if err := branch.CheckName(ctx, name); err != nil {
		return w, err
	}
	if w.finishedBranch, err = fetchBranch(ctx, p, name, ""); err != nil {
		return w, err
	} else if name == w.trunk.Name {
		return w, refusal.New(refusal.BadBranch, "%s is the default branch, which is never closed out", name).Then("name the branch that was merged into it")
	}
	if err := w.findRecords(ctx, p.Git); err != nil || len(w.records) == 0 {
		return w, err
	}
	return w, w.nameChore(ctx, p.Git)
}

func (w *work) findRecords(ctx context.Context, repo *gitops.Repo) error {
	w.records, w.landed = map[string]gitops.Entry{}, true
	onTrunk, err := repo.Store().Tree(ctx, w.trunk.Tip)
	if err != nil {
		return err
	}
	for _, h := range w.heads() {
		question := w.trunk.Question(h.tip, nil)
		added, err := landed.Added(ctx, repo, h.local, question)
		if err != nil {
			return err
		}
		if added = slices.DeleteFunc(added, func(path string) bool { return !isRecord(path) }); len(added) == 0 {
			continue
		}
		atTip, err := repo.Store().Tree(ctx, h.tip)
		if err != nil {
			return err
		}
		answer, err := landed.Check(ctx, repo, question)
		if err != nil {
			return err
		}
		for _, path := range added {
			switch {
			case !atTip[path].Exists():
			case onTrunk[path].Exists():
				w.records[path] = onTrunk[path]
			case slices.Contains(answer.Missing, path): // otherwise the trunk had it, and has moved or dropped it
				w.records[path], w.landed = atTip[path], false
			}
		}
	}
	return nil
}

// nameChore passes over a name that is in git's way, or that an earlier close-out has used.
func (w *work) nameChore(ctx context.Context, repo *gitops.Repo) error {
	known, err := repo.Branches(ctx)
	if err != nil {
		return err
	}
	prefix := "chore/closeout-"
	if known.Local["chore"] != "" {
		prefix = "chore-closeout-"
	}
	for attempt := 1; ; attempt++ {
		if w.chore = prefix + w.name; attempt > 1 {
			w.chore = fmt.Sprintf("%s%d-%s", prefix, attempt, w.name)
		}
		tip := cmp.Or(known.Local[w.chore], known.Origin[w.chore])
		if tip == "" && branch.CheckFree(w.chore, known) == nil {
			return nil
		} else if tip == "" {
			continue
		}
		tree, err := repo.Store().Tree(ctx, tip)
		if err != nil {
			return err
		}
		if waiting, archived := w.countIn(tree); waiting+archived == len(w.records) {
			w.committed = waiting == 0
			return nil
		}
	}
}

// countIn counts the records that a tree has in their place, and those that it has archived.
func (w *work) countIn(tree map[string]gitops.Entry) (waiting, archived int) {
	inArchive := map[gitops.OID]bool{}
	for path, entry := range tree {
		if strings.HasPrefix(path, archiveFolder) {
			inArchive[entry.ID] = true
		}
	}
	for path, entry := range w.records {
		if tree[path].Exists() {
			waiting++
		} else if inArchive[entry.ID] {
			archived++
		}
	}
	return waiting, archived
}

func (w *work) paths() []string { return slices.Sorted(maps.Keys(w.records)) }
