package image

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fr/state/safefs"
)

// keyOf returns the key of a build context with the given files. The content "-> TARGET" makes a link.
func keyOf(t *testing.T, pattern string, layers ...map[string]string) string {
	t.Helper()
	folder := safefs.RealPath(t.TempDir())
	for _, files := range layers {
		for name, text := range files {
			file := filepath.Join(folder, name)
			err := os.MkdirAll(filepath.Dir(file), 0o700)
			target, isLink := strings.CutPrefix(text, "-> ")
			if isLink {
				err = errors.Join(err, os.Symlink(target, file))
			} else {
				err = errors.Join(err, os.WriteFile(file, []byte(text), 0o600))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	in := newInputs()
	in.addContext(folder, filepath.Join(folder, "Dockerfile"), []string{pattern})
	if in.incomplete {
		t.Fatal("the context could not be hashed")
	}
	return in.tag()
}

func TestWhichFilesChangeTheKey(t *testing.T) {
	type files = map[string]string
	for name, c := range map[string]struct {
		pattern string
		files   files
		// A change to the file named counts must change the key, and one to the file named ignored must not.
		counts, ignored string
	}{
		"one file":       {"a", nil, "a", "b"},
		"wildcard":       {"src/*.go", nil, "src/a.go", "src/a.txt"},
		"git's file":     {".", nil, "a", ".git"},
		"link":           {"link", files{"link": "-> b", "b": ""}, "b", ".git"},
		"ignored folder": {".", files{".dockerignore": "# why\n/node_modules\n"}, "src/node_modules/a", "node_modules/a/b"},
		"any depth":      {"src", files{".dockerignore": "**/*.log", "src/a/b": ""}, "src/a/b", "src/a/b.log"},
		"exception":      {".", files{".dockerignore": "*\n!src/keep"}, "src/keep", "src/other"},
		"ignore file":    {"a", files{".dockerignore": "b"}, ".dockerignore", "b"},
		"the Dockerfile's own ignore file": {
			".", files{".dockerignore": "a\nb", "Dockerfile.dockerignore": "b"}, "a", "b",
		},
		"a builder that does not read that one": {
			".", files{".dockerignore": "b", "Dockerfile.dockerignore": "a\nb"}, "a", "b",
		},
		"Podman's ignore file": {".", files{".dockerignore": "a\nb", ".containerignore": "b"}, "a", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			before := keyOf(t, c.pattern, c.files)
			if keyOf(t, c.pattern, c.files, files{c.counts: "changed"}) == before {
				t.Errorf("%s does not change the key", c.counts)
			}
			if keyOf(t, c.pattern, c.files, files{c.ignored: "changed"}) != before {
				t.Errorf("%s changes the key", c.ignored)
			}
		})
	}
}
