package image

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// readDockerfile returns the images that a build uses, and the patterns of the files that it copies from the context.
// An image name that can't be resolved keeps a "$". If the copied files can't be determined, the pattern is ".", the
// whole context.
func readDockerfile(text string, args map[string]string) (bases, sources []string) {
	plainSource := regexp.MustCompile(`^[\w./*?@+-]+$`)
	continuation := regexp.MustCompile(`\\[ \t\r]*\n`)
	dockerfileComment := regexp.MustCompile(`(?m)^[ \t]*#.*\n`)
	if strings.Contains(strings.ToLower(text), "escape=") {
		sources = append(sources, ".")
	}
	stages, values := []string{"scratch"}, map[string]string{}
	takeFrom := func(name string) {
		name = expand(name, values)
		if isIndex := strings.Trim(name, "0123456789") == ""; !isIndex && !slices.Contains(stages, strings.ToLower(name)) {
			bases = append(bases, name)
		}
	}
	for line := range strings.Lines(continuation.ReplaceAllString(dockerfileComment.ReplaceAllString(text, ""), " ")) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		verb := strings.ToUpper(words[0])
		operands := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return strings.HasPrefix(word, "--") })
		switch {
		case len(operands) == 0:
		case verb == "ARG":
			for _, operand := range operands {
				name, fallback, _ := strings.Cut(operand, "=")
				values[name] = cmp.Or(args[name], values[name], expand(fallback, values))
			}
		case verb == "FROM":
			takeFrom(operands[0])
			if len(operands) == 3 {
				stages = append(stages, strings.ToLower(operands[2]))
			}
		case verb == "ONBUILD", verb == "RUN" && strings.Count(line, "--mount") > strings.Count(line, "type=cache"):
			sources = append(sources, ".")
		case verb == "COPY" && strings.Contains(line, "--from="):
			_, from, _ := strings.Cut(line, "--from=")
			takeFrom(strings.Fields(from + " $")[0])
		case verb == "COPY" || verb == "ADD":
			for _, source := range operands[:max(1, len(operands)-1)] {
				if !plainSource.MatchString(source) || strings.Contains(source, "**") {
					source = "."
				}
				sources = append(sources, filepath.Join(".", filepath.Join("/", source)))
			}
		}
	}
	return bases, sources
}

// expand substitutes build arguments in a word. An argument without a value or a default becomes "$".
func expand(word string, values map[string]string) string {
	return os.Expand(strings.Trim(word, `"'`), func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(values[name], fallback, "$")
	})
}
