// Package secrets keeps the env-files that hold each profile's secrets.
package secrets

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fr/cmd/internal/textfile"
)

const (
	// maxFile is the size limit of an env-file. It keeps every value below the system's limit for one environment variable.
	maxFile = 100 << 10
	// shortestMasked is the length of the shortest text that is masked. Masking values like "1" or "on" would garble a log
	// and hide nothing.
	shortestMasked = 4

	header = "# Secrets for this fr profile, as NAME=value. An edit takes effect at the next exec.\n"
)

// Load reads and merges env-files. A later file overrides an earlier one, and a missing file counts as empty.
func Load(paths ...string) (Values, error) {
	all := Values{}
	for _, path := range paths {
		text, err := textfile.Read(path, maxFile)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		values, err := parse(path, text)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, values)
	}
	return all, nil
}

// Ensure creates an env-file if it is missing, and adds a commented-out line for each declared name that the file does not
// mention. It only ever appends.
func Ensure(path string, declared []string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("create the folder for secrets: %w", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return writeAndClose(file, header+placeholders("", declared))
	} else if !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("create the env-file for secrets: %w", err)
	}
	text, err := textfile.Read(path, maxFile)
	if err != nil {
		return err
	}
	missing := placeholders(text, declared)
	if missing == "" {
		return nil
	}
	raw, err := os.ReadFile(path)
	if err != nil || slices.Contains(raw, 0) { // a zero byte means UTF-16, which an appended UTF-8 line would corrupt
		return err
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		missing = "\n" + missing
	}
	file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if errors.Is(err, fs.ErrPermission) { // its owner made it read-only
		return nil
	} else if err != nil {
		return fmt.Errorf("add the declared secrets to the env-file: %w", err)
	}
	return writeAndClose(file, missing)
}

func writeAndClose(file *os.File, text string) error {
	_, err := file.WriteString(text)
	return errors.Join(err, file.Close())
}

func placeholders(text string, declared []string) string {
	var lines string
	for _, name := range declared {
		mention := regexp.MustCompile(`(?m)^[# \t]*(export[ \t]+)?` + regexp.QuoteMeta(name) + `[ \t]*=`)
		if !mention.MatchString(text + "\n" + lines) {
			lines += "# " + name + "=\n"
		}
	}
	return lines
}

// Exposed returns whichever of an env-file and its folder other users have access to.
func Exposed(path string) []string {
	return slices.DeleteFunc([]string{path, filepath.Dir(path)}, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || info.Mode().Perm()&0o077 == 0
	})
}

// Unset returns the declared names that have no value.
func (v Values) Unset(declared []string) []string {
	return slices.DeleteFunc(slices.Clone(declared), func(name string) bool { return v[name] != "" })
}

// Masks returns the texts to hide in a log that is read line by line, longest first.
func (v Values) Masks() []string {
	var masks []string
	for _, value := range v {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestMasked {
				masks = append(masks, line)
			}
		}
	}
	slices.SortFunc(masks, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return masks
}
