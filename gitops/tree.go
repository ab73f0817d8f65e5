package gitops

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// ReadFile returns the content of a file in a commit, following symbolic links within the commit. The error for
// a missing file is fs.ErrNotExist. name is slash-separated and must not contain a line break.
func (r *Repo) ReadFile(ctx context.Context, commit OID, name string) ([]byte, error) {
	out, err := r.git().feed(ctx, string(commit)+":"+name+"\n", "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
	if err != nil {
		return nil, err
	}
	content, isFile := strings.CutPrefix(out, "blob\n")
	if !isFile {
		return nil, fmt.Errorf("%s at %s: %w", name, commit.Short(), fs.ErrNotExist)
	}
	return []byte(strings.TrimSuffix(content, "\n")), nil
}

// ReadDir returns the names in a folder of a commit, or none if the folder is missing.
func (r *Repo) ReadDir(ctx context.Context, commit OID, dir string) ([]string, error) {
	out, err := r.git().run(ctx, "ls-tree", "-z", "--name-only", "--full-tree", string(commit), "--", dir+"/")
	names := splitOutput(out, "\x00")
	for i, name := range names {
		names[i] = path.Base(name)
	}
	return names, err
}
