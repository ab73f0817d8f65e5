package forge

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

// address is a URL without its user and password.
type address struct {
	// scheme is "http", "https", "ssh" or "git".
	scheme string
	// name is in lower case. port is "" for the web scheme's default, and for
	// ssh and git, whose ports say nothing about where the API is.
	name, port string
	// path has no slash at either end.
	path string
}

// errMalformed does not quote the URL, because any part of a malformed URL may be a password.
var errMalformed = errors.New("not a valid URL")

var (
	// A name that starts with a dash would be an option to ssh.
	hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_:][\pL\pN_.:+-]*$`) })
	// scpLike is [user@]host:path, where the host may be in brackets.
	scpLike = regexp.MustCompile(`^(?:[^/:\[]*@)?(\[[^/\]]+\]|[^/:\[]+):(.*)$`)
)

func (a address) web() bool { return a.scheme == "http" || a.scheme == "https" }

func (a address) host() string {
	if a.port == "" && !strings.Contains(a.name, ":") {
		return a.name
	}
	return strings.TrimSuffix(net.JoinHostPort(a.name, a.port), ":")
}

// hostAndPath is the address without its scheme.
func (a address) hostAndPath() string { return strings.TrimSuffix(a.host()+"/"+a.path, "/") }

// parseOrigin reads a git URL. It returns nil for one that names no server: a
// local path, or the address of a remote helper.
func parseOrigin(text string) (*address, error) {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		match := scpLike.FindStringSubmatch(text)
		if match == nil || strings.HasPrefix(match[2], ":") {
			return nil, nil
		}
		authority := match[1]
		if inner := strings.Trim(authority, "[]"); strings.Count(inner, ":") < 2 { // not IPv6
			authority = inner
		}
		scheme, rest = "ssh", authority+"/"+match[2]
	}
	switch scheme = strings.ToLower(scheme); scheme {
	case "git+ssh", "ssh+git":
		scheme = "ssh"
	case "http", "https", "ssh", "git":
	default:
		return nil, nil
	}
	origin, err := parseAddress(scheme, rest)
	origin.path = strings.TrimRight(strings.TrimSuffix(origin.path, ".git"), "/")
	return &origin, err
}

// parseServer reads a server as people and clients write it: a host, perhaps
// with a scheme, a port and a folder.
func parseServer(text string) (address, error) {
	scheme, rest, isURL := strings.Cut(strings.TrimSpace(text), "://")
	if !isURL {
		scheme, rest = "https", scheme
	}
	server, err := parseAddress(strings.ToLower(scheme), rest)
	if err != nil || !server.web() || strings.Contains(server.path, "@") {
		return address{}, errMalformed
	}
	return server, nil
}

// parseAddress reads what follows "://". The password is cut off first, since
// git accepts some that net/url does not.
func parseAddress(scheme, rest string) (address, error) {
	authority, path, _ := strings.Cut(rest, "/")
	authority = authority[strings.LastIndex(authority, "@")+1:]
	parsed, err := url.Parse("//" + authority)
	if err != nil || parsed.Host != authority || !hostName().MatchString(parsed.Hostname()) {
		return address{}, errMalformed
	}
	result := address{scheme: scheme, name: strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")}
	if port := parsed.Port(); scheme == "https" && port != "443" || scheme == "http" && port != "80" {
		result.port = port
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	result.path = strings.Trim(path, "/")
	return result, nil
}
