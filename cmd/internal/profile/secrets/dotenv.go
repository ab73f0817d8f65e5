package secrets

import (
	"errors"
	"regexp"
	"strings"

	"fr/cmd/internal/textfile"
)

// Values maps the names of secrets to their values.
type Values map[string]string

var (
	validName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	assignment = regexp.MustCompile(`^[ \t]*(?:export[ \t]+)?([^=\s#]*)[ \t]*(=?)`)
	comment    = regexp.MustCompile(`[ \t]#.*`)
	escapes    = map[byte]byte{'n': '\n', 'r': '\r', 't': '\t', '"': '"', '\\': '\\', '$': '$', '`': '`'}
)

// ValidName reports whether a secret can have that name.
func ValidName(name string) bool { return validName.MatchString(name) }

// parse reads a dotenv file. The dotenv libraries don't fit, because they expand $NAME from the host's environment and quote
// the line in their errors. No error from parse contains text from the file, because a broken line may be a pasted secret.
func parse(path, text string) (Values, error) {
	values := Values{}
	for rest := text; rest != ""; {
		line := textfile.LineAt(text, len(text)-len(rest))
		head := assignment.FindStringSubmatch(rest)
		name, assigns := head[1], head[2] != ""
		rest = rest[len(head[0]):]
		if (assigns || name != "") && !ValidName(name) {
			return nil, textfile.Invalid(path, line,
				"expected NAME=value, with a name of letters, digits and _ that does not start with a digit")
		}
		problem := "expected NAME=value"
		if assigns {
			var err error
			if values[name], rest, err = cutValue(rest); err != nil {
				return nil, textfile.Invalid(path, line, "%v", err)
			}
			problem = "there is text after the closing quote"
		}
		var tail string
		tail, rest, _ = strings.Cut(rest, "\n")
		if tail = strings.TrimSpace(tail); tail != "" && tail[0] != '#' {
			return nil, textfile.Invalid(path, line, "%s", problem)
		}
	}
	return values, nil
}

var errOpenQuote = errors.New("the quote that opens this value is never closed")

// cutValue splits the text after an = into the value and what follows it.
func cutValue(text string) (value, rest string, err error) {
	switch trimmed := strings.TrimLeft(text, " \t"); {
	case strings.HasPrefix(trimmed, "'"):
		value, rest, closed := strings.Cut(trimmed[1:], "'")
		if !closed {
			return "", "", errOpenQuote
		}
		return value, rest, nil
	case strings.HasPrefix(trimmed, `"`):
		return cutDoubleQuoted(trimmed[1:])
	}
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSpace(comment.ReplaceAllString(line, "")), text[len(line):], nil
}

func cutDoubleQuoted(text string) (value, rest string, err error) {
	var unescaped []byte
	for i := 0; i < len(text); i++ {
		char := text[i]
		if char == '"' {
			return string(unescaped), text[i+1:], nil
		}
		if char == '\\' && i+1 < len(text) && escapes[text[i+1]] != 0 {
			i++
			char = escapes[text[i]]
		}
		unescaped = append(unescaped, char)
	}
	return "", "", errOpenQuote
}
