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

// repositoryPath leaves out whatever could steer a request or be a password.
var repositoryPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\.*[\pL\pN_+-][\pL\pN_.+-]*(/|$)){2,}$`) })

var errNoRepository = errors.New("origin's URL does not end in a repository such as owner/name")

// Detect chooses the forge for origin's URL, by the hint and else by the URL's
// host. It returns nil, nil when origin has none: a local path, or a server
// that it does not recognise. An error means unknown.
//
// It uses no network, and starts no process but `ssh -G` for an ssh host that
// it does not know by name.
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

// search is what is known about the forge before any account is read.
type search struct {
	origin address
	// kind and hinted are from the hint, and zero where it is silent.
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
	// From here on errors name origin's host. With a slash in the password, that
	// would be the start of the password.
	if hint != (Hint{}) && !repositoryPath().MatchString(origin.path) {
		return s, errNoRepository
	}
	return s, nil
}

// canonical replaces a public forge's other names by its own.
func canonical(origin address) address {
	switch origin.name {
	case "www.github.com", "ssh.github.com":
		origin.name = "github.com"
	case "www.gitlab.com", "altssh.gitlab.com":
		origin.name = "gitlab.com"
	}
	return origin
}

// publicKind returns "" for any server but the well-known ones.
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

// followsOrigin reports whether the hint leaves the server to origin's URL.
func (s search) followsOrigin() bool {
	return s.hinted.name == "" ||
		s.hinted.name == s.origin.name && (s.hinted.port == "" || s.hinted.port == s.origin.port)
}

// matches returns the accounts that fit. A configuration that can't be read
// gives an error beside what the others hold.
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

// withPublic makes a public host match even when nothing names it.
func withPublic(matches []account, kind Kind, host string) []account {
	if len(matches) == 0 {
		matches = []account{{kind: kind, server: address{scheme: "https", name: host}}}
		if kind != Gitea { // tea needs a login; the others can do with a token
			matches[0].key, matches[0].ambient = host, gitlabHostVariable() == ""
		}
	}
	// gh keeps the tokens for GitHub's own hosts apart from an enterprise's.
	if kind == GitHub {
		matches[0].ambient = true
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
	if s.origin.web() { // a forge in a folder goes before one at the root
		chosen = slices.MaxFunc(matches, func(a, b account) int { return len(a.server.path) - len(b.server.path) })
	}
	for _, other := range matches {
		outranked := s.origin.web() && len(other.server.path) < len(chosen.server.path)
		if !outranked && (other.kind != chosen.kind || other.server.site() != chosen.server.site()) {
			return nil, fmt.Errorf("origin could be %s at %s or %s at %s: name the forge's type and host in the profiles file",
				chosen.kind, chosen.server.site(), other.kind, other.server.site())
		}
	}
	if !chosen.named && !s.servesOrigin(chosen) {
		chosen.ambient = false // only the hint leads here, so it gets its own stored token and no other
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

// withoutAccount answers for a server that no client knows.
func (s search) withoutAccount() (Forge, error) {
	server := s.hinted
	switch {
	case server.name != "" && server.name != s.origin.name:
		return nil, fmt.Errorf("the configured forge host %s is not origin's host (%s), and no client is logged in to it: "+
			"correct the profiles file, or log in there if you trust it", server.site(), s.origin.host())
	case s.kind == "" && server.name == "":
		return nil, nil
	case s.kind == "":
		return nil, fmt.Errorf("no client is logged in to the configured forge host %s: log in with gh, glab or tea", server.site())
	}
	path := s.origin.path
	if s.followsOrigin() && s.origin.web() {
		server = s.origin
		server.path = s.hinted.path
		if parts := strings.Split(path, "/"); s.kind == Gitea {
			server.path = strings.Join(parts[:len(parts)-2], "/")
		}
		path = strings.TrimPrefix(path, server.path+"/")
	} else if server.name == "" {
		server = address{scheme: "https", name: s.origin.name}
	}
	// A hinted type is no reason to hand this server a token, so the account has
	// no key, and every call fails before it starts a client.
	return newForge(account{kind: s.kind, server: server}, path), nil
}

// resolveAlias returns the host that ssh would connect to for a name.
func resolveAlias(ctx context.Context, name string) (string, error) {
	if strings.Contains(name, ":") { // IPv6, which the translator would cut short
		return name, nil
	}
	ctx, cancel := within(ctx, aliasTimeout)
	defer cancel()
	resolved := make(chan string, 1)
	// The translator can't be cancelled, so one that hangs is left behind.
	go func() { resolved <- ssh.NewTranslator().Translate(&url.URL{Scheme: "ssh", Host: name}).Host }()
	select {
	case host := <-resolved:
		return strings.ToLower(host), nil
	case <-ctx.Done():
		return "", fmt.Errorf("ssh -G %s: %w", name, context.Cause(ctx))
	}
}
