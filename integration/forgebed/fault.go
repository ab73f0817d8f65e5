package forgebed

import (
	"io"
	"net/http"
)

// Fault answers an API request in place of the server.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Unauthorized spoils the token, so that the 401 is the server's own.
func Unauthorized(w http.ResponseWriter, r *http.Request, server http.Handler) {
	r.Header.Del("Private-Token")
	r.Header.Set("Authorization", "Bearer revoked")
	server.ServeHTTP(w, r)
}

// Down drops the connection. The port stays open, since git shares it and
// another test might take it.
func Down(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Hang answers nothing until the client leaves or the test ends.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // net/http sees a client leave only after the body
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

// Reply gives every request the same answer, labelled as JSON.
func Reply(status int, body string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { reply(w, status, body) }
}

func reply(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
