package proxy

import (
	"bytes"
	"crypto/subtle"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"fr/cmd/internal/network"
)

// lender passes model calls on to an API, with the real key in place of the placeholder.
type lender struct {
	network.Loan
	api   *url.URL
	proxy httputil.ReverseProxy
}

func newLender(loan network.Loan, api *url.URL) *lender {
	l := &lender{Loan: loan, api: api}
	l.proxy = httputil.ReverseProxy{
		Rewrite: l.rewrite, ModifyResponse: l.hideKey, FlushInterval: -1,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, fmt.Sprintf("fr: %s can't be reached: %v", api.Host, err), http.StatusBadGateway)
		},
	}
	return l
}

func (l *lender) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	isPlaceholder := func(header network.KeyHeader) bool {
		given := strings.TrimPrefix(r.Header.Get(string(header)), "Bearer ")
		return subtle.ConstantTimeCompare([]byte(given), []byte(l.Placeholder)) == 1
	}
	// The key could do more at the API's other endpoints: read the account's files, or make another key.
	isModelCall := slices.Contains(l.Paths, r.URL.EscapedPath()) && (r.Method == http.MethodPost || r.Method == http.MethodGet)
	switch {
	case !isModelCall:
		w.Header().Set(deniedHeader, "path")
		http.Error(w, "fr: the key is lent only for "+strings.Join(l.Paths, ", "), http.StatusForbidden)
	case !isPlaceholder(network.Bearer) && !isPlaceholder(network.APIKey):
		w.Header().Set(deniedHeader, "key")
		http.Error(w, "fr: the request does not carry this run's placeholder", http.StatusUnauthorized)
	default:
		l.proxy.ServeHTTP(w, r)
	}
}

func (l *lender) rewrite(p *httputil.ProxyRequest) {
	p.SetURL(l.api)
	// Without Accept-Encoding, the transport hands over the answer unpacked, so that hideKey can read it.
	for _, header := range []string{string(network.Bearer), string(network.APIKey), "Accept-Encoding", "X-Http-Method-Override"} {
		p.Out.Header.Del(header)
	}
	if l.Key != "" && l.Header == network.Bearer {
		p.Out.Header.Set(string(l.Header), "Bearer "+l.Key)
	} else if l.Key != "" {
		p.Out.Header.Set(string(l.Header), l.Key)
	}
}

// hideKey takes the key out of the headers, and out of an error, in which some servers repeat it.
func (l *lender) hideKey(response *http.Response) error {
	if !l.HasRealKey() {
		return nil
	}
	response.Header.Del("Set-Cookie")
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, l.Key, l.Placeholder)
		}
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	const longestError = 1 << 20
	body, err := io.ReadAll(io.LimitReader(response.Body, longestError))
	_ = response.Body.Close()
	body = bytes.ReplaceAll(body, []byte(l.Key), []byte(l.Placeholder))
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Del("Content-Length")
	return err
}
