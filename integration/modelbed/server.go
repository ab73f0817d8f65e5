// Package modelbed gives tests a scripted model on loopback, for real agent harnesses to talk to.
//
// A prompt that holds SCRIPT=name picks the file name.steps. The model then makes the tool calls
// for its steps, one in each turn, and says DONE. script.go describes the steps.
package modelbed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Server is the model of one scenario.
type Server struct {
	harness *Harness
	dir     string
	getenv  func(string) string
	http    *httptest.Server

	mu       sync.Mutex
	keys     []string
	runs     map[string]run // by script
	failures []error
}

// run is what the last request of a script held.
type run struct {
	text    string
	results [][]string // for each step, those of its calls
}

// Start serves the scripts in dir to a harness. getenv gives the values for ${NAME} in a step.
func Start(harness *Harness, dir string, getenv func(string) string) *Server {
	s := &Server{harness: harness, dir: dir, getenv: getenv, runs: map[string]run{}}
	s.http = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Close stops the server, and returns what was wrong with its scripts and requests.
func (s *Server) Close() error {
	s.http.CloseClientConnections()
	s.http.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.failures...)
}

// Keys returns the API key that each request carried.
func (s *Server) Keys() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.keys)
}

// Result returns what the harness sent back for a step, counted from 1, in the script's latest run.
func (s *Server) Result(script string, number int) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	results := s.runs[script].results
	if number < 1 || number > len(results) {
		return "", fmt.Errorf("script %s has results for %d steps, and none for step %d", script, len(results), number)
	}
	return strings.Join(results[number-1], "\n"), nil
}

// Saw returns the system prompt, context and history in the last request of a script.
func (s *Server) Saw(script string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, ok := s.runs[script]
	if !ok {
		return "", fmt.Errorf("no request asked for script %s", script)
	}
	return last.text, nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	wire := protocolAt(r.URL.Path)
	if r.Method != http.MethodPost || wire == nil {
		http.NotFound(w, r) // harnesses probe for optional services, and do without them
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the harness has gone
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	s.keys = append(s.keys, cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), bearer))

	var next *call
	asked, err := wire.read(body)
	if err == nil {
		next, err = s.advance(asked)
	}
	if err != nil {
		s.failures = append(s.failures, fmt.Errorf("%s: %w", r.URL.Path, err))
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	wire.write(w, answer{id: ownMark + strconv.Itoa(len(s.keys)), call: next, stream: asked.stream})
}

// advance records a request and returns the call that follows, or nil when there is none.
func (s *Server) advance(asked conversation) (*call, error) {
	if asked.script == "" || !asked.hasTools { // without tools, it asks for something like a title
		return nil, nil
	}
	steps, err := readScript(filepath.Join(s.dir, asked.script+scriptSuffix), s.getenv)
	if err != nil {
		return nil, err
	}
	next, results := s.harness.replay(steps, asked.results)
	s.runs[asked.script] = run{text: strings.Join(asked.texts, "\n"), results: results}
	return next, nil
}
