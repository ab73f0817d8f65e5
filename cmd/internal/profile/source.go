// Package profile finds and reads a repository's devcontainer profiles.
package profile

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fr/cmd/internal/textfile"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

const (
	// Dir holds the profiles.
	Dir = ".devcontainer"
	// Plain is the profile name that fr gives to a repository's ordinary devcontainer.json.
	Plain = "default"
	// maxFile is the size limit of a devcontainer.json and of the profiles file.
	maxFile = 1 << 20
)

var plainFiles = []string{".devcontainer/devcontainer.json", ".devcontainer.json"}

// Paths are the files and folders in which a checkout keeps its profiles.
var Paths = []string{Dir, ".devcontainer.json", OtherSettingsFile}

// File is the path of a named profile within a checkout.
func File(name string) string { return path.Join(Dir, name, "devcontainer.json") }

// Source is one version of a repository's files: a checkout or a commit. The zero value has no files.
type Source struct {
	// Root is the folder of a checkout, or "" for a commit.
	Root string

	repo   *gitops.Repo
	commit gitops.OID
}

// InFolder returns the Source for the files of a checkout.
func InFolder(root string) Source { return Source{Root: root} }

// InCommit returns the Source for the files of a commit, which need not be checked out.
func InCommit(repo *gitops.Repo, commit gitops.OID) Source { return Source{repo: repo, commit: commit} }

// locate returns a file's path on the host or, if the source is a commit, a description of the file for messages.
func (s Source) locate(name string) string {
	if s.repo != nil {
		return name + " in commit " + s.commit.Short()
	}
	return filepath.Join(s.Root, name)
}

// first returns the first of the named files that exists; name is "" if none does.
func (s Source) first(ctx context.Context, names ...string) (name, text string, err error) {
	for _, name := range names {
		if text, err := s.Read(ctx, name); !absent(err) {
			return name, text, err
		}
	}
	return "", "", nil
}

// Read returns the text of a file, by its path within the source.
func (s Source) Read(ctx context.Context, name string) (string, error) {
	if s.Root != "" {
		return textfile.Read(s.locate(name), maxFile)
	}
	if s.repo == nil {
		return "", fs.ErrNotExist
	}
	data, err := s.repo.ReadFile(ctx, s.commit, name)
	if err != nil {
		return "", err
	}
	return textfile.ReadStream(s.locate(name), bytes.NewReader(data), maxFile)
}

// Digest returns the SHA-256 of a file's bytes, if there is such a file.
func (s Source) Digest(ctx context.Context, name string) (string, bool) {
	if s.repo != nil {
		data, err := s.repo.ReadFile(ctx, s.commit, name)
		return state.Digest(string(data)), err == nil
	}
	if s.Root == "" {
		return "", false
	}
	digest := safefs.DigestFile(s.locate(name))
	return digest, digest != ""
}

// FilesIn lists all under a folder but its subfolders, sorted. It lists none if the folder can't be read.
func (s Source) FilesIn(ctx context.Context, folder string) (names []string) {
	if s.repo != nil {
		files, _ := s.repo.Store().Tree(ctx, s.commit)
		names = slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, folder+"/") })
	} else if s.Root != "" {
		_ = fs.WalkDir(os.DirFS(s.Root), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				names = append(names, name)
			}
			return err
		})
	}
	slices.Sort(names)
	return names
}

// Outside returns where a path resolves to if that is outside the source, and otherwise "".
func (s Source) Outside(name string) string {
	if !filepath.IsLocal(name) {
		return name
	}
	if s.Root == "" {
		return ""
	}
	resolved := safefs.RealPath(s.locate(name))
	if _, inside := safefs.Within(safefs.RealPath(s.Root), resolved); inside {
		return ""
	}
	return resolved
}

// Names lists the named profiles, sorted.
func (s Source) Names(ctx context.Context) ([]string, error) {
	entries, err := s.entries(ctx)
	var names []string
	for _, name := range entries {
		if Reserved(name) || strings.Contains(name, "\n") {
			continue
		}
		// A profile that can't be read is still listed. It fails only if it is chosen.
		if _, err := s.Read(ctx, File(name)); !absent(err) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

// entries lists the names in Dir.
func (s Source) entries(ctx context.Context) ([]string, error) {
	if s.repo != nil {
		return s.repo.ReadDir(ctx, s.commit, Dir)
	}
	if s.Root == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(s.locate(Dir))
	if absent(err) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }
