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
	"fr/cmd/internal/worktree/superpowers"
	"fr/gitops"
)

const (
	recordsFolder = superpowers.Folder
	archiveFolder = superpowers.ArchiveFolder
)

// isRecord reports whether a path is in docs/superpowers/<kind>/, and is not archived.
func isRecord(path string) bool {
	rest, inside := strings.CutPrefix(path, recordsFolder)
	return inside && strings.Contains(rest, "/") && !strings.HasPrefix(path, archiveFolder)
}

// archiveWork is what is left to archive for a branch.
type archiveWork struct {
	finishedBranch
	// records are the files that the branch added, and that are on the default branch or will be after the merge.
	records map[string]gitops.Entry
	// landed means that every record is on the default branch already.
	landed bool
	// archiveBranch is the branch on which the records are archived. committed means that it already has that commit.
	archiveBranch string
	committed     bool
}

// findArchiveWork fetches a branch and finds the records that it has left to archive. It uses only git, not the forge.
func findArchiveWork(ctx context.Context, p *repo.Project, name string) (w archiveWork, err error) {
	if err := branch.CheckName(ctx, name); err != nil {
		return w, err
	}
	if w.finishedBranch, err = fetchBranch(ctx, p, name, ""); err != nil {
		return w, err
	} else if name == w.defaultBranch.Name {
		return w, refusal.New(refusal.BadBranch, "%s is the default branch, which is never closed out", name).
			Then("name the branch that was merged into it")
	}
	if err := w.findRecords(ctx, p); err != nil || len(w.records) == 0 {
		return w, err
	}
	return w, w.chooseArchiveBranch(ctx, p.Git)
}

func (w *archiveWork) findRecords(ctx context.Context, p *repo.Project) error {
	w.records, w.landed = map[string]gitops.Entry{}, true
	onDefault, err := p.Git.Store().Tree(ctx, w.defaultBranch.Tip)
	if err != nil {
		return err
	}
	for _, c := range w.copies() {
		question := w.defaultBranch.Question(c.tip, nil)
		added, err := landed.Added(ctx, p, c.local, question)
		if err != nil {
			return err
		}
		if added = slices.DeleteFunc(added, func(path string) bool { return !isRecord(path) }); len(added) == 0 {
			continue
		}
		atTip, err := p.Git.Store().Tree(ctx, c.tip)
		if err != nil {
			return err
		}
		answer, err := landed.Check(ctx, p, question)
		if err != nil {
			return err
		}
		for _, path := range added {
			switch {
			case !atTip[path].Exists(): // the branch itself deleted it again
			case onDefault[path].Exists():
				w.records[path] = onDefault[path]
			case slices.Contains(answer.Missing, path): // otherwise it landed, and was then moved or deleted on the default branch
				w.records[path], w.landed = atTip[path], false
			}
		}
	}
	return nil
}

// chooseArchiveBranch names the branch on which the records are archived. It skips a name that conflicts with an
// existing ref, or that an earlier close-out used for other records.
func (w *archiveWork) chooseArchiveBranch(ctx context.Context, repo *gitops.Repo) error {
	known, err := repo.Branches(ctx)
	if err != nil {
		return err
	}
	prefix, disk := "chore/closeout-", repo.Store().Spelling()
	if branch.CheckFree(prefix, known, disk) != nil { // the branch chore, or a folder such as Chore/, is in the way
		prefix = "chore-closeout-"
	}
	for attempt := 1; ; attempt++ {
		w.archiveBranch = prefix + w.name
		if attempt > 1 {
			w.archiveBranch = fmt.Sprintf("%s%d-%s", prefix, attempt, w.name)
		}
		tip := cmp.Or(known.Local[w.archiveBranch], known.Origin[w.archiveBranch])
		if tip == "" && branch.CheckFree(w.archiveBranch, known, disk) == nil {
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

// countIn counts the records that a tree still has at their original path, and those that it has in the archive.
func (w *archiveWork) countIn(tree map[string]gitops.Entry) (waiting, archived int) {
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

func (w *archiveWork) paths() []string { return slices.Sorted(maps.Keys(w.records)) }
