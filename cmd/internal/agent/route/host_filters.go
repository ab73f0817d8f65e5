package route

import (
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"fr/cmd/internal/agent/shell"
)

// plainFilters write nothing and start nothing, whatever their arguments are.
const plainFilters = "cat cut egrep fgrep grep head jq nl rev tac tail tr wc"

// narrowFilters could do both, so each of their arguments must match an expression. In any other form, they run in the container.
var narrowFilters = map[string]string{
	"awk":  `-F.|(NR *[=<>]=? *\d+ *)?\{ *print( *\$(\d+|NF),?)* *\}`,
	"sed":  `-[nEre]+|[\d,$]*[pdq]|s/[^/]*/[^/]*/g?p?`,
	"sort": `-[nruVhf]+|-k[\d,nr]+`,
	"uniq": `-[cdu]+`,
}

// isFilter reports whether a command may read, on the host, what another there prints.
func isFilter(call *syntax.CallExpr) bool {
	name := call.Args[0].Lit()
	allowed, isNarrow := narrowFilters[name]
	if !isNarrow {
		return shell.InList(name, plainFilters)
	}
	pattern := regexp.MustCompile("^(?:" + allowed + ")$")
	return !slices.ContainsFunc(call.Args[1:], func(word *syntax.Word) bool {
		text, known := literal(word)
		return !known || !pattern.MatchString(text)
	})
}

// literal returns a word without its quotes, unless the shell would expand anything in it.
func literal(word *syntax.Word) (text string, known bool) {
	if mayMultiply(word) || contains(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			return false
		}
		return true
	}) {
		return "", false
	}
	words, err := expand.Fields(nil, word)
	if err != nil || len(words) != 1 {
		return "", false
	}
	return words[0], true
}

// mayMultiply reports whether a word has, outside quotes, a pattern or a list in braces, of which the shell makes other words.
func mayMultiply(word *syntax.Word) bool {
	var unquoted string
	for _, piece := range word.Parts {
		if text, isText := piece.(*syntax.Lit); isText {
			unquoted += text.Value
		}
	}
	return regexp.MustCompile(`[*?\[]|\{.*(,|\.\.)`).MatchString(unquoted)
}
