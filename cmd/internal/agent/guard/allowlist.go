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

// allowlisted reports whether a checkout's allowlist has a name. A mistake in
// one line leaves the others in force, and is returned if none matches.
func allowlisted(top, name string) (allowed bool, mistake error) {
	for _, file := range allowFiles {
		path := filepath.Join(top, file)
		text, err := textfile.Read(path, maxAllowlist)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			mistake = cmp.Or(mistake, err)
		}
		for i, line := range strings.Split(text, "\n") {
			matched, valid := lineMatches(line, name)
			if matched {
				return true, nil
			} else if !valid && mistake == nil {
				mistake = textfile.Invalid(path, i+1, "%q is not a shell pattern", strings.TrimSpace(line))
			}
		}
	}
	return false, mistake
}

func lineMatches(line, name string) (matched, valid bool) {
	line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t#", " #"), " #")
	// People write these as they would in .gitignore.
	line = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(line), "./"), "/")
	if strings.HasSuffix(line, "/") {
		line += "*"
	}
	if line == "" || line == name { // as it stands, a name such as app/[id].ts is no pattern for itself
		return line != "", true
	}
	expression, err := pattern.Regexp(line, pattern.EntireString)
	if err != nil {
		return false, false
	}
	matched, err = regexp.MatchString(expression, name)
	return matched, err == nil
}
