package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cli/go-gh/v2/pkg/ssh"
)

// aliasTimeout bounds `ssh -G`, which may run the user's `Match exec` commands.
const aliasTimeout = 3 * time.Second

// repositoryPath matches a path such as owner/name. It rejects anything that could redirect a request or be part of a
// password.
var repositoryPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\.*[\pL\pN_+-][\pL\pN_.+-]*(/|$)){2,}$`) })

var errNoRepository = errors.New("origin's URL does not end in a repository such as owner/name")

// Detect chooses the forge for origin's URL, using the hint if there is one and otherwise the URL's host. It returns nil,
// nil if origin has no forge: it is a local path, or a server that Detect does not recognise. An error means unknown.
//
// Detect uses no network. The only process that it may start is `ssh -G`, to resolve an ssh host that it does not know by
// name.
func Detect(ctx context.Context, originURL string, hint Hint) (Forge, error) {
	origin, err := parseOrigin(originURL)
	if err != nil {
		return nil, fmt.Errorf("origin: %w", err)
	}
	if origin == nil {
		return nil, nil
	}
	s, err := newSearch(*origin, hint)
	if err != nil {
		return nil, err
	}
	matches, err := s.matches()
	if len(matches) == 0 && origin.scheme == "ssh" {
		if s.origin.name, err = resolveAlias(ctx, origin.name); err != nil {
			return nil, err
		}
		s.origin = canonical(s.origin)
		matches, err = s.matches()
	}
	switch {
	case len(matches) > 0:
		return s.choose(matches)
	case err != nil:
		return nil, err
	default:
		return s.withoutAccount()
	}
}

// DetectAmong is like Detect for an origin that has several URLs: the one that was written, and those that git rewrites it to.
// Any of them may be a short name or a mirror, to which a hint would apply as well. So the first URL that leads to a forge
// without the hint is used, and only otherwise the first that does with it.
func DetectAmong(ctx context.Context, urls []string, hint Hint) (Forge, error) {
	if urls = slices.Compact(slices.Clone(urls)); len(urls) > 1 && hint != (Hint{}) {
		for _, url := range urls {
			if found, _ := Detect(ctx, url, Hint{}); found != nil {
				return Detect(ctx, url, hint)
			}
		}
	}
	var unknown error
	for _, url := range urls {
		found, err := Detect(ctx, url, hint)
		if found != nil {
			return found, nil
		}
		unknown = cmp.Or(unknown, err)
	}
	return nil, unknown
}

// search is what is known about the forge before any account is read.
type search struct {
	origin address
	// kind and hinted are the hint's kind and host. Each is zero if the hint does not give it.
	kind   Kind
	hinted address
}

func newSearch(origin address, hint Hint) (search, error) {
	s := search{origin: canonical(origin), kind: hint.Kind}
	if hint.Kind != "" && hint.Kind.Client() == "" {
		return s, fmt.Errorf("%q is not a kind of forge: use github, gitlab or gitea", hint.Kind)
	}
	if hint.Host != "" {
		var err error
		if s.hinted, err = parseServer(hint.Host); err != nil {
			return s, fmt.Errorf("the configured forge host: %w", err)
		}
	}
	// Later errors name origin's host. If the URL's password contains a slash, what was parsed as the host is really the
	// start of the password, so such a URL is rejected here.
	if hint != (Hint{}) && !repositoryPath().MatchString(origin.path) {
		return s, errNoRepository
	}
	return s, nil
}

// canonical replaces an alternative host name of github.com or gitlab.com with the main one.
func canonical(origin address) address {
	switch origin.name {
	case "www.github.com", "ssh.github.com":
		origin.name = "github.com"
	case "www.gitlab.com", "altssh.gitlab.com":
		origin.name = "gitlab.com"
	}
	return origin
}

// publicKind returns the kind of a well-known server, and "" for any other.
func publicKind(server address) Kind {
	switch host := server.host(); {
	case host == "github.com", strings.HasSuffix(host, ".ghe.com"):
		return GitHub
	case host == "gitlab.com":
		return GitLab
	case host == "codeberg.org", host == "gitea.com":
		return Gitea
	}
	return ""
}

// followsOrigin reports whether origin's URL determines the server, because the hint names no host or the same one.
func (s search) followsOrigin() bool {
	return s.hinted.name == "" ||
		s.hinted.name == s.origin.name && (s.hinted.port == "" || s.hinted.port == s.origin.port)
}

// matches returns the accounts that could serve origin. If a client's configuration can't be read, it returns that error
// together with the matches from the other clients.
func (s search) matches() ([]account, error) {
	kinds := []Kind{GitHub, GitLab, Gitea}
	var public Kind
	if s.followsOrigin() {
		public = publicKind(s.origin)
	}
	if public != "" && s.kind != "" && s.kind != public {
		return nil, fmt.Errorf("the configured forge type is %s, but %s is %s", s.kind, s.origin.name, public)
	}
	if kind := cmp.Or(s.kind, public); kind != "" {
		kinds = []Kind{kind}
	}
	var matches []account
	var problems []error
	for _, kind := range kinds {
		accounts, err := accountsOf(kind)
		problems = append(problems, err)
		matches = append(matches, slices.DeleteFunc(accounts, func(a account) bool { return !s.fits(a) })...)
	}
	if public != "" {
		matches = withPublic(matches, public, s.origin.name)
	}
	return matches, errors.Join(problems...)
}

// withPublic adds an account for a well-known host if no configured account matched.
func withPublic(matches []account, kind Kind, host string) []account {
	if len(matches) == 0 {
		matches = []account{{kind: kind, server: address{scheme: "https", name: host}}}
		if kind != Gitea { // tea needs a stored login, while gh and glab can use a token from the environment
			matches[0].key, matches[0].usesEnvTokens = host, gitlabHostVariable() == ""
		}
	}
	// gh uses separate variables for GitHub's own hosts and for Enterprise servers, so it can't send the wrong token here.
	if kind == GitHub {
		matches[0].usesEnvTokens = true
	}
	return matches
}

func (s search) fits(a account) bool {
	switch {
	case s.hinted.path != "" && s.hinted.path != a.server.path:
		return false
	case s.followsOrigin():
		return s.servesOrigin(a)
	default:
		return a.server.host() == s.hinted.host()
	}
}

func (s search) servesOrigin(a account) bool {
	if !s.origin.web() {
		return s.origin.name == a.server.name || s.origin.name == a.sshName
	}
	return s.origin.host() == a.server.host() && (a.server.path == "" || strings.HasPrefix(s.origin.path, a.server.path+"/"))
}

// choose picks one of the matches, and refuses to guess between servers.
func (s search) choose(matches []account) (Forge, error) {
	chosen := matches[0]
	if s.origin.web() { // prefer a forge that is installed under a folder to one at the root of the same host
		chosen = slices.MaxFunc(matches, func(a, b account) int { return len(a.server.path) - len(b.server.path) })
	}
	for _, other := range matches {
		outranked := s.origin.web() && len(other.server.path) < len(chosen.server.path)
		if !outranked && (other.kind != chosen.kind || other.server.hostAndPath() != chosen.server.hostAndPath()) {
			return nil, fmt.Errorf("origin could be %s at %s or %s at %s: name the forge's type and host in the profiles file",
				chosen.kind, chosen.server.hostAndPath(), other.kind, other.server.hostAndPath())
		}
	}
	if !chosen.fromEnv && !s.servesOrigin(chosen) {
		// Only the hint selected this server, so it gets its own stored token and none from the environment.
		chosen.usesEnvTokens = false
	}
	path := s.origin.path
	if s.origin.web() && chosen.server.path != "" {
		path = strings.TrimPrefix(path, chosen.server.path+"/")
	}
	if !repositoryPath().MatchString(path) || chosen.kind != GitLab && strings.Count(path, "/") != 1 {
		return nil, errNoRepository
	}
	return newForge(chosen, path), nil
}

// withoutAccount returns Detect's result for a server that no client is configured for.
func (s search) withoutAccount() (Forge, error) {
	server := s.hinted
	switch {
	case server.name != "" && server.name != s.origin.name:
		return nil, fmt.Errorf("the configured forge host %s is not origin's host (%s), and no client is logged in to it: "+
			"correct the profiles file, or log in there if you trust it", server.hostAndPath(), s.origin.host())
	case s.kind == "" && server.name == "":
		return nil, nil
	case s.kind == "":
		return nil, fmt.Errorf("no client is logged in to the configured forge host %s: log in with gh, glab or tea", server.hostAndPath())
	}
	path := s.origin.path
	if s.followsOrigin() && s.origin.web() {
		server = s.origin
		server.path = s.hinted.path
		if s.kind == Gitea { // a Gitea repository is always owner/name, so anything before that is the server's folder
			parts := strings.Split(path, "/")
			server.path = strings.Join(parts[:len(parts)-2], "/")
		}
		path = strings.TrimPrefix(path, server.path+"/")
	} else if server.name == "" {
		server = address{scheme: "https", name: s.origin.name}
	}
	// A type in a committed file is not enough reason to send this server a token. The account has no key, so every call
	// fails before it starts a client.
	return newForge(account{kind: s.kind, server: server}, path), nil
}

// resolveAlias returns the host that ssh would connect to for a name.
func resolveAlias(ctx context.Context, name string) (string, error) {
	if strings.Contains(name, ":") { // IPv6, which the translator would cut short
		return name, nil
	}
	ctx, cancel := withTimeout(ctx, aliasTimeout)
	defer cancel()
	resolved := make(chan string, 1)
	// The translator can't be cancelled, so its goroutine is abandoned if it hangs.
	go func() { resolved <- ssh.NewTranslator().Translate(&url.URL{Scheme: "ssh", Host: name}).Host }()
	select {
	case host := <-resolved:
		return strings.ToLower(host), nil
	case <-ctx.Done():
		return "", fmt.Errorf("ssh -G %s: %w", name, context.Cause(ctx))
	}
}
