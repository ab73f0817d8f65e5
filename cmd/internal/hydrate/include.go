package hydrate

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"fr/cmd/internal/textfile"
	"fr/gitops"
)

// IncludeFile, in the base checkout, names the ignored files that new worktrees get.
const IncludeFile = ".worktreeinclude"

const includeLimit = 1 << 20

// Included lists the ignored files that the base checkout's IncludeFile names.
func Included(ctx context.Context, base gitops.Checkout) ([]string, error) {
	patterns, err := textfile.Read(filepath.Join(base.Dir, IncludeFile), includeLimit)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	named, err := base.Matching(ctx, patterns)
	if err != nil {
		return nil, err
	}
	return base.IgnoredAmong(ctx, named)
}
