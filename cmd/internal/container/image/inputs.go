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
	"strconv"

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

// addTree hashes the files at path, under their names relative to root. It skips those that are ignored, and .git and
// fr's marker, which differ between any two worktrees.
func (in *inputs) addTree(root, path string, ignored ignoreRules) {
	err := filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := safefs.Within(root, file)
		isGit := entry.Name() == ".git"
		if isGit || entry.Name() == state.MarkerName || ignored.ignores(name) {
			if entry.IsDir() && (isGit || !ignored.haveExceptions()) {
				return filepath.SkipDir
			}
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
		in.addText(strconv.FormatInt(info.Size(), 10)) // so that the content can't pass for the next file's name
		return err
	})
	in.incomplete = in.incomplete || (err != nil && !errors.Is(err, fs.ErrNotExist))
}

// buildSource is a Dockerfile with its build context and arguments.
type buildSource struct {
	// file is the Dockerfile's path. inline, if set, is its text, and there is no such file.
	file, inline string
	folder       string
	args         map[string]string
}

// text returns the Dockerfile's text, or nil if it or the context is not on this machine. The build reports what is missing.
func (s buildSource) text() ([]byte, error) {
	if !isA(s.folder, fs.ModeDir) {
		return nil, nil
	}
	if s.inline != "" {
		return []byte(s.inline), nil
	}
	if !isA(s.file, 0) {
		return nil, nil
	}
	return os.ReadFile(s.file)
}

// isA reports whether a path leads to a file of the given type, which is 0 for a regular file.
func isA(path string, kind fs.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == kind
}

// addDockerfile hashes a Dockerfile, the ids of the images that it uses, and the part of the build context that it reads.
func (in *inputs) addDockerfile(ctx context.Context, engine devc.Engine, source buildSource) error {
	text, err := source.text()
	if err != nil {
		return fmt.Errorf("read the Dockerfile: %w", err)
	}
	in.addText(string(text))
	uses := readDockerfile(safefs.Decode(text), source.args)
	in.incomplete = in.incomplete || uses.incomplete
	for _, name := range uses.images {
		hasTriggers, err := in.addImage(ctx, engine, name)
		if err != nil {
			return err
		}
		if hasTriggers {
			uses.sources = append(uses.sources, wholeContext)
		}
	}
	in.addContext(safefs.RealPath(source.folder), source.file, uses.sources)
	return nil
}

// addImage hashes the id of an image, if the engine has it. It reports whether the image has ONBUILD instructions.
func (in *inputs) addImage(ctx context.Context, engine devc.Engine, name string) (hasTriggers bool, err error) {
	plainImage := regexp.MustCompile(`^[a-z0-9][a-z0-9._/:@-]*(:[\w.-]+)?$`)
	if !plainImage.MatchString(name) {
		in.incomplete = true
		return false, nil
	}
	details, err := engine.InspectImage(ctx, name)
	if err != nil || details == nil {
		return false, err
	}
	in.addText(name, details.ID)
	return len(details.Config.OnBuild) > 0, nil
}
