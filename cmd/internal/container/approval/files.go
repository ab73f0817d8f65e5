package approval

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

func (s *survey) overlooks(name string) bool { return s.overlooked != nil && s.overlooked(name) }

// content notes a file that counts as a whole, if there is one.
func (s *survey) content(ctx context.Context, name, role string) {
	if s.overlooks(name) {
		return
	}
	s.staysInside(name)
	if digest, found := s.source.Digest(ctx, name); found {
		s.Lines = append(s.Lines, role+", with content "+digest[:16])
	}
}

func (s *survey) read(ctx context.Context, name string) string {
	if !s.staysInside(name) {
		return ""
	}
	text, err := s.source.Read(ctx, name)
	if err != nil { // a tool might read what fr can't
		s.content(ctx, name, name+" could not be examined")
	}
	return text
}

// staysInside notes a path that leads out of the checkout, or may.
func (s *survey) staysInside(name string) bool {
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

// danglingLink returns the missing target of a link on a path, which a write would create.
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

// envFile notes the variables that an env-file would take from the host.
func (s *survey) envFile(ctx context.Context, name string) {
	// envStatement matches a comment, a bare name or an assignment as Compose reads
	// them: a quoted value may span lines, and another statement may follow it.
	envStatement := regexp.MustCompile(`(?s)#[^\n]*|(?:export\s+)?([^\s=:]+)[ \t]*([=:][ \t]*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\n]*))?`)
	if strings.HasPrefix(name, "/") || strings.Contains(name, "$") || s.overlooks(name) { // the operator's, not the branch's
		return
	}
	text := s.read(ctx, name)
	var imported []string
	for line := range strings.Lines(text) { // Docker knows no quotes
		imported = append(imported, strings.TrimSpace(line))
	}
	for _, match := range envStatement.FindAllStringSubmatch(text, -1) {
		if match[2] == "" {
			imported = append(imported, match[1])
		}
		imported = append(imported, interpolated(match[2])...)
	}
	s.takes(name, imported)
}

// takes notes those of the words that are names of variables, as taken from the host.
func (s *survey) takes(name string, words []string) {
	shellName := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, variable := range words {
		if shellName.MatchString(variable) {
			s.Variables, s.Lines = append(s.Variables, variable), append(s.Lines, name+" takes $"+variable+" from the host")
		}
	}
}
