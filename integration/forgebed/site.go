package forgebed

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"fr/forge"
)

// Site is a forge under a loopback address of its own. It is safe for
// concurrent use.
type Site struct {
	Kind forge.Kind
	// Host is like "127.0.0.1:4321".
	Host string
	// Token is the one that the API accepts.
	Token string
	// PageSize is the most PRs that one answer lists.
	PageSize int

	bed     *Bed
	backend backend
	// socket also leads here. It is the only way to make gh speak plain HTTP.
	socket string

	mu       sync.Mutex
	fault    Fault
	requests []Request
}

// Request is an API request that reached a site.
type Request struct{ Method, Path, Token string }

// Site starts a site that lasts until t ends. See Need for missing tools.
func (b *Bed) Site(t testing.TB, kind forge.Kind) *Site {
	t.Helper()
	backend := b.backend(t, kind)
	dir, err := shortTempDir(t)
	if err != nil {
		t.Fatal(err)
	}
	s := &Site{
		Kind: kind, Token: backend.token(), PageSize: backend.pageSize(),
		bed: b, backend: backend, socket: filepath.Join(dir, "api"),
	}
	server := &http.Server{
		Handler:     http.HandlerFunc(s.serve),
		BaseContext: func(net.Listener) context.Context { return t.Context() }, // releases a Hang
	}
	t.Cleanup(func() { _ = server.Close() })
	listen := func(network, address string) string {
		listener, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		go func() { _ = server.Serve(listener) }()
		return listener.Addr().String()
	}
	s.Host = listen("tcp", "127.0.0.1:0")
	listen("unix", s.socket)
	return s
}

// SetFault changes how the API answers from now on; nil ends the fault. git and the
// methods of Repo keep working.
func (s *Site) SetFault(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Requests returns the clients' API requests so far, failed ones included.
// Those of git and of Repo's methods are not among them.
func (s *Site) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	if isGit(r) {
		r.SetBasicAuth(user, s.Token) // so that git needs no configuration
		s.backend.ServeHTTP(w, r)
		return
	}
	s.mu.Lock()
	s.requests = append(s.requests, Request{Method: r.Method, Path: r.URL.Path, Token: tokenOf(r)})
	fault := s.fault
	s.mu.Unlock()
	if fault == nil {
		s.backend.ServeHTTP(w, r)
		return
	}
	fault(w, r, s.backend)
}

func isGit(r *http.Request) bool { return strings.Contains(r.URL.Path, ".git/") }

func tokenOf(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return cmp.Or(r.Header.Get("Private-Token"), token)
}
