package gitops

import (
	"regexp"
	"strings"
	"sync"
)

var urlInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w+.-]*://)([^/\s]*@)?([^?\s]*)(\?\S*)?`) })

// WithoutCredentials removes the login and the query from each URL in a text, because a token is often passed as
// the user name or as a parameter. An ssh URL keeps its user name if it has no password.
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
