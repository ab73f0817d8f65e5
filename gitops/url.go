package gitops

import (
	"regexp"
	"strings"
	"sync"
)

var urlInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w+.-]*://)([^/\s]*@)?([^?\s]*)(\?\S*)?`) })

// WithoutCredentials drops the login and the query of each URL in a text, since
// a token often stands as the user's name or as a parameter. ssh keeps its user.
func WithoutCredentials(text string) string {
	return urlInText().ReplaceAllStringFunc(text, func(address string) string {
		parts := urlInText().FindStringSubmatch(address)
		scheme, login, rest := parts[1], parts[2], parts[3]
		if !strings.Contains(scheme, "ssh") || strings.Contains(login, ":") {
			login = ""
		}
		return scheme + login + rest
	})
}
