package image

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"fr/devc"
	"fr/state"
	"fr/state/safefs"
)

// Past these, reading the inputs would cost more than Docker's own cache check.
const (
	maxFiles = 20_000
	maxBytes = 256 << 20
)

// inputs is a digest of all that an image is built from.
type inputs struct {
	sum          hash.Hash
	files, bytes int64
	// unknown means that some input could not be taken in, so the image can't be shared.
	unknown bool
}

func newInputs() *inputs { return &inputs{sum: sha256.New()} }

func (in *inputs) key() string { return hex.EncodeToString(in.sum.Sum(nil))[:20] }

func (in *inputs) text(texts ...string) { _, _ = fmt.Fprintf(in.sum, "%q\n", texts) }

var errTooMuch = errors.New("too much to read")

// tree takes in the files at a path within root. What differs between any two worktrees is left out.
func (in *inputs) tree(root, path string) {
	err := filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); name == ".git" && entry.IsDir() {
			return filepath.SkipDir
		} else if name == ".git" || name == state.MarkerName {
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if in.files, in.bytes = in.files+1, in.bytes+info.Size(); in.files > maxFiles || in.bytes > maxBytes {
			return errTooMuch
		}
		name, _ := safefs.Within(root, file)
		target, _ := os.Readlink(file)
		in.text(name, info.Mode().String(), target)
		if !info.Mode().IsRegular() {
			return nil
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(in.sum, content)
		return err
	})
	in.unknown = in.unknown || (err != nil && !errors.Is(err, fs.ErrNotExist))
}

// dockerfile takes in a Dockerfile, the images that it starts from, and as much of the context as it uses.
func (in *inputs) dockerfile(ctx context.Context, engine devc.Engine, file, folder string, args map[string]string) error {
	plainImage := regexp.MustCompile(`^[a-z0-9][a-z0-9._/:@-]*(:[\w.-]+)?$`)
	info, err := os.Stat(file)
	if _, missing := os.Stat(folder); err != nil || missing != nil || !info.Mode().IsRegular() {
		in.unknown = true
		return nil //nolint:nilerr // the build says what is wrong
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	folder = safefs.RealPath(folder)
	in.text(string(text))
	bases, sources := readDockerfile(string(safefs.Decode(text)), args)
	for _, name := range bases {
		if !plainImage.MatchString(name) {
			in.unknown = true
			continue
		}
		base, err := engine.InspectImage(ctx, name)
		if err != nil {
			return err
		}
		if base != nil {
			in.text(name, base.ID)
		}
		if base != nil && len(base.Config.OnBuild) > 0 {
			sources = append(sources, ".")
		}
	}
	if slices.Contains(sources, ".") {
		sources = []string{"."}
	}
	for _, source := range sources {
		matches, _ := fs.Glob(os.DirFS(folder), source)
		for _, match := range matches {
			in.tree(folder, filepath.Join(folder, match))
			if target := safefs.RealPath(filepath.Join(folder, match)); target != filepath.Join(folder, match) {
				in.tree(folder, folder) // a link may lead anywhere in the context
			}
		}
	}
	if len(sources) > 0 {
		in.tree(folder, filepath.Join(folder, ".dockerignore"))
		in.tree(filepath.Dir(file), file+".dockerignore")
	}
	return nil
}
