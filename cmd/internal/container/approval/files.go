package approval

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
)

func (s *survey) skips(name string) bool { return s.skip != nil && s.skip(name) }

// addDigest adds a line with the digest of a file, if it exists, so that any change to its content needs approval.
func (s *survey) addDigest(ctx context.Context, name, role string) {
	if s.skips(name) {
		return
	}
	s.checkInside(name)
	if digest, found := s.source.Digest(ctx, name); found {
		s.Lines = append(s.Lines, role+", with content "+digest[:16])
	}
}

// read returns the text of a file, or "" if it is outside the checkout or can't be read.
func (s *survey) read(ctx context.Context, name string) string {
	if !s.checkInside(name) {
		return ""
	}
	text, err := s.source.Read(ctx, name)
	if err != nil { // Docker might be able to read a file that fr can't
		s.addDigest(ctx, name, name+" could not be examined")
	}
	return text
}

// checkInside reports whether a path is sure to stay inside the checkout. If not, it adds a line that says so.
func (s *survey) checkInside(name string) bool {
	outside := s.source.Outside(path.Clean(name))
	if strings.HasPrefix(name, "~") || strings.Contains(name, "$") {
		outside = name
	} else if outside == "" {
		outside = s.danglingLink(path.Clean(name))
	}
	if outside != "" {
		s.Lines = append(s.Lines, name+" lies outside the checkout, at "+outside)
	}
	return outside == ""
}

// danglingLink returns the missing target of a link anywhere along a path, or "". A write to the path would create that
// target.
func (s *survey) danglingLink(name string) string {
	for ; s.source.Root != "" && name != "."; name = path.Dir(name) {
		file := filepath.Join(s.source.Root, name)
		if target, err := os.Readlink(file); err == nil {
			if _, err := os.Stat(file); err != nil {
				return target
			}
		}
	}
	return ""
}

// envFile adds the variables that an env-file would take from the host, as Docker or Compose reads it. It reports whether
// those are sure to be all that Compose would take.
func (s *survey) envFile(ctx context.Context, name string) (complete bool) {
	if strings.HasPrefix(name, "/") || strings.Contains(name, "$") || s.skips(name) { // the branch does not control these files
		return true
	}
	text := s.read(ctx, name)
	var imported []string
	for line := range strings.Lines(text) { // Docker reads line by line, and ignores quotes
		imported = append(imported, strings.TrimSpace(line))
	}
	// Compose looks up the B of ${A:-$B} only on a host that lacks A. Without the operators, it looks up every variable.
	operator := regexp.MustCompile(`(\$\{\w+):?[-+?]`)
	_, err := dotenv.UnmarshalWithLookup(operator.ReplaceAllString(text, "$1}")+"\n", func(variable string) (string, bool) {
		imported = append(imported, variable)
		return "", true
	})
	s.addHostVariables(name, imported)
	return err == nil && !strings.Contains(text, `\0`) // an octal escape could spell an operator
}

// composeEnvFile surveys an env-file that Compose reads.
func (s *survey) composeEnvFile(ctx context.Context, name string) {
	if !s.envFile(ctx, name) {
		s.addDigest(ctx, name, name+" could not be examined")
	}
}

// addHostVariables adds each word that is a valid variable name as a variable that name takes from the host.
func (s *survey) addHostVariables(name string, words []string) {
	shellName := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, variable := range words {
		if shellName.MatchString(variable) {
			s.Variables, s.Lines = append(s.Variables, variable), append(s.Lines, name+" takes $"+variable+" from the host")
		}
	}
}
