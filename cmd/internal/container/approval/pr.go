package approval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// checkCopiedPR refuses to run initializeCommand in the copy of someone's PR, unless the operator has approved that for this commit. Even
// an approved command, such as `make setup`, may run any of the files around it.
func (a Approval) checkCopiedPR(ctx context.Context, reach Reach) error {
	command := slices.IndexFunc(reach.Lines, func(line string) bool { return strings.HasPrefix(line, "initializeCommand = ") })
	if command < 0 {
		return nil
	}
	locator, inWorktree := a.Project.Home.Enclosing(reach.source.Root)
	if !inWorktree || locator.Branch == "" {
		return nil
	}
	record, err := a.Project.Store.Find(locator.Branch)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	number, err := a.Project.CopiedPR(ctx, record)
	if err != nil || number == 0 {
		return err
	}
	tip, err := a.Project.Git.BranchTip(ctx, record.Branch)
	if err != nil {
		return err
	}
	line := fmt.Sprintf("%s, run among the files of PR %d at %s", reach.Lines[command], number, tip)
	return a.check(ctx, prFiles, Reach{Lines: []string{line}}, func(Reach) bool { return false })
}
