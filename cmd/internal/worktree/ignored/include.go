package ignored

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"fr/cmd/internal/textfile"
	"fr/gitops"
)

// IncludeFile is the file in the base checkout that lists the ignored files to copy to new worktrees.
const IncludeFile = ".worktreeinclude"

const includeLimit = 1 << 20

// Included lists the ignored files of a checkout that its IncludeFile names. If it has no such file, the one in the folder base counts.
func Included(ctx context.Context, checkout gitops.Checkout, base string) ([]string, error) {
	patterns, err := textfile.Read(filepath.Join(checkout.Dir, IncludeFile), includeLimit)
	if errors.Is(err, fs.ErrNotExist) && base != "" {
		patterns, err = textfile.Read(filepath.Join(base, IncludeFile), includeLimit)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	named, err := checkout.Matching(ctx, patterns)
	if err != nil {
		return nil, err
	}
	return checkout.IgnoredAmong(ctx, named)
}

// Exposed returns the copied files that the worktree's branch does not ignore. It returns none if git can't answer, as
// happens for a path in a submodule.
func Exposed(ctx context.Context, worktree gitops.Checkout, copied []string) []string {
	ignored, err := worktree.IgnoredAmong(ctx, copied)
	if err != nil {
		return nil
	}
	var exposed []string
	for _, name := range copied { // git lists them in the order given
		if len(ignored) > 0 && ignored[0] == name {
			ignored = ignored[1:]
		} else {
			exposed = append(exposed, name)
		}
	}
	return exposed
}
