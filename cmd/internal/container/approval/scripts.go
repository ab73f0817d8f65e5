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

// initializeCommand surveys the files that the command names. It adds the digest of each file that the command may read
// or run, and checks every named file for a link out of the checkout.
func (s *survey) initializeCommand(ctx context.Context, command json.RawMessage) {
	var steps devc.Object
	if json.Unmarshal(command, &steps) != nil {
		steps = devc.Object{"": command}
	}
	for _, step := range steps {
		named := commandPaths{folders: []string{"."}}
		var line string
		var args []string
		if json.Unmarshal(step, &line) == nil {
			named.addLine(substituteVariables(line))
		} else if json.Unmarshal(step, &args) == nil {
			for i := range args {
				args[i] = substituteVariables(args[i])
			}
			named.addCall(args)
		}
		for _, name := range named.paths(named.unread) {
			if !s.skips(name) {
				s.checkInside(name)
			}
		}
		for _, name := range named.paths(named.read) {
			s.addDigest(ctx, name, "initializeCommand uses "+name)
		}
	}
}

// substituteVariables replaces ${localWorkspaceFolder} with ".", where the command starts, and each host variable with
// "/", which is outside the checkout.
func substituteVariables(text string) string {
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

// commandPaths collects the words of a shell command that may be paths.
type commandPaths struct {
	// read holds the paths that the command may read or run. unread holds those that it only creates or tests for.
	// Their content must not need approval, or a profile's first run would invalidate its own approval.
	read, unread []string
	// folders holds the working folders that the command may be in when it uses a path.
	folders []string
}

// addLine adds the paths in a shell command line. If the line can't be parsed, every word counts as read.
func (c *commandPaths) addLine(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		c.addRead(text)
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
			c.addCall(args)
		case *syntax.Redirect:
			if node.Op == syntax.RdrOut || node.Op == syntax.AppOut {
				c.unread = append(c.unread, take(node.Word))
			}
		case *syntax.Word:
			if !taken[node] {
				c.addRead(unquoted(node.Parts))
			}
		}
		return true
	})
}

// addCall adds the paths in the arguments of one simple command.
func (c *commandPaths) addCall(args []string) {
	shellFlag := regexp.MustCompile(`^-[a-z]*c$`)
	// plainCopy matches the operands of cp, and the options with which its last operand is still the destination.
	plainCopy := regexp.MustCompile(`^([^-].*|-[afnpuv]+|--|--no-clobber|--update(=\w+)?)$`)
	if len(args) < 2 {
		c.addRead(args...)
		return
	}
	last := args[len(args)-1]
	switch args[0] {
	case "touch", "mkdir", "test", "[":
		c.unread = append(c.unread, args[1:]...)
		return
	case "cd", "pushd":
		c.folders = append(c.folders, last, path.Join(c.folders[len(c.folders)-1], last))
	case "cp":
		if !slices.ContainsFunc(args, func(arg string) bool { return !plainCopy.MatchString(arg) }) {
			args, c.unread = args[:len(args)-1], append(c.unread, last)
			for _, source := range args[1:] { // the destination may be a folder
				c.unread = append(c.unread, path.Join(last, path.Base(source)))
			}
		}
	case "sh", "bash", "/bin/sh", "/bin/bash":
		if len(args) == 3 && shellFlag.MatchString(args[1]) {
			c.addLine(last)
			return
		}
	}
	c.addRead(args...)
}

// addRead adds each word as a path that is read, and also its path-like parts, such as NAME in --file=NAME.
func (c *commandPaths) addRead(words ...string) {
	pathWord := regexp.MustCompile(`[\pL\pN_./+@-]+`)
	for _, word := range words {
		c.read = append(append(c.read, word), pathWord.FindAllString(word, -1)...)
	}
}

// paths returns every path within the checkout that the words could refer to.
func (c *commandPaths) paths(words []string) []string {
	var names []string
	for _, folder := range c.folders {
		for _, word := range words {
			if name := path.Join(folder, word); !path.IsAbs(word) && filepath.IsLocal(name) && !strings.ContainsAny(name, "~$\n") {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// unquoted returns a word as the program would receive it. $HOME becomes "/", which is outside the checkout. Any other
// expansion becomes ".", which is right for $PWD and $(pwd).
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
