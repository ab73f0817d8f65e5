package approval

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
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

// envFile adds the variables that an env-file would take from the host.
func (s *survey) envFile(ctx context.Context, name string) {
	// envStatement matches a comment, a bare name or an assignment as Compose reads
	// them: a quoted value may span lines, and another statement may follow it.
	envStatement := regexp.MustCompile(`(?s)#[^\n]*|(?:export\s+)?([^\s=:]+)[ \t]*` +
		`([=:][ \t]*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\n]*))?`)
	if strings.HasPrefix(name, "/") || strings.Contains(name, "$") || s.skips(name) { // the branch does not control these files
		return
	}
	text := s.read(ctx, name)
	var imported []string
	for line := range strings.Lines(text) { // Docker reads line by line, and ignores quotes
		imported = append(imported, strings.TrimSpace(line))
	}
	for _, match := range envStatement.FindAllStringSubmatch(text, -1) {
		if match[2] == "" {
			imported = append(imported, match[1])
		}
		imported = append(imported, interpolated(match[2])...)
	}
	s.addHostVariables(name, imported)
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
