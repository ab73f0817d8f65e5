package image

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/command"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// wholeContext is the pattern that matches everything in a build context.
const wholeContext = "."

// platformArgs are the build arguments that the builder sets by itself.
var platformArgs = strings.Fields(`BUILDPLATFORM BUILDOS BUILDOSVERSION BUILDARCH BUILDVARIANT
	TARGETPLATFORM TARGETOS TARGETOSVERSION TARGETARCH TARGETVARIANT TARGETSTAGE`)

// dockerfile is what a Dockerfile takes from outside itself, in any of its stages.
type dockerfile struct {
	// images are the images that it starts from, copies from or mounts.
	images []string
	// sources are the patterns of the files that it reads from the build context.
	sources []string
	// incomplete means that it also takes something that can't be listed here, such as a download.
	incomplete bool

	stages []string
	lexer  *shell.Lex
	// globals holds the build arguments that FROM can use, as NAME=value. A later entry replaces an earlier one.
	globals []string
}

// readDockerfile reads a Dockerfile that is built with the given arguments. One that can't be parsed is incomplete, and
// the build then reports the mistake. It uses BuildKit's parser but not its instructions package, which would add much
// of BuildKit to fr.
func readDockerfile(text []byte, args map[string]string) dockerfile {
	parsed, err := parser.Parse(bytes.NewReader(text))
	if err != nil {
		return dockerfile{incomplete: true}
	}
	d := dockerfile{lexer: shell.NewLex(parsed.EscapeToken)}
	frontend, _, _, custom := parser.DetectSyntax(text)
	d.incomplete = custom && !strings.Contains(frontend, "docker/dockerfile")
	for _, name := range platformArgs {
		d.globals = append(d.globals, name+"=$") // addImage takes a name with a "$" as unknown
	}
	for _, instruction := range parsed.AST.Children {
		d.read(instruction, args)
	}
	return d
}

func (d *dockerfile) read(instruction *parser.Node, args map[string]string) {
	var operands []string
	for node := instruction.Next; node != nil; node = node.Next {
		operands = append(operands, node.Value)
	}
	switch verb := strings.ToLower(instruction.Value); {
	case verb == command.Run:
		for _, mount := range flagValues(instruction, "mount") {
			d.readMount(mount)
		}
	case len(operands) == 0:
	case verb == command.Arg && d.stages == nil:
		d.declare(operands, args)
	case verb == command.From:
		d.addImage(d.expand(operands[0]))
		d.stages = append(d.stages, "")
		if len(operands) == 3 {
			d.stages[len(d.stages)-1] = strings.ToLower(operands[2])
		}
	case verb == command.Copy || verb == command.Add:
		d.readCopy(instruction, operands[:len(operands)-1])
	case verb == command.Onbuild: // it runs if a later stage starts from this one
		for _, trigger := range instruction.Next.Children {
			d.read(trigger, args)
		}
	}
}

// declare reads an ARG that comes before the first FROM.
func (d *dockerfile) declare(declarations []string, args map[string]string) {
	for _, declaration := range declarations {
		name, fallback, hasFallback := strings.Cut(declaration, "=")
		value, given := args[name]
		if given {
			d.globals = append(d.globals, name+"="+value)
		} else if hasFallback {
			d.globals = append(d.globals, name+"="+d.expand(fallback))
		}
	}
}

func (d *dockerfile) expand(word string) string {
	expanded, _, err := d.lexer.ProcessWord(word, shell.EnvsFromSlice(d.globals))
	d.incomplete = d.incomplete || err != nil
	return expanded
}

func (d *dockerfile) readCopy(instruction *parser.Node, sources []string) {
	from := flagValues(instruction, "from")
	if len(from) > 0 {
		d.addImage(from[0])
		return
	}
	isAdd, pinned := strings.EqualFold(instruction.Value, command.Add), len(flagValues(instruction, "checksum")) > 0
	for _, source := range sources {
		switch {
		case parser.MustParseHeredoc(source) != nil:
		case isAdd && strings.ContainsAny(source, ":$"): // a URL, or a variable that may hold one
			d.incomplete = d.incomplete || !pinned
		default:
			d.addSource(source)
		}
	}
}

// readMount reads the value of a RUN's --mount.
func (d *dockerfile) readMount(mount string) {
	fields := map[string]string{}
	for field := range strings.SplitSeq(mount, ",") {
		key, value, _ := strings.Cut(field, "=")
		fields[strings.ToLower(key)] = value
	}
	kind := strings.ToLower(cmp.Or(fields["type"], "bind"))
	if fields["from"] != "" {
		d.addImage(fields["from"])
	} else if kind == "bind" || strings.Contains(kind, "$") {
		d.addSource(cmp.Or(fields["source"], fields["src"]))
	}
}

// addImage adds an image, unless the name is that of a stage.
func (d *dockerfile) addImage(name string) {
	switch {
	case name == "" || strings.Contains(name, "$"):
		d.incomplete = true
	case name == "scratch" || strings.Trim(name, "0123456789") == "" || slices.Contains(d.stages, strings.ToLower(name)):
	default:
		d.images = append(d.images, name)
	}
}

// addSource adds a path in the build context. A variable there may come from the base image, so it could be any path.
func (d *dockerfile) addSource(source string) {
	if strings.Contains(source, "$") || strings.Contains(source, "**") {
		source = wholeContext
	}
	d.sources = append(d.sources, path.Join(".", path.Join("/", d.expand(source))))
}

func flagValues(instruction *parser.Node, name string) []string {
	var values []string
	for _, flag := range instruction.Flags {
		value, found := strings.CutPrefix(flag, "--"+name+"=")
		if found {
			values = append(values, value)
		}
	}
	return values
}
