package approval

import (
	"context"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/profile"
	"fr/devc"
)

// scripts notes the files that a host command names: the content of those that
// it may read or run, and for all of them, a link that leads elsewhere.
func (s *survey) scripts(ctx context.Context, command json.RawMessage) {
	var steps devc.Object
	if json.Unmarshal(command, &steps) != nil {
		steps = devc.Object{"": command}
	}
	for _, step := range steps {
		named := mentions{folders: []string{"."}}
		var line string
		var args []string
		if json.Unmarshal(step, &line) == nil {
			named.line(withPlaces(line))
		} else if json.Unmarshal(step, &args) == nil {
			for i := range args {
				args[i] = withPlaces(args[i])
			}
			named.call(args)
		}
		for _, name := range named.paths(named.unread) {
			_ = s.overlooks(name) || s.staysInside(name)
		}
		for _, name := range named.paths(named.read) {
			s.content(ctx, name, "initializeCommand uses "+name)
		}
	}
}

// withPlaces puts the folder that the command starts in for the workspace, and
// a path outside it for a variable of the host's.
func withPlaces(text string) string {
	var result strings.Builder
	profile.Scan(text, func(piece string) { result.WriteString(piece) }, func(ref profile.Reference, raw string) {
		if ref.Kind == "localWorkspaceFolder" {
			raw = "."
		} else if ref.FromHost() {
			raw = "/"
		}
		result.WriteString(raw)
	})
	return result.String()
}

// mentions is the words of a command that may be paths.
type mentions struct {
	// unread is those that it only makes, or only looks for. Their content must
	// not count, or a profile would be unapproved by its own first run.
	read, unread []string
	// folders is where it may be when it uses them.
	folders []string
}

func (m *mentions) line(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		m.reads(text)
		return
	}
	taken := map[*syntax.Word]bool{}
	take := func(word *syntax.Word) string {
		taken[word] = true
		return unquoted(word.Parts)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			var args []string
			for _, word := range node.Args {
				args = append(args, take(word))
			}
			m.call(args)
		case *syntax.Redirect:
			if node.Op == syntax.RdrOut || node.Op == syntax.AppOut {
				m.unread = append(m.unread, take(node.Word))
			}
		case *syntax.Word:
			if !taken[node] {
				m.reads(unquoted(node.Parts))
			}
		}
		return true
	})
}

func (m *mentions) call(args []string) {
	shellFlag := regexp.MustCompile(`^-[a-z]*c$`)
	// plainCopy matches the options that leave cp's last operand its destination.
	plainCopy := regexp.MustCompile(`^([^-].*|-[afnpuv]+|--|--no-clobber|--update(=\w+)?)$`)
	if len(args) < 2 {
		m.reads(args...)
		return
	}
	last := args[len(args)-1]
	switch args[0] {
	case "touch", "mkdir", "test", "[":
		m.unread = append(m.unread, args[1:]...)
		return
	case "cd", "pushd":
		m.folders = append(m.folders, last, path.Join(m.folders[len(m.folders)-1], last))
	case "cp":
		if !slices.ContainsFunc(args, func(arg string) bool { return !plainCopy.MatchString(arg) }) {
			args, m.unread = args[:len(args)-1], append(m.unread, last)
			for _, source := range args[1:] { // the destination may be a folder
				m.unread = append(m.unread, path.Join(last, path.Base(source)))
			}
		}
	case "sh", "bash", "/bin/sh", "/bin/bash":
		if len(args) == 3 && shellFlag.MatchString(args[1]) {
			m.line(last)
			return
		}
	}
	m.reads(args...)
}

// reads takes each word whole, and also in pieces, as of --file=NAME.
func (m *mentions) reads(words ...string) {
	pathWord := regexp.MustCompile(`[\pL\pN_./+@-]+`)
	for _, word := range words {
		m.read = append(append(m.read, word), pathWord.FindAllString(word, -1)...)
	}
}

// paths returns what the words could stand for within the checkout.
func (m *mentions) paths(words []string) []string {
	var names []string
	for _, folder := range m.folders {
		for _, word := range words {
			if name := path.Join(folder, word); !path.IsAbs(word) && filepath.IsLocal(name) && !strings.ContainsAny(name, "~$\n") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unquoted is a word as the program gets it. What only the shell can work out
// is taken for the current folder, which $PWD and $(pwd) are.
func unquoted(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\ `, " "))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquoted(part.Parts))
		default:
			if variable, ok := part.(*syntax.ParamExp); ok && variable.Param != nil && variable.Param.Value == "HOME" {
				text.WriteString("/")
			} else {
				text.WriteString(".")
			}
		}
	}
	return text.String()
}
