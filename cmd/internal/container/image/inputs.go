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

// Above these limits, hashing the inputs would take longer than Docker's own cache check.
const (
	maxFiles = 20_000
	maxBytes = 256 << 20
)

// inputs is a hash of everything that an image is built from.
type inputs struct {
	sum          hash.Hash
	files, bytes int64
	// incomplete means that some input could not be hashed, so the image can't be shared.
	incomplete bool
}

func newInputs() *inputs { return &inputs{sum: sha256.New()} }

func (in *inputs) tag() string { return hex.EncodeToString(in.sum.Sum(nil))[:20] }

func (in *inputs) addText(texts ...string) { _, _ = fmt.Fprintf(in.sum, "%q\n", texts) }

var errTooLarge = errors.New("too much to read")

// addTree hashes the files at path, under their names relative to root. It skips .git and fr's marker, which differ
// between any two worktrees.
func (in *inputs) addTree(root, path string) {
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
		in.files, in.bytes = in.files+1, in.bytes+info.Size()
		if in.files > maxFiles || in.bytes > maxBytes {
			return errTooLarge
		}
		name, _ := safefs.Within(root, file)
		target, _ := os.Readlink(file)
		in.addText(name, info.Mode().String(), target)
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
	in.incomplete = in.incomplete || (err != nil && !errors.Is(err, fs.ErrNotExist))
}

// addDockerfile hashes a Dockerfile, the ids of its base images, and the part of the build context that it uses.
func (in *inputs) addDockerfile(ctx context.Context, engine devc.Engine, file, folder string, args map[string]string) error {
	plainImage := regexp.MustCompile(`^[a-z0-9][a-z0-9._/:@-]*(:[\w.-]+)?$`)
	info, err := os.Stat(file)
	if _, missing := os.Stat(folder); err != nil || missing != nil || !info.Mode().IsRegular() {
		in.incomplete = true
		return nil //nolint:nilerr // the build reports the missing file
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("read the Dockerfile: %w", err)
	}
	folder = safefs.RealPath(folder)
	in.addText(string(text))
	bases, sources := readDockerfile(string(safefs.Decode(text)), args)
	for _, name := range bases {
		if !plainImage.MatchString(name) {
			in.incomplete = true
			continue
		}
		base, err := engine.InspectImage(ctx, name)
		if err != nil {
			return err
		} else if base == nil {
			continue
		}
		in.addText(name, base.ID)
		if len(base.Config.OnBuild) > 0 {
			sources = append(sources, ".")
		}
	}
	if slices.Contains(sources, ".") {
		sources = []string{"."}
	}
	for _, source := range sources {
		matches, _ := fs.Glob(os.DirFS(folder), source)
		for _, match := range matches {
			in.addTree(folder, filepath.Join(folder, match))
			if target := safefs.RealPath(filepath.Join(folder, match)); target != filepath.Join(folder, match) {
				in.addTree(folder, folder) // a link may point anywhere in the context
			}
		}
	}
	if len(sources) > 0 {
		in.addTree(folder, filepath.Join(folder, ".dockerignore"))
		in.addTree(filepath.Dir(file), file+".dockerignore")
	}
	return nil
}
