package proxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"fr/cmd/internal/network"
	"fr/integration/testrepo"
)

const key, placeholder = "the-real-key", "the-placeholder"

// lend returns a function that calls an API through a lender.
func lend(t *testing.T, api http.HandlerFunc) func(method, path, given string) *http.Response {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL + "/v1")
	testrepo.Must(t, err)
	loan := network.Loan{Paths: []string{"/messages"}, Header: network.APIKey, Key: key, Placeholder: placeholder}
	front := httptest.NewServer(newLender(loan, address))
	t.Cleanup(front.Close)
	return func(method, path, given string) *http.Response {
		request, err := http.NewRequest(method, front.URL+path, nil)
		testrepo.Must(t, err)
		request.Host = "elsewhere.test"
		request.Header.Set("Authorization", "Bearer "+given)
		response, err := http.DefaultTransport.RoundTrip(request)
		testrepo.Must(t, err)
		t.Cleanup(func() { _ = response.Body.Close() })
		return response
	}
}

func TestOnlyAModelCallWithThePlaceholderGetsTheKey(t *testing.T) {
	var seen []string
	call := lend(t, func(_ http.ResponseWriter, r *http.Request) {
		seen = append(seen,
			fmt.Sprint(r.URL, " ", r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), " ", r.Host == "elsewhere.test"))
	})
	for _, c := range []struct {
		method, path, given string
		want                int
	}{
		{"POST", "/messages?beta=true", placeholder, 200}, {"POST", "/messages", "", 401}, {"POST", "/messages", "another", 401},
		{"POST", "/files", placeholder, 403}, {"POST", "/messages/../files", placeholder, 403}, {"POST", "/%6dessages", placeholder, 403},
		{"TRACE", "/messages", placeholder, 403},
	} {
		if got := call(c.method, c.path, c.given).StatusCode; got != c.want {
			t.Errorf("%+v got %d", c, got)
		}
	}
	if got, want := strings.Join(seen, "\n"), "/v1/messages?beta=true "+key+" false"; got != want {
		t.Errorf("the API saw %q, want %q", got, want)
	}
}

func TestAnErrorThatRepeatsTheKeyShowsThePlaceholder(t *testing.T) {
	response := lend(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "/again?key="+r.Header.Get("X-Api-Key"))
		http.Error(w, "bad key "+r.Header.Get("X-Api-Key"), http.StatusFound)
	})("POST", "/messages", placeholder)
	body, err := io.ReadAll(response.Body)
	testrepo.Must(t, err)
	if got, want := response.Header.Get("Location")+" "+string(body), "/again?key="+placeholder+" bad key "+placeholder+"\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnAnswerIsPassedOnBeforeItEnds(t *testing.T) {
	seen := make(chan struct{})
	defer close(seen)
	response := lend(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "first\n")
		_ = http.NewResponseController(w).Flush()
		<-seen
	})("POST", "/messages", placeholder)
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "first\n" {
		t.Errorf("got %q, %v", line, err)
	}
}
