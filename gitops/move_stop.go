package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fr/state/safefs"
)

// AimAtStop is like Aim, for a move that leaves the checkout as if the operation had stopped there. Uncommitted work becomes the
// operation's autostash, which git applies when it is finished or aborted.
func (m *Move) AimAtStop(ctx context.Context, repo *Repo, stop *Stop) (inTheWay []string, err error) {
	m.stop, m.Opens = stop, stop.Operation
	if !m.From.IsClean() {
		staged, err := repo.git().helperCommit(ctx, "index on "+m.Branch, m.From.Index, m.From.Head)
		if err != nil {
			return nil, err
		}
		if m.Stash, err = repo.git().helperCommit(ctx, "On "+m.Branch+": autostash", m.From.Files, m.From.Head, staged); err != nil {
			return nil, err
		}
	}
	return m.Aim(ctx, repo, Work{Head: stop.Head, Index: stop.tree, Files: stop.tree})
}

// beginStop writes the operation's files, and so records the autostash before the work leaves the checkout.
func (m *Move) beginStop(ctx context.Context) error {
	if m.stop == nil {
		return nil
	}
	files := m.stop.state
	if m.Opens == Rebase {
		files[rebaseFolder+"/head-name"] = LocalRef(m.Branch) + "\n"
		if m.Stash != "" {
			files[rebaseFolder+"/autostash"] = string(m.Stash) + "\n"
		}
		if err := os.Mkdir(filepath.Join(m.checkout.GitDir, rebaseFolder), 0o777); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := writeText(filepath.Join(m.checkout.GitDir, name), os.O_CREATE|os.O_TRUNC, content); err != nil {
			return err
		}
	}
	if m.Opens == Rebase {
		return m.checkout.SetOwnRef(ctx, "REBASE_HEAD", RefValue(m.stop.Incoming), "fr sync")
	}
	return m.checkout.SetOwnRef(ctx, "MERGE_AUTOSTASH", RefValue(m.Stash), "fr sync")
}

// finishStop makes the one write after which the operation counts as open.
func (m *Move) finishStop(ctx context.Context) error {
	if m.Opens == Rebase {
		return m.checkout.SetOwnRef(ctx, "HEAD", RefValue(m.To.Head), "rebase (start): checkout "+string(m.To.Head))
	}
	return safefs.WriteFile(filepath.Join(m.checkout.GitDir, "MERGE_HEAD"), []byte(m.stop.Incoming+"\n"), 0o644)
}

// dropStop deletes what beginStop wrote.
func (m *Move) dropStop(ctx context.Context) error {
	if m.Opens == NoOperation {
		return nil
	}
	return errors.Join(
		m.checkout.SetOwnRef(ctx, "REBASE_HEAD", "", ""), m.checkout.SetOwnRef(ctx, "MERGE_AUTOSTASH", "", ""),
		os.RemoveAll(filepath.Join(m.checkout.GitDir, rebaseFolder)), os.RemoveAll(filepath.Join(m.checkout.GitDir, "MERGE_MSG")))
}

// markConflicts replaces the entry of each conflicting path with its stages.
func (s *Stop) markConflicts(ctx context.Context, g git) error {
	var entries strings.Builder
	for _, name := range s.Paths {
		fmt.Fprintf(&entries, "0 %s\t%s\x00", s.Head, name) // mode 0 deletes the path; the ID only needs the right length
	}
	_, err := g.feed(ctx, entries.String()+s.stages, "update-index", "-z", "--index-info")
	return err
}
