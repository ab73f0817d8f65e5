package guard

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/pattern"

	"fr/cmd/internal/textfile"
)

const maxAllowlist = 256 << 10

var allowFiles = []string{".fr-isolation-allow", ".fr/isolation-allow"}

// allowlisted reports whether an allowlist in the checkout at top matches a file's relative name. An invalid line or an
// unreadable file does not disable the rest. The first such error is returned if nothing matches.
func allowlisted(top, name string) (allowed bool, firstErr error) {
	for _, file := range allowFiles {
		path := filepath.Join(top, file)
		text, err := textfile.Read(path, maxAllowlist)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			firstErr = cmp.Or(firstErr, err)
		}
		for i, line := range strings.Split(text, "\n") {
			matched, valid := lineMatches(line, name)
			if matched {
				return true, nil
			} else if !valid && firstErr == nil {
				firstErr = textfile.Invalid(path, i+1, "%q is not a shell pattern", strings.TrimSpace(line))
			}
		}
	}
	return false, firstErr
}

// lineMatches reports whether one line of an allowlist matches a name, and whether the line is a valid pattern.
func lineMatches(line, name string) (matched, valid bool) {
	line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t#", " #"), " #")
	// Accept the leading and trailing slashes that people write in .gitignore.
	line = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(line), "./"), "/")
	if strings.HasSuffix(line, "/") {
		line += "*"
	}
	if line == "" || line == name { // compare literally first, because as a pattern app/[id].ts does not match itself
		return line != "", true
	}
	expression, err := pattern.Regexp(line, pattern.EntireString)
	if err != nil {
		return false, false
	}
	matched, err = regexp.MatchString(expression, name)
	return matched, err == nil
}
